"""The named tasks, which fix everything about an environment and need no installed game.

A change to any value here, or to the champion's weights, needs new task ids. A test pins their trajectories.
"""

from functools import cache
from typing import Any

from gymnasium.vector import AutoresetMode

from bridge.core.errors import create_unknown_name_error
from bridge.core.players import Script
from bridge.envs.core import METADATA, RenderMode
from bridge.envs.episodes import ObservationType
from bridge.envs.gym import BlobbyEnv
from bridge.envs.vector import BlobbyVectorEnv
from bridge.players.resolver import find_player
from bridge.policies.lua_export import render_network_bot
from bridge.policies.networks import NativeNetwork
from bridge.sim.envs import TASK_IDS
from bridge.sim.simulated_version import SimulatedVersion

GAME_VERSION = "1.1.1"
FRAME_SKIP = 3
MAX_FRAMES = 3_000
# Each task's opponent is the champion, which samples its actions at this temperature. More is weaker.
TEMPERATURE_BY_TASK = dict(zip(TASK_IDS, (64.0, 24.0, 12.0, 0.0), strict=True))


@cache
def create_task_opponent(task: str) -> Script:
    """Return the opponent of the task with this id, as a bot. Raise InputError if there is no such task."""
    if task not in TEMPERATURE_BY_TASK:
        raise create_unknown_name_error("task", task, TEMPERATURE_BY_TASK)
    champion = NativeNetwork.from_bot(find_player("champion", {}))
    assert champion
    config = champion.config.model_copy(update={"temperature": TEMPERATURE_BY_TASK[task]})
    return Script(task, render_network_bot(champion.layers, config, header={"task": task}))


def create_task_env(
    task: str, render_mode: RenderMode | None = None, obs_type: ObservationType = "features"
) -> BlobbyEnv:
    """Create the environment of `task`. The other parameters are those of `BlobbyEnv`."""
    return BlobbyEnv(render_mode=render_mode, obs_type=obs_type, **_get_task_options(task))


def create_task_vector_env(
    task: str,
    num_envs: int = 1,
    render_mode: RenderMode | None = None,
    obs_type: ObservationType = "features",
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
) -> BlobbyVectorEnv:
    """Create the vector environment of `task`. The other parameters are those of `BlobbyVectorEnv`."""
    return BlobbyVectorEnv(
        num_envs, render_mode=render_mode, obs_type=obs_type, autoreset_mode=autoreset_mode, **_get_task_options(task)
    )


create_task_env.metadata = METADATA  # type: ignore[attr-defined]  # gymnasium.make reads the render modes from it


def _get_task_options(task: str) -> dict[str, Any]:
    return {
        "opponent": create_task_opponent(task),
        "game": SimulatedVersion(None, GAME_VERSION),
        "frame_skip": FRAME_SKIP,
        "strength": 0,
        "court": "random",
        "episode": "rally",
        "max_frames": MAX_FRAMES,
        "random_starts": 0.0,
    }
