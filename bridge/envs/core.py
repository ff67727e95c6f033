"""What the three environments share: spaces, seeding, observations, `info`, snapshots and rendering."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from bridge.core.errors import InputError, create_unknown_name_error
from bridge.core.players import Script
from bridge.envs.episode_kernel import ACTION_COUNT
from bridge.envs.episodes import BatchSnapshot, EpisodeBatch, EpisodeConfig
from bridge.envs.opponents import Opponents, OpponentSelector, resolve_opponents
from bridge.envs.pixels import IMAGE_SIZE, draw_observations
from bridge.envs.threads import select_task_size
from bridge.lua.rules import find_rules
from bridge.policies.spaces import FEATURES, OBSERVATION_CLIP
from bridge.sim.perception import FRAMES_PER_SECOND
from bridge.sim.simulated_version import SimulatedVersion

if TYPE_CHECKING:
    from bridge.envs.window import ImageWindow

Observation = NDArray[Any]  # float32 features, or uint8 pixels
Action = int | np.integer | NDArray[np.integer]  # an array must hold one action
Image = NDArray[np.uint8]  # [row, column, RGB]
Info = dict[str, Any]
RenderMode = Literal["rgb_array", "human"]
Game = str | Path | SimulatedVersion | None

METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "human"], "render_fps": 25}
_SEED_LIMIT = 2**31 - 1
_WINDOW_SCALE = 0.8


def create_observation_space(config: EpisodeConfig) -> Box[Any]:
    """Create the observation space of one player."""
    if config.obs_type == "pixels":
        return Box(0, 255, (IMAGE_SIZE, IMAGE_SIZE), np.uint8)
    return Box(-OBSERVATION_CLIP, OBSERVATION_CLIP, (len(FEATURES),), np.float32)


def create_action_space() -> Discrete:
    """Create the action space of one player."""
    return Discrete(ACTION_COUNT)


def parse_action(action: Any) -> int:
    """Return one player's `action` as an int. Raise InputError unless it is a single integer in the action space."""
    value = action
    if type(action) is not int:
        array = np.asarray(action)
        value = array.item() if array.size == 1 and array.dtype.kind in "iu" else -1
    if not 0 <= value < ACTION_COUNT:
        raise InputError(f"action must be an integer from 0 to {ACTION_COUNT - 1}, not {action!s:.80}")
    return value


def reject_unknown_options(options: dict[str, Any] | None, known_names: Sequence[str] = ()) -> None:
    """Raise InputError if the `options` of a reset have a key that is not in `known_names`."""
    for name in options or ():
        if name not in known_names:
            raise create_unknown_name_error("reset option", name, known_names)


def draw_env_seeds(rng: np.random.Generator, count: int) -> list[int]:
    """Draw `count` seeds for `EpisodeBatch.seed_env`."""
    return rng.integers(1, _SEED_LIMIT, count).tolist()


@dataclass(frozen=True, repr=False, eq=False)
class EnvSnapshot:
    """What `get_state` returns. Its attributes are internal.

    Attributes:
        setup: All that must be equal in the environment that restores it.
        batch: The games.
        opponents: The opponents and their memory.
        rng_state: The state of the environment's `np_random`.
        lua_owner: If it has Lua scripts, the only batch that can restore it.
    """

    setup: tuple[object, ...]
    batch: BatchSnapshot
    opponents: OpponentSelector
    rng_state: Any
    lua_owner: EpisodeBatch | None = None


