"""The interface between the trainer and an algorithm."""

import math
from itertools import pairwise
from typing import Any

import torch
from torch import nn

from bridge.training.neural.collector import RolloutCollector
from bridge.training.neural.opponent_pool import OpponentPool

SNAPSHOT_COUNT = 40  # evenly spaced over the training
POLICY_OUTPUT_GAIN = 0.01  # so that a new policy is nearly uniform

Scalars = dict[str, float]  # logged to curve.csv and TensorBoard, by name


class Algorithm(nn.Module):
    """A learning algorithm. Its parameters, its buffers and its optimizer's state are the checkpoint.

    Args:
        config: The learner's config.
        layer_sizes: The sizes of the policy's input, hidden layers and output.

    Attributes:
        policy: Maps an observation to a logit or a Q-value for each action. This network is exported.
        optimizer: The trainer anneals its learning rate.
    """

    policy: nn.Sequential
    optimizer: torch.optim.Optimizer

    def __init__(self, config: Any, layer_sizes: list[int]) -> None:
        super().__init__()
        self.config = config

    def update_pool(self, pool: OpponentPool, progress: float) -> None:
        """Add a snapshot of the policy to `pool` if one is due. Called before each iteration."""
        if pool.uses_snapshots and len(pool.snapshot_networks) <= progress * SNAPSHOT_COUNT:
            pool.add_snapshot(self.policy)

    def train_iteration(self, collector: RolloutCollector, progress: float) -> Scalars:
        """Collect one rollout and learn from it. `progress` is the fraction of the budget that is used."""
        raise NotImplementedError


def build_mlp(sizes: list[int], output_gain: float = 1.0) -> nn.Sequential:
    """Return an MLP with ReLUs, a linear output layer, orthogonal weights and zero biases.

    Args:
        sizes: The sizes of the input, the hidden layers and the output.
        output_gain: The scale of the output layer's weights.
    """
    modules: list[nn.Module] = []
    for index, (input_size, output_size) in enumerate(pairwise(sizes)):
        is_output = index == len(sizes) - 2
        layer = nn.Linear(input_size, output_size)
        nn.init.orthogonal_(layer.weight, output_gain if is_output else math.sqrt(2))
        nn.init.zeros_(layer.bias)
        modules += [layer] if is_output else [layer, nn.ReLU(inplace=True)]
    return nn.Sequential(*modules)
