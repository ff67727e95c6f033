"""Returns, advantages and losses, on numbers that can be checked by hand."""

import math

import numpy as np
import pytest
import torch

from bridge.training.neural.ppo import compute_clipped_surrogate, compute_ratio_diagnostics
from bridge.training.neural.returns import (
    compute_discounted_returns,
    compute_explained_variance,
    compute_generalized_advantages,
)
from bridge.training.neural.targets import compute_q_targets


def test_discounted_returns_stop_at_episode_end():
    rewards = np.float32([[1, 2, 4, 8]])
    done = np.array([[False, True, False, False]])
    assert compute_discounted_returns(rewards, done, gamma=0.5).tolist() == [[2, 2, 8, 8]]
    assert rewards.tolist() == [[1, 2, 4, 8]]


@pytest.mark.parametrize(("is_terminal", "expected"), [(True, [-0.75, -5, 2]), (False, [0.25, -1, 2])])
def test_advantages_bootstrap_at_truncation_but_not_at_termination(is_terminal, expected):
    """The second step ends an episode. The TD errors are 0.5, -5 (with truncation, -5 + 4) and 2."""
    rewards = np.float32([[0, 0, 9]])
    values = np.float32([[2, 5, 8, 2]])
    done = np.array([[False, True, False]])
    advantages = compute_generalized_advantages(rewards, values, done & is_terminal, done, gamma=0.5, gae_lambda=0.5)
    assert advantages.tolist() == [expected]


def test_q_targets_bootstrap_with_clamped_values_unless_terminated():
    next_q_values = torch.tensor([[0.5, -1], [0.5, -1], [7, 0]])
    targets = compute_q_targets(torch.tensor([0.0, -1, 0]), next_q_values, torch.tensor([False, True, False]), 0.5)
    assert targets.tolist() == [0.25, -1, 0.5]


def test_surrogate_gains_nothing_beyond_clip_range():
    ratios = torch.tensor([2.0, 2, 0.5, 0.5])
    advantages = torch.tensor([1.0, -1, 1, -1])
    assert compute_clipped_surrogate(ratios, advantages, 0.25) == (1.25 - 2 + 0.5 - 0.75) / 4


def test_ratio_diagnostics_match_their_definitions():
    diagnostics = compute_ratio_diagnostics(torch.tensor([2, 0.5, 1, 1.1]).log(), clip_coef=0.2)
    assert diagnostics == pytest.approx({"approx_kl": (0.6 - math.log(1.1)) / 4, "clip_fraction": 0.5})


@pytest.mark.parametrize(
    ("values", "returns", "expected"),
    [([1, -1], [1, -1], 1), ([3, 3], [1, -1], 0), ([0.5, -0.5], [1, -1], 0.75), ([1, 0], [2, 2], 0)],
)
def test_explained_variance_matches_its_definition(values, returns, expected):
    assert compute_explained_variance(np.float32(values), np.float32(returns)) == expected
