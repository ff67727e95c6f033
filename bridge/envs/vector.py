"""The Gymnasium vector environment, which steps many games in one compiled loop."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from bridge.core.engine import MAX_SERVE_FRAMES
from bridge.core.errors import BridgeError, InputError, create_unknown_name_error
from bridge.envs.controls import OpponentControl
from bridge.envs.core import (
    METADATA,
    EnvCore,
    Game,
    Image,
    Info,
    Observation,
    RenderMode,
    create_action_space,
    create_observation_space,
    draw_env_seeds,
    reject_unknown_options,
)
from bridge.envs.episode_kernel import AGENT
from bridge.envs.episodes import Court, EpisodeKind, ObservationType, create_episode_config
from bridge.envs.opponents import Opponents
from bridge.sim import envs as _registration  # noqa: F401

ActionBatch = Sequence[int] | NDArray[np.integer]


class BlobbyVectorEnv(OpponentControl, VectorEnv[Observation, ActionBatch, np.ndarray]):
    """`num_envs` copies of `BlobbyEnv` in one compiled loop.

    `info` has an array for each key. Under the same key with a leading underscore is the mask of its valid items.

    Args:
        num_envs: The number of environments.
        autoreset_mode: When an environment restarts after its episode: in the next step (`NEXT_STEP`), at once, with
            `final_obs` and `final_info` in `info` (`SAME_STEP`), or only by a `reset` (`DISABLED`).
        max_episode_steps: The same limit as `max_frames`, in steps. All other parameters are those of `BlobbyEnv`.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        opponent: Opponents = "random",
        render_mode: RenderMode | None = None,
        game: Game = None,
        *,
        frame_skip: int = 3,
        strength: int | Sequence[int] = 0,
        court: Court = "left",
        episode: EpisodeKind = "rally",
        points: int | None = None,
        max_frames: int | None = None,
        serve_limit: int = MAX_SERVE_FRAMES,
        random_starts: float = 0.0,
        rules: str | Path | None = None,
        jit: bool = True,
        obs_type: ObservationType = "features",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
    ) -> None:
        if max_episode_steps is not None:
            step_limit_in_frames = max_episode_steps * frame_skip
            max_frames = min(step_limit_in_frames, max_frames or step_limit_in_frames)
        config = create_episode_config(
            frame_skip=frame_skip,
            strength=strength,
            court=court,
            episode=episode,
            points=points,
            max_frames=max_frames,
            serve_limit=serve_limit,
            random_starts=random_starts,
            jit=jit,
            obs_type=obs_type,
        )
        self.core = EnvCore(num_envs, opponent, config, game, render_mode, rules)
        self.num_envs = num_envs
        self.single_observation_space = create_observation_space(config)
        self.single_action_space = create_action_space()
        self.observation_space = batch_space(create_observation_space(config), num_envs)
        self.action_space = batch_space(create_action_space(), num_envs)
        self.render_mode = render_mode
        self.autoreset_mode = _parse_autoreset_mode(autoreset_mode)
        self.metadata = self.core.get_metadata() | {"autoreset_mode": self.autoreset_mode}

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Start new episodes.

        Args:
            seed: One seed, or a seed for each environment, which then plays as a `BlobbyEnv` with that seed.
            options: May hold `reset_mask`, a boolean for each environment, to restart only some of them.
        """
        core = self.core
        mask = self._parse_reset_mask(options)
        if seed is not None and np.ndim(seed) > 0:
            seeds = np.asarray(seed).tolist()
            if len(seeds) != self.num_envs:
                raise InputError(f"seed has {len(seeds)} items, expected num_envs={self.num_envs}")
            generators = [np_random(env_seed)[0] for env_seed in seeds]
            core.reset(self.np_random, mask, [draw_env_seeds(generator, 1)[0] for generator in generators])
        elif seed is None and not mask.all():
            core.restart(mask)
        else:
            super().reset(seed=seed)  # type: ignore[arg-type]
            core.reset(self.np_random, mask)
        return core.copy_observations(AGENT), self._create_info()

    def _parse_reset_mask(self, options: dict[str, Any] | None) -> np.ndarray:
        reject_unknown_options(options, ["reset_mask"])
        mask = np.asarray((options or {}).get("reset_mask", self.core.all_envs_mask))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise InputError(
                f"reset_mask has shape {mask.shape} and dtype {mask.dtype}, expected ({self.num_envs},) and bool"
            )
        if not mask.all() and self.core.episodes.reset_required_message:
            raise BridgeError("call reset() for all environments before a reset() with a partial reset_mask")
        return mask

    def step(
        self, actions: ActionBatch
    ) -> tuple[Observation, NDArray[np.float32], NDArray[np.bool_], NDArray[np.bool_], Info]:
        """Step each environment by its action. Return the observations, rewards, terminated, truncated and info."""
        core = self.core
        episodes = core.episodes
        if self.autoreset_mode is AutoresetMode.DISABLED and episodes.env_states["needs_reset"].any():
            indices = np.flatnonzero(episodes.env_states["needs_reset"]).tolist()
            raise BridgeError(
                f"autoreset is disabled, so reset the environments {indices} with a reset_mask before step()"
            )
        self.step_envs(actions)
        rewards, terminated, truncated = episodes.rewards.copy(), episodes.terminated.copy(), episodes.truncated.copy()
        observations, info = core.copy_observations(AGENT), self._create_info()
        if self.autoreset_mode is AutoresetMode.SAME_STEP and (is_done := terminated | truncated).any():
            final_observations = np.full(self.num_envs, None, object)
            for index in np.flatnonzero(is_done).tolist():
                final_observations[index] = observations[index]
            final_info = info | {key: mask & is_done for key, mask in info.items() if key.startswith("_")}
            core.restart(is_done)
            observations, info = core.copy_observations(AGENT), self._create_info()
            info |= {
                "final_obs": final_observations,
                "_final_obs": is_done,
                "final_info": final_info,
                "_final_info": is_done.copy(),
            }
        return observations, rewards, terminated, truncated, info

    def step_envs(self, actions: ActionBatch) -> None:
        """Validate `actions` and step `core`, whose arrays then have the results. This is for adapters."""
        array = np.asarray(actions)
        if array.shape != (self.num_envs,) or array.dtype.kind not in "iu":
            raise InputError(
                f"actions has shape {array.shape} and dtype {array.dtype}, expected ({self.num_envs},) and integers"
            )
        self.core.episodes.actions[AGENT] = array
        self.core.step()

    def _create_info(self) -> Info:
        core = self.core
        episodes = core.episodes
        return {
            "score": episodes.scores.copy(),
            "opponent": core.opponents.indices.copy(),
            "cause": episodes.point_causes.copy(),
            "_score": core.all_envs_mask.copy(),
            "_opponent": core.all_envs_mask.copy(),
            "_cause": episodes.point_causes.astype(bool),
        }

    def render(self) -> tuple[Image | None, ...] | None:  # type: ignore[override]
        """Return an RGB image of each environment if `render_mode` is "rgb_array". "human" shows the first one."""
        return tuple(map(self.core.render_frame, range(self.num_envs))) if self.render_mode == "rgb_array" else None


def _parse_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    """Accept a member of the enum, its value such as "SameStep", or its name in any letter case."""
    for member in AutoresetMode:
        if mode is member or str(mode).lower() in (member.name.lower(), member.value.lower()):
            return member
    raise create_unknown_name_error("autoreset_mode", mode, [member.value for member in AutoresetMode])
