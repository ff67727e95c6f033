"""The methods that the environments have beyond those of their interfaces."""

from typing import Any

from bridge.core.events import LuaRuntime
from bridge.envs.core import EnvCore, EnvSnapshot
from bridge.envs.opponents import Opponents


class StateControl:
    """Saving and restoring the state of an environment."""

    core: EnvCore
    np_random: Any

    def get_state(self) -> EnvSnapshot:
        """Return a copy of the games, the generators, the opponents and their memory, for `set_state`."""
        return self.core.save_snapshot(self.np_random)

    def set_state(self, state: EnvSnapshot) -> None:
        """Return to a result of `get_state`, after which the same actions give the same steps.

        Raises:
            InputError: `state` is of an environment with other options, or it has Lua and is of another environment.
        """
        self.core.load_snapshot(state, self.np_random)

    def close(self, **options: Any) -> None:
        """Close the window of the render mode "human"."""
        self.core.close()
        super().close(**options)  # type: ignore[misc]


class OpponentControl(StateControl):
    """Also the opponents of a Gymnasium environment."""

    @property
    def opponent(self) -> Opponents | None:
        """The player or list of players from which each new episode draws. Assigning it calls `set_opponent`."""
        return self.core.opponents.references

    @opponent.setter
    def opponent(self, opponent: Opponents) -> None:
        self.set_opponent(opponent)

    def set_opponent(self, opponent: Opponents) -> None:
        """Play all later episodes against `opponent`, which is as in the constructor. Running ones are unchanged."""
        self.core.set_opponents(opponent)

    @property
    def lua_runtime(self) -> dict[str, LuaRuntime]:
        """The runtime of each Lua opponent that has played so far, by name."""
        return dict(self.core.episodes.lua_runtimes)