class EnvCore:
    """An EpisodeBatch whose opponents are played for the caller.

    Args:
        env_count: The number of environments.
        opponents: A player, or a list from which each episode draws one. With None, the caller plays both roles.
        config: The options of the episodes.
        game: The version to simulate or an installation of it, or None for the default installation.
        render_mode: None, "rgb_array" or "human".
        rules: The name or path of the rules, or None for the default ones.

    Attributes:
        episodes: The batch. The caller writes the agent's actions to it and reads the results from it.
        opponents: Selects and plays the opponents.
        all_envs_mask: The mask that selects all environments.
    """

    def __init__(
        self,
        env_count: int,
        opponents: Opponents | None,
        config: EpisodeConfig,
        game: Game,
        render_mode: str | None = None,
        rules: str | Path | None = None,
    ) -> None:
        if render_mode is not None and render_mode not in METADATA["render_modes"]:
            raise create_unknown_name_error("render mode", render_mode, METADATA["render_modes"])
        if env_count < 1:
            raise InputError(f"num_envs must be at least 1, not {env_count}")
        self.config = config
        self.render_mode = render_mode
        self.has_pixels = config.obs_type == "pixels"
        simulated_version = game if isinstance(game, SimulatedVersion) else SimulatedVersion.find_for_game(game)
        resolved = [] if opponents is None else resolve_opponents(opponents, config, simulated_version)
        rules_script = find_rules(rules, simulated_version.get_builtin_files("rules"), simulated_version.api_version)
        runs_lua = bool(rules_script) or any(isinstance(opponent, Script) for opponent in resolved)
        task_size = select_task_size(env_count, config.frame_skip, runs_lua)
        self.episodes = EpisodeBatch(config, simulated_version, env_count, opponents is None, task_size, rules_script)
        self.all_envs_mask = np.ones(env_count, bool)
        self.opponents = OpponentSelector(env_count)
        if opponents is not None:
            self.opponents.set_opponents(opponents, resolved, self.episodes)
        self._window: ImageWindow | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}

    def get_metadata(self) -> dict[str, Any]:
        """Return the Gymnasium metadata, with the `render_fps` that shows the steps at the game's speed."""
        return METADATA | {"render_fps": max(1, FRAMES_PER_SECOND // self.config.frame_skip)}

    def set_opponents(self, opponents: Opponents) -> None:
        """Draw the opponents of all later episodes from `opponents`. Raise InputError if one of them cannot play."""
        resolved = resolve_opponents(opponents, self.config, self.episodes.simulated_version)
        self.opponents.set_opponents(opponents, resolved, self.episodes)

    def reset(self, rng: np.random.Generator, mask: np.ndarray, seeds: Sequence[int] | None = None) -> None:
        """Seed the environments in `mask`, reload their Lua opponents, and start their episodes.

        Args:
            rng: Draws the seeds if `seeds` is None.
            mask: A boolean for each environment.
            seeds: A seed for each environment, including those outside `mask`.
        """
        seeds = seeds or draw_env_seeds(rng, len(mask))
        if mask.all():
            self.opponents.rng = np.random.default_rng(seeds)
        self.episodes.unload_bots(mask)
        for index in np.flatnonzero(mask).tolist():
            self.episodes.seed_env(index, seeds[index])
        self.opponents.assign_opponents(mask, self.episodes)
        self.episodes.restart(mask)
        self._update_window()

    def restart(self, mask: np.ndarray) -> None:
        """Start new episodes in the environments in `mask`, keeping their generators and their Lua states."""
        if self.opponents.has_several:
            self.opponents.assign_opponents(mask, self.episodes)
        self.episodes.restart(mask)

    def step(self) -> None:
        """Select the opponents' actions and step all environments."""
        episodes = self.episodes
        self.opponents.select_actions(episodes)
        if self.opponents.has_several:
            self.opponents.assign_opponents(episodes.env_states["needs_reset"], episodes)
        episodes.step()
        if self.render_mode:
            self._update_window()

    def copy_observations(self, role: int) -> Observation:
        """Return the current observations of `role`, indexed by environment."""
        features = self.episodes.observations[role]
        return draw_observations(features) if self.has_pixels else features.copy()

    def create_info(self, index: int) -> Info:
        """Create the agent's `info` of the last step of environment `index`."""
        episodes = self.episodes
        return {
            "score": episodes.scores[index].copy(),
            "opponent": self.opponents.indices[index],
            "cause": episodes.point_causes[index],
        }

    def save_snapshot(self, rng: np.random.Generator) -> EnvSnapshot:
        """Return a copy of all state, including that of the environment's generator `rng`."""
        batch = self.episodes.save_snapshot()
        lua_owner = self.episodes if batch.restore_functions else None
        return EnvSnapshot(
            self._describe_setup(), batch, self.opponents.copy_state(), rng.bit_generator.state, lua_owner
        )

    def load_snapshot(self, snapshot: EnvSnapshot, rng: np.random.Generator) -> None:
        """Return to `snapshot`, and set the state of `rng`. Raise InputError if it is not of an equal environment."""
        if not isinstance(snapshot, EnvSnapshot):
            raise InputError(f"state must be a result of get_state(), not a {type(snapshot).__name__}")
        if snapshot.setup != self._describe_setup():
            raise InputError("state is of an environment with other options, another size or another game version")
        if snapshot.lua_owner not in (None, self.episodes):
            raise InputError(
                "state has a Lua opponent or Lua rules, so only the environment that saved it can restore it"
            )
        self.episodes.load_snapshot(snapshot.batch)
        self.opponents = snapshot.opponents.copy_state()
        rng.bit_generator.state = snapshot.rng_state

    def _describe_setup(self) -> tuple[object, ...]:
        episodes = self.episodes
        has_opponents = self.opponents.references is not None
        return (
            self.config.model_dump(),
            len(self.all_envs_mask),
            episodes.simulated_version.version,
            episodes.rules,
            has_opponents,
        )

    def render_frame(self, index: int) -> Image | None:
        """Return an image of the true state of environment `index` in the mode "rgb_array", and otherwise None."""
        from bridge.sim.drawing import render_frame  # imports Pillow

        return np.array(render_frame(self.episodes.get_state(index))) if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        if self._window:
            self._window.close()
            self._window = None

    def _update_window(self) -> None:
        """In the mode "human", show the first environment."""
        if self.render_mode != "human":
            return
        from bridge.envs.window import ImageWindow
        from bridge.sim.drawing import render_frame  # imports Pillow

        image = render_frame(self.episodes.get_state(0), scale=_WINDOW_SCALE)
        self._window = self._window or ImageWindow(image.size, self.get_metadata()["render_fps"])
        self._window.show_image(image)
