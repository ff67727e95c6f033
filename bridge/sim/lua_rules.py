"""Loading a rules script into a simulated game."""

from collections.abc import Callable
from functools import cache

import numpy as np

from bridge.core.engine import KEY_JUMP, KEY_LEFT, KEY_RIGHT, RulesSetup
from bridge.core.errors import BridgeError
from bridge.core.events import LEFT, Event, ScriptErrorEvent
from bridge.core.players import Script
from bridge.core.versions import RELEASE_1_1, get_api_version, get_release
from bridge.lua.luajit_sandbox import LuaJitState
from bridge.lua.templates import render_template
from bridge.sim import physics
from bridge.sim.game_state import PLAYER_STATE
from bridge.sim.lua_script import LuaScript, parse_runtime_error
from bridge.sim.rules_values import VIEW_OFFSET, RulesValue
from bridge.sim.simulated_version import SimulatedVersion

_RULES_CHUNK_NAME = "rules"


class LuaRules(LuaScript):
    """A rules script that replaces the default rules of one game.

    Args:
        rules: The script.
        simulated_version: The game version whose API it gets.
        game_states: A view whose first item is the game's GAME_STATE record.
        points: The initial value of `SCORE_TO_WIN`.
        emit: Receives the script's runtime errors.
        jit_state: As for `LuaScript`.

    Attributes:
        target_score: `SCORE_TO_WIN` as the script left it when it loaded.

    Raises:
        InputError: The script raises an error while it loads.
    """

    def __init__(
        self,
        rules: Script,
        simulated_version: SimulatedVersion,
        game_states: np.ndarray,
        points: int,
        emit: Callable[[Event], None],
        jit_state: LuaJitState | None = None,
    ) -> None:
        self._record = np.zeros(1, PLAYER_STATE)
        self._record["game_state_address"] = game_states.ctypes.data
        super().__init__(rules.name, simulated_version, self._record, jit_state)

        def report_error(text: bytes) -> None:
            emit(ScriptErrorEvent(None, *parse_runtime_error(text, _RULES_CHUNK_NAME)))

        game_state = game_states[0]
        game_state["rules_values"] = 0
        game_state["has_winner"] = game_state["have_rules_hung"] = False
        self._install_api(lambda text: None, report_error, LEFT, 0, points)
        self._sandbox.run_trusted(_render_rules_api(simulated_version.version), points)
        self._run_api_scripts("rules")
        self._run_script(rules.source, _RULES_CHUNK_NAME)
        self.target_score = int(self._sandbox.box[b"read_target_score"]())
        self.attach_to(self._record[0])
        game_state["rules_address"] = self._record.ctypes.data

    def raise_hung_error(self) -> None:
        """Raise the Python exception that stopped the script, or else a BridgeError for its timeout."""
        self.raise_if_interrupted()
        raise BridgeError(f"the rules {self._name} hung in an endless loop and were stopped")


def load_recorded_rules(rules: RulesSetup | None, version: str, game_states: np.ndarray) -> LuaRules | None:
    """Prepare the first of `game_states` for the keys that were recorded under `rules` on game `version`."""
    if rules is None:
        return None
    game_states["replays_keys"] = True
    simulated_version = SimulatedVersion.find_release(version, rules.game)
    return LuaRules(rules.script, simulated_version, game_states, rules.points, lambda event: None)


@cache
def _render_rules_api(version: str) -> bytes:
    return render_template(
        "sim/rules",
        api_version=get_api_version(version),
        counts_touches_late=get_release(version) == RELEASE_1_1,
        physics=physics,
        key_masks=(KEY_LEFT, KEY_RIGHT, KEY_JUMP),
        fields={name: index for index, name in enumerate(physics.State._fields)},
        values=RulesValue,
        view_offset=VIEW_OFFSET,
    )
