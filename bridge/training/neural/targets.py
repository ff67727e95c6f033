"""Transitions, and the Q-learning loss on them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from bridge.training.neural.collector import select_observations, select_samples
from bridge.training.neural.rollout_kernel import Rollout

MAX_RETURN = 1  # an episode is one rally, which has one point


class Transitions(NamedTuple):
    """N transitions (s, a, r, s'). The observations are [N, feature], and the other fields [N]."""

    observations: Tensor
    actions: Tensor
    rewards: Tensor
    next_observations: Tensor
    terminated: Tensor

    def select_rows(self, indices: Tensor) -> Transitions:
        """Return the transitions with these `indices`."""
        return Transitions(*(field.index_select(0, indices) for field in self))


def extract_transitions(rollout: Rollout) -> Transitions:
    """Return the steps of `rollout` that are not resets."""
    sample_indices = np.flatnonzero(rollout.valid)
    return Transitions(
        observations=select_observations(rollout, sample_indices),
        actions=select_samples(rollout.actions, sample_indices),
        rewards=select_samples(rollout.rewards, sample_indices),
        next_observations=select_observations(rollout, sample_indices, step_offset=1),
        terminated=select_samples(rollout.terminated, sample_indices),
    )


def compute_q_targets(rewards: Tensor, next_q_values: Tensor, terminated: Tensor, gamma: float) -> Tensor:
    """Compute y = r + gamma max_a Q(s', a), or y = r at a terminal state.

    A truncated episode would have continued, so it bootstraps. The maximum is clamped to the range of the returns,
    which keeps the values from diverging.

    Args:
        rewards: r, [N].
        next_q_values: Q(s', a), [N, action].
        terminated: Whether s' is terminal, [N].
        gamma: The discount factor.

    Returns:
        y, [N].
    """
    return rewards + gamma * next_q_values.amax(1).clamp(-MAX_RETURN, MAX_RETURN) * ~terminated


def compute_q_loss(q_network: nn.Module, target_network: nn.Module, batch: Transitions, gamma: float) -> Tensor:
    """Compute the mean of (Q(s, a) - y)^2, with no gradient through the target y.

    Args:
        q_network: Gives Q(s, a).
        target_network: Gives the Q(s', a) in y.
        batch: The transitions.
        gamma: The discount factor.

    Returns:
        A scalar.
    """
    with torch.no_grad():
        targets = compute_q_targets(batch.rewards, target_network(batch.next_observations), batch.terminated, gamma)
    q_values = q_network(batch.observations).gather(1, batch.actions[:, None])[:, 0]
    return nn.functional.mse_loss(q_values, targets)
