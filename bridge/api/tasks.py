"""`evaluate`, the evaluation protocol of the named tasks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bridge.core.errors import InputError
from bridge.core.players import PythonPolicy
from bridge.core.tables import TextResult
from bridge.envs.episodes import ObservationType
from bridge.envs.tasks import FRAME_SKIP, create_task_vector_env
from bridge.evaluation.stats import compute_mean_interval
from bridge.players.resolver import find_player
from bridge.policies.adapters import PolicyAdapter
from bridge.policies.networks import NativeNetwork

EPISODE_COUNT = 1_000
EVALUATION_SEED = 2**31  # larger than the seeds that a training is likely to use

_ActionSelector = Callable[[np.ndarray, np.ndarray], Any]  # (observations, episode_starts) -> actions


@dataclass(frozen=True)
class TaskResult(TextResult):
    """What `bridge.evaluate` returns.

    Attributes:
        task: The task's id.
        returns: The return of each episode: 1 for a rally won, -1 for one lost, and 0 for one truncated.
    """

    task: str
    returns: list[float]

    @property
    def mean_return(self) -> float:
        """The task's score, from -1 to 1."""
        return float(np.mean(self.returns))

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of `mean_return` over the episodes."""
        _, low, high = compute_mean_interval(self.returns)
        return max(low, -1), min(high, 1)

    def as_dict(self) -> dict[str, Any]:
        """Return the score, its interval and the counts of the outcomes."""
        counts = {"won": self.returns.count(1), "lost": self.returns.count(-1), "truncated": self.returns.count(0)}
        return {"task": self.task, "mean_return": self.mean_return, "interval": self.interval, **counts}

    def __str__(self) -> str:
        return (
            "{task}: mean return {mean_return:+.3f} (95% interval {interval[0]:+.3f} to {interval[1]:+.3f}); "
            "{won} won, {lost} lost, {truncated} truncated"
        ).format(**self.as_dict())


def evaluate(policy: Any, task: str, *, obs_type: ObservationType = "features") -> TaskResult:
    """Play 1,000 episodes of a named task on fixed seeds, and return the mean return.

    Args:
        policy: Any policy in Python, or a network as a .lua file or a run directory. A policy for pixels must be a
            function from a batch of images to actions.
        task: A task's id, such as "BlobbyEasy-v0".
        obs_type: "features" or "pixels", as in the environment.

    Raises:
        InputError: The task is unknown, or the policy cannot play it.
    """
    env = create_task_vector_env(task.rpartition(":")[2], EPISODE_COUNT, obs_type=obs_type)
    select_actions = _create_action_selector(policy, env.core.has_pixels)
    observations, _ = env.reset(seed=EVALUATION_SEED)
    episode_starts = np.ones(EPISODE_COUNT, bool)
    is_running = np.ones(EPISODE_COUNT, bool)  # only the first episode of each environment counts
    returns = np.zeros(EPISODE_COUNT)
    while is_running.any():
        observations, rewards, terminated, truncated, _ = env.step(select_actions(observations, episode_starts))
        returns += rewards * is_running
        is_running &= ~(terminated | truncated)
        episode_starts = np.zeros(EPISODE_COUNT, bool)
    return TaskResult(task.rpartition(":")[2], returns.tolist())


def _create_action_selector(policy: Any, has_pixels: bool) -> _ActionSelector:
    if has_pixels:
        if not callable(policy):
            raise InputError(f"with obs_type='pixels', policy must be a function of the images, not {policy!r:.80}")
        return lambda observations, episode_starts: policy(observations)
    if isinstance(policy, PythonPolicy):
        policy.policy.require_frame_skip(FRAME_SKIP)
        return policy.policy.create_runner(EPISODE_COUNT)
    if callable(policy) or hasattr(policy, "predict"):
        return PolicyAdapter.from_model(policy, frame_skip=FRAME_SKIP).create_runner(EPISODE_COUNT)
    bot = find_player(policy, {})
    network = NativeNetwork.from_bot(bot)
    if network is None or network.config.frame_skip != FRAME_SKIP:
        raise InputError(
            f"a task takes an unedited network with frame_skip={FRAME_SKIP} and no wrappers, which {bot.name} is not"
        )
    rng = np.random.default_rng(EVALUATION_SEED)
    return lambda observations, episode_starts: network.select_actions(observations, rng)
