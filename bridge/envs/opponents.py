"""The opponents of an environment: resolving them, drawing one for each episode, and selecting their actions."""

from collections.abc import Sequence
from copy import copy, deepcopy
from typing import Any

import numpy as np

from bridge.core.errors import InputError
from bridge.core.players import PythonPolicy, Script
from bridge.envs.episode_kernel import OPPONENT, RANDOM_ACTION
from bridge.envs.episodes import EpisodeBatch, EpisodeConfig
from bridge.lua.loading import require_loadable
from bridge.players.resolver import PlayerLike, find_player, require_lua_bot
from bridge.policies.adapters import PolicyAdapter, PolicyRunner
from bridge.policies.networks import NativeNetwork
from bridge.sim.simulated_version import SimulatedVersion

Opponents = PlayerLike | Sequence[PlayerLike]
ResolvedOpponent = Script | PolicyAdapter | NativeNetwork | None  # None plays random actions


class OpponentSelector:
    """Draws each episode's opponent from a list, and plays those that are policies.

    After the list is replaced, its former entries play until their episodes end. So each opponent has a unique id.

    Attributes:
        references: The list as the user gave it.
        indices: For each environment, the index of its opponent in the list from which it was drawn.
        rng: Draws the opponents, and the actions of networks with a temperature.
        has_several: Whether the opponent can differ between environments or episodes.
    """

    def __init__(self, env_count: int) -> None:
        self.references: Opponents | None = None
        self.indices = np.zeros(env_count, np.int64)
        self.rng = np.random.default_rng()
        self.has_several = False
        self._ids = np.zeros(env_count, np.int64)
        self._listed_ids = range(0)
        self._opponents: dict[int, ResolvedOpponent] = {}
        self._policy_ids: list[int] = []
        self._policy_runners: dict[int, PolicyRunner] = {}

    def set_opponents(
        self, references: Opponents, opponents: Sequence[ResolvedOpponent], episodes: EpisodeBatch
    ) -> None:
        """Draw all later episodes' opponents from `opponents`, which were resolved from `references`."""
        self.references = references
        self._listed_ids = range(self._listed_ids.stop, self._listed_ids.stop + len(opponents))
        self._update_opponents(self._opponents | dict(zip(self._listed_ids, opponents, strict=True)))
        episodes.env_states["writes_opponent_observations"] = bool(self._policy_ids)

    def assign_opponents(self, mask: np.ndarray, episodes: EpisodeBatch) -> None:
        """Draw and load the opponents for the next episodes of the environments in `mask`."""
        if not self._opponents:
            return
        listed = [self._opponents[opponent_id] for opponent_id in self._listed_ids]
        indices = self.rng.integers(len(listed), size=np.count_nonzero(mask))
        self.indices[mask] = indices
        self._ids[mask] = indices + self._listed_ids.start
        episodes.actions[OPPONENT, mask] = RANDOM_ACTION
        tracks_ball = np.array([isinstance(item, NativeNetwork) and item.config.tracks_ball for item in listed])
        episodes.env_states["tracks_ball"][mask, OPPONENT] = tracks_ball[indices]
        if any(isinstance(opponent, Script) for opponent in self._opponents.values()):
            for env_index in np.flatnonzero(mask).tolist():
                opponent = self._opponents[self._ids[env_index]]
                episodes.load_opponent(env_index, opponent if isinstance(opponent, Script) else None)
        if len(self._opponents) > len(listed):
            self._drop_replaced_opponents(episodes)

    def select_actions(self, episodes: EpisodeBatch) -> None:
        """Write the actions of the opponents that are policies to `episodes`."""
        for opponent_id in self._policy_ids:
            opponent = self._opponents[opponent_id]
            observations = episodes.observations[OPPONENT].copy()
            if isinstance(opponent, NativeNetwork):
                actions = opponent.select_actions(observations, self.rng)
            else:
                assert isinstance(opponent, PolicyAdapter)
                if opponent_id not in self._policy_runners:
                    self._policy_runners[opponent_id] = opponent.create_runner(len(observations))
                actions = self._policy_runners[opponent_id](observations, episodes.env_states["was_reset"].copy())
            np.copyto(episodes.actions[OPPONENT], actions, where=self._ids == opponent_id if self.has_several else True)

    def copy_state(self) -> OpponentSelector:
        """Return a copy that shares only the opponents themselves."""
        selector = copy(self)
        selector.indices, selector._ids, selector.rng = deepcopy((self.indices, self._ids, self.rng))
        selector._policy_runners = {key: runner.copy_state() for key, runner in self._policy_runners.items()}
        return selector

    def _drop_replaced_opponents(self, episodes: EpisodeBatch) -> None:
        used_ids = {*self._listed_ids, *np.unique(self._ids).tolist()}
        if len(used_ids) < len(self._opponents):
            self._update_opponents({key: opponent for key, opponent in self._opponents.items() if key in used_ids})
            episodes.unload_other_bots([item for item in self._opponents.values() if isinstance(item, Script)])

    def _update_opponents(self, opponents: dict[int, ResolvedOpponent]) -> None:
        self._opponents = opponents
        self.has_several = len(opponents) > 1
        self._policy_ids = [key for key, item in opponents.items() if isinstance(item, PolicyAdapter | NativeNetwork)]
        self._policy_runners = {key: runner for key, runner in self._policy_runners.items() if key in opponents}


def resolve_opponents(
    references: Opponents, config: EpisodeConfig, simulated_version: SimulatedVersion
) -> list[ResolvedOpponent]:
    """Return the fastest form of each of a user's `references`. Raise InputError if one cannot play."""
    items = references if isinstance(references, list | tuple) else [references]
    if not items:
        raise InputError(f"opponent must contain at least one player, not {references!r}")
    return [_resolve_opponent(item, config, simulated_version) for item in items]


def _resolve_opponent(opponent: Any, config: EpisodeConfig, simulated_version: SimulatedVersion) -> ResolvedOpponent:
    """Convert a user's reference to a player into the fastest form that plays the same."""
    if isinstance(opponent, PythonPolicy):
        opponent.policy.require_frame_skip(config.frame_skip)
        return opponent.policy
    if callable(opponent) or hasattr(opponent, "predict"):
        return PolicyAdapter.from_model(opponent, frame_skip=config.frame_skip)
    if opponent == "random":
        return None
    player = find_player(opponent, simulated_version.get_builtin_files("scripts"))
    bot = require_lua_bot(player, "play in an environment")
    require_loadable(bot, simulated_version.api_version)
    # An exported network plays natively only where that equals its Lua. Between the rallies of a match, the Lua does
    # more than the network, and another frame_skip would change its play.
    network = NativeNetwork.from_bot(bot) if config.episode == "rally" else None
    if network and network.config.frame_skip == config.frame_skip:
        return network
    if not simulated_version.can_run_lua:
        raise InputError(f"{bot.name} needs Lua, which a named task cannot run; use Blobby-v0 with an installed game")
    return bot
