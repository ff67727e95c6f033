"""Verifies that an exported bot selects the same actions as its model."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from bridge.core.errors import InputError
from bridge.core.versions import V1_0
from bridge.envs.vector import BlobbyVectorEnv
from bridge.lua.sandbox import Sandbox
from bridge.policies.adapters import PolicyAdapter, PolicyRunner
from bridge.policies.lua_export import DISTILLATION_HINT
from bridge.policies.preprocessing import Preprocessor

DECISION_COUNT = 400
MAX_EPISODE_FRAMES = 120  # short, so that the frame stacks are reset often
RANDOM_START_PROBABILITY = 0.8
SCORE_TOLERANCE = 1e-3  # relative; Lua sums in double precision, so closer scores may be ordered either way
# Appended to the bot, where the locals of lua_templates/parts/policy.lua.j2 are in scope.
_SCORING_FUNCTION = b"""
function score_observation(observation, episode_start)
  is_episode_start = episode_start
  return compute_scores(observation)
end"""


class _Decision(NamedTuple):
    observation: np.ndarray
    is_episode_start: bool
    action: int


def verify_exported_actions(source: bytes, adapter: PolicyAdapter, frame_skip: int) -> None:
    """Compare a newly rendered network bot with its model, in the model's own environment and in its own play.

    Raises:
        InputError: The bot does not load, or the model selects an action to which the bot gives a lower score.
    """
    sandbox = Sandbox(V1_0)
    if load_error := sandbox.run_script(source + _SCORING_FUNCTION, "export"):
        raise InputError(f"the exported bot would not load: {load_error}")
    score_observation = sandbox.env[b"score_observation"]
    decisions = chain(_iterate_traced_decisions(adapter), _iterate_played_decisions(adapter, frame_skip))
    for index, (observation, is_episode_start, action) in enumerate(decisions):
        lua_observation = sandbox.state.runtime.table_from(observation.tolist())
        scores = np.array(list(score_observation(lua_observation, is_episode_start).values()))
        if scores[action] < scores.max() - SCORE_TOLERANCE * max(1, np.abs(scores).max()):
            raise InputError(
                f"the exported bot would not pick the model's actions (action {scores.argmax()} instead of "
                f"{action} at decision {index}), so it was not written. {DISTILLATION_HINT}"
            )


def _iterate_traced_decisions(adapter: PolicyAdapter) -> Iterator[_Decision]:
    """Yield the model's decisions on the inputs that the wrappers of its own environment computed."""
    select_actions = PolicyRunner(adapter.model, Preprocessor([], 1))
    for observation, is_episode_start, inputs in adapter.env_trace:
        actions = select_actions(inputs[None], np.array([is_episode_start]))
        yield _Decision(observation, is_episode_start, actions.item())


def _iterate_played_decisions(adapter: PolicyAdapter, frame_skip: int) -> Iterator[_Decision]:
    """Yield the model's decisions while it plays against a random opponent."""
    select_actions = adapter.create_runner(1)
    env = BlobbyVectorEnv(frame_skip=frame_skip, random_starts=RANDOM_START_PROBABILITY, max_frames=MAX_EPISODE_FRAMES)
    observations, _ = env.reset(seed=0)
    episode_starts = np.array([True])
    episode_ends = np.array([False])
    for _ in range(DECISION_COUNT):
        actions = select_actions(observations, episode_starts)
        yield _Decision(observations[0], episode_starts.item(), actions.item())
        observations, _, terminated, truncated, _ = env.step(actions)
        episode_starts = episode_ends  # the environment resets in the step after an episode's last
        episode_ends = terminated | truncated
