"""Q-learning with a linear function: Q(s, a) = x(s) . w(a), over fixed features x."""

import torch
from torch import nn

from bridge.core.config import Fraction
from bridge.core.errors import InputError
from bridge.training.neural.algorithm import Algorithm, Scalars
from bridge.training.neural.collector import RolloutCollector
from bridge.training.neural.config import FixedPoolConfig, LayerSize
from bridge.training.neural.targets import compute_q_loss, extract_transitions
from bridge.training.neural.trainer import create_learner

INPUTS_PER_FEATURE = 3  # on average
FEATURE_STD = 0.3  # of a feature's weights and bias


class LinearQConfig(FixedPoolConfig):
    """The keys of `learner: linear`.

    Attributes:
        features: The number of random features.
        epsilon: The probability of a random action.
    """

    description = "linear Q-learning"

    features: LayerSize = 512
    epsilon: Fraction = 0.1

    @property
    def hidden_sizes(self) -> list[int]:
        return [self.features]

    def find_inactive_keys(self) -> dict[str, str]:
        inactive_keys = super().find_inactive_keys()
        if self.start_from:
            inactive_keys["features"] = "with start_from, whose network gives the features"
        return inactive_keys


class LinearQ(Algorithm):
    """Each feature is max(0, a . s + b), with a sparse random a. Only the output layer is learned."""

    config: LinearQConfig

    def __init__(self, config: LinearQConfig, layer_sizes: list[int]) -> None:
        super().__init__(config, layer_sizes)
        if len(hidden_sizes := layer_sizes[1:-1]) != 1:
            raise InputError(f"start_from has hidden layers {hidden_sizes}, but learner linear needs exactly one")
        input_size, feature_count, action_count = layer_sizes
        feature_layer = nn.Linear(input_size, feature_count).requires_grad_(False)
        feature_layer.weight.normal_(std=FEATURE_STD)
        feature_layer.weight.mul_(torch.rand_like(feature_layer.weight) < INPUTS_PER_FEATURE / input_size)
        feature_layer.bias.normal_(std=FEATURE_STD)
        output_layer = nn.Linear(feature_count, action_count)
        nn.init.zeros_(output_layer.weight)
        nn.init.zeros_(output_layer.bias)
        self.policy = nn.Sequential(feature_layer, nn.ReLU(inplace=True), output_layer)
        self.optimizer = torch.optim.Adam(output_layer.parameters(), config.learning_rate)

    def train_iteration(self, collector: RolloutCollector, progress: float) -> Scalars:
        rollout = collector.collect(self.policy, self.config.epsilon)
        loss = compute_q_loss(self.policy, self.policy, extract_transitions(rollout), self.config.gamma)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return {"q_loss": loss.item()}


LEARNER = create_learner(LinearQConfig, LinearQ)
