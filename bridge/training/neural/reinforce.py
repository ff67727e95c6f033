"""REINFORCE (Williams 1992): raise the log probability of each action in proportion to the return that followed."""

import numpy as np
import torch

from bridge.core.config import Fraction
from bridge.training.neural.algorithm import POLICY_OUTPUT_GAIN, Algorithm, Scalars, build_mlp
from bridge.training.neural.collector import RolloutCollector, select_observations, select_samples
from bridge.training.neural.config import FixedPoolConfig, MLPConfig
from bridge.training.neural.returns import compute_discounted_returns
from bridge.training.neural.trainer import create_learner


class ReinforceConfig(MLPConfig, FixedPoolConfig):
    """The keys of `learner: reinforce`.

    Attributes:
        entropy: The coefficient of the entropy bonus.
    """

    description = "REINFORCE"

    entropy: Fraction = 0.01

    def find_inactive_keys(self) -> dict[str, str]:
        return super().find_inactive_keys() | ({"gamma": "with rollout=1"} if self.rollout == 1 else {})


class Reinforce(Algorithm):
    """There is no critic to bootstrap from, so a return is cut off at the rollout's end. Rollouts should be long."""

    config: ReinforceConfig

    def __init__(self, config: ReinforceConfig, layer_sizes: list[int]) -> None:
        super().__init__(config, layer_sizes)
        self.policy = build_mlp(layer_sizes, POLICY_OUTPUT_GAIN)
        self.optimizer = torch.optim.Adam(self.parameters(), config.learning_rate)

    def train_iteration(self, collector: RolloutCollector, progress: float) -> Scalars:
        rollout = collector.collect(self.policy)
        sample_indices = np.flatnonzero(rollout.valid)
        returns = compute_discounted_returns(rollout.rewards, rollout.done, self.config.gamma)
        baseline = returns.mean(0)  # of all environments at the same step
        advantages = select_samples(returns - baseline, sample_indices)
        advantages /= advantages.std(correction=0) + 1e-8

        log_probs = self.policy(select_observations(rollout, sample_indices)).log_softmax(1)
        action_log_probs = log_probs.gather(1, select_samples(rollout.actions, sample_indices)[:, None])[:, 0]
        entropy = -(log_probs.exp() * log_probs).sum(1).mean()
        loss = -(action_log_probs * advantages).mean() - self.config.entropy * entropy
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return {"entropy": entropy.item()}


LEARNER = create_learner(ReinforceConfig, Reinforce)
