"""The PettingZoo environment, in which both players are agents. This module can be imported without PettingZoo."""

import warnings
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from bridge.core.engine import MAX_SERVE_FRAMES
from bridge.core.errors import BridgeError, InputError
from bridge.core.events import SIDE_NAMES
from bridge.envs.controls import StateControl
from bridge.envs.core import (
    METADATA,
    Action,
    EnvCore,
    EnvSnapshot,
    Game,
    Image,
    Info,
    Observation,
    RenderMode,
    create_action_space,
    create_observation_space,
    parse_action,
)
from bridge.envs.episodes import EpisodeKind, ObservationType, create_episode_config
from bridge.sim.physics import STATE_SIZE

_HAS_PETTINGZOO = find_spec("pettingzoo") is not None
if TYPE_CHECKING or _HAS_PETTINGZOO:
    from pettingzoo import ParallelEnv
else:
    ParallelEnv = object


class BlobbyParallelEnv(StateControl, ParallelEnv):
    """Blobby Volley 2 for the two agents "left" and "right". Each observes itself in the left court.

    The parameters, spaces, rewards and `info` are those of `BlobbyEnv`.

    Raises:
        BridgeError: If PettingZoo is not installed.
        InputError: If an argument is invalid, or would have no effect.
    """

    metadata = METADATA | {"name": "blobby_v0"}

    def __init__(
        self,
        render_mode: RenderMode | None = None,
        game: Game = None,
        *,
        frame_skip: int = 3,
        strength: int | Sequence[int] = 0,
        episode: EpisodeKind = "rally",
        points: int | None = None,
        max_frames: int | None = None,
        serve_limit: int = MAX_SERVE_FRAMES,
        random_starts: float = 0.0,
        rules: str | Path | None = None,
        obs_type: ObservationType = "features",
    ) -> None:
        if not _HAS_PETTINGZOO:
            raise BridgeError(
                "BlobbyParallelEnv needs PettingZoo, which is not installed. PettingZoo does not yet support "
                "Python 3.15; on Python 3.14, run: pip install pettingzoo"
            )
        config = create_episode_config(
            frame_skip=frame_skip,
            strength=strength,
            episode=episode,
            points=points,
            max_frames=max_frames,
            serve_limit=serve_limit,
            random_starts=random_starts,
            obs_type=obs_type,
        )
        # The core's agent plays on the left, so the roles are in the order of SIDE_NAMES.
        self.core = EnvCore(1, None, config, game, render_mode, rules)
        self.render_mode = render_mode
        self.metadata = self.metadata | self.core.get_metadata()
        self.possible_agents = list(SIDE_NAMES)
        self.agents: list[str] = []
        self.observation_spaces = {agent: create_observation_space(config) for agent in SIDE_NAMES}
        self.action_spaces = {agent: create_action_space() for agent in SIDE_NAMES}
        self.state_space = Box(-np.inf, np.inf, (STATE_SIZE,), np.float32)
        self.np_random = np.random.default_rng()

    def observation_space(self, agent: str) -> Box[Any]:
        """Return the observation space of `agent`."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete:
        """Return the action space of `agent`."""
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], dict[str, Info]]:
        """Start an episode. Return the observations and infos, by agent."""
        if options:  # PettingZoo's conformance test passes an unknown option, so this must not raise
            warnings.warn(f"BlobbyParallelEnv.reset has no options, and ignores {list(options)}", stacklevel=2)
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        self.core.reset(self.np_random, self.core.all_envs_mask)
        self.agents = list(SIDE_NAMES)
        return self._copy_observations(), self._create_infos()

    def step(
        self, actions: Mapping[str, Action]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]:
        """Play both `actions`. Return the observations, rewards, terminations, truncations and infos, by agent."""
        episodes = self.core.episodes
        if actions.keys() != set(SIDE_NAMES):
            raise InputError(f"actions has the keys {list(actions)}, expected {list(SIDE_NAMES)}")
        episodes.actions[:, 0] = [parse_action(actions[agent]) for agent in SIDE_NAMES]
        self.core.step()
        left_reward = episodes.rewards.item()
        terminated = episodes.terminated.item()
        truncated = episodes.truncated.item()
        if terminated or truncated:
            self.agents = []
        return (
            self._copy_observations(),
            {"left": left_reward, "right": 0.0 - left_reward},  # negation would give -0.0
            dict.fromkeys(SIDE_NAMES, terminated),
            dict.fromkeys(SIDE_NAMES, truncated),
            self._create_infos(),
        )

    def state(self) -> np.ndarray:
        """Return the true state, for a centralized critic: the fields of `BlobbyEnv.state`, in court coordinates."""
        return np.array(self.core.episodes.get_state(0), np.float32)

    def set_state(self, state: EnvSnapshot) -> None:
        super().set_state(state)
        self.agents = [] if self.core.episodes.env_states["needs_reset"][0] else list(SIDE_NAMES)

    def render(self) -> Image | None:
        """Return an RGB image of the true state if `render_mode` is "rgb_array"."""
        return self.core.render_frame(0)

    def _create_infos(self) -> dict[str, Info]:
        left_info = self.core.create_info(0)
        return {"left": left_info, "right": left_info | {"score": left_info["score"][::-1].copy()}}

    def _copy_observations(self) -> dict[str, Observation]:
        return {agent: self.core.copy_observations(role)[0] for role, agent in enumerate(SIDE_NAMES)}
