"""Proximal policy optimization (Schulman et al. 2017): an actor and a critic, with generalized advantages."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from bridge.core.config import Fraction, PositiveInteger, Real
from bridge.evaluation.workers import get_cpu_count
from bridge.training.neural.algorithm import POLICY_OUTPUT_GAIN, Algorithm, Scalars, build_mlp
from bridge.training.neural.collector import RolloutCollector, select_observations, select_samples
from bridge.training.neural.config import FixedPoolConfig, MLPConfig
from bridge.training.neural.returns import compute_explained_variance, compute_generalized_advantages
from bridge.training.neural.rollout_kernel import Rollout
from bridge.training.neural.trainer import create_learner

MAX_GRAD_NORM = 0.5  # as in the authors' code
VALUE_LOSS_COEF = 0.5  # as in the authors' code
FINAL_ENTROPY_COEF_FRACTION = 0.1  # the entropy bonus falls to this fraction, so that the policy can converge
ENTROPY_DEFICIT_COEF = 0.15  # of the squared deficit below `least_entropy`
VALUE_BATCH_SIZE = 2048  # observations in one forward pass of the critic, so that its activations stay in the cache


class PPOUpdateConfig(MLPConfig):
    """The hyperparameters of PPO's update, which the league shares.

    Attributes:
        gae_lambda: The lambda of generalized advantage estimation.
        clip: The clip coefficient: how far the probability ratio may move from 1 before its gradient is 0.
        entropy: The initial coefficient of the entropy bonus.
        least_entropy: An entropy below this is penalized. The threshold falls linearly to half.
        epochs: The passes over each rollout.
        minibatch: The maximum number of samples in one gradient step.
    """

    gae_lambda: Fraction = 0.95
    clip: Fraction = 0.2
    entropy: Fraction = 0.01
    least_entropy: Annotated[Real, Field(ge=0)] = 0.0
    epochs: PositiveInteger = 2
    minibatch: PositiveInteger = 4096

    @property
    def max_batch_size(self) -> int:
        """The number of samples of one rollout that are learned from."""
        return self.max_env_count * self.rollout

    def find_inactive_keys(self) -> dict[str, str]:
        inactive_keys = super().find_inactive_keys()
        if self.gamma == 0 or self.rollout == 1:
            inactive_keys["gae_lambda"] = "with gamma=0 or rollout=1"
        if self.epochs == 1 and self.minibatch >= self.max_batch_size:
            inactive_keys["clip"] = f"with epochs=1 and minibatch={self.minibatch}: a rollout has one gradient step"
        return inactive_keys


class PPOConfig(PPOUpdateConfig, FixedPoolConfig):
    """The keys of `learner: ppo`."""

    description = "PPO"


class AdvantageEstimate(NamedTuple):
    """The critic's evaluation of a rollout. The arrays are [B, T]."""

    advantages: np.ndarray  # 0 at reset steps
    returns: np.ndarray  # the critic's targets
    explained_variance: float


class Batch(NamedTuple):
    """The N samples of one update. `observations` is [N, feature], and the other fields are [N]."""

    observations: Tensor
    actions: Tensor
    old_log_probs: Tensor  # under the policy that played
    advantages: Tensor
    returns: Tensor

    @classmethod
    def from_rollout(
        cls, rollout: Rollout, advantages: np.ndarray, returns: np.ndarray, sample_indices: np.ndarray
    ) -> Batch:
        """Return the samples at `sample_indices`, which index the flattened [B, T] arrays."""
        return cls(
            observations=select_observations(rollout, sample_indices),
            actions=select_samples(rollout.actions, sample_indices),
            old_log_probs=select_samples(rollout.log_probs, sample_indices),
            advantages=select_samples(advantages, sample_indices),
            returns=select_samples(returns, sample_indices),
        )


def compute_clipped_surrogate(ratios: Tensor, advantages: Tensor, clip_coef: float) -> Tensor:
    """Compute the objective of equation 7: the mean of min(r A, clip(r, 1 - epsilon, 1 + epsilon) A).

    Args:
        ratios: r, each action's probability under the current policy over that under the old one, [N].
        advantages: A, [N].
        clip_coef: epsilon.

    Returns:
        A scalar to maximize.
    """
    return torch.min(ratios * advantages, ratios.clamp(1 - clip_coef, 1 + clip_coef) * advantages).mean()


def compute_ratio_diagnostics(log_ratios: Tensor, clip_coef: float) -> Scalars:
    """Measure how far an update moved the policy.

    Args:
        log_ratios: log r, [N].
        clip_coef: epsilon.

    Returns:
        `approx_kl`, the mean of r - 1 - log r, which estimates KL(old || new); and `clip_fraction`, the fraction of
        the samples with |r - 1| > epsilon.
    """
    deviations = log_ratios.expm1()
    return {
        "approx_kl": (deviations - log_ratios).mean().item(),
        "clip_fraction": (deviations.abs() > clip_coef).float().mean().item(),
    }


class PPO(Algorithm):
    """`policy` is the actor, and `value` the critic. They share no layer, so the critic runs on other threads."""

    def __init__(self, config: PPOUpdateConfig, layer_sizes: list[int]) -> None:
        super().__init__(config, layer_sizes)
        self.policy = build_mlp(layer_sizes, POLICY_OUTPUT_GAIN)
        self.value = build_mlp([*layer_sizes[:-1], 1])
        self.optimizer = torch.optim.Adam(self.parameters(), config.learning_rate, eps=1e-5, fused=True)
        self._critic_executor = ThreadPoolExecutor(get_cpu_count())

    def train_iteration(self, collector: RolloutCollector, progress: float) -> Scalars:
        rollout = collector.collect(self.policy)
        estimate = self.estimate_advantages(rollout, rollout.rewards)
        valid_advantages = estimate.advantages[rollout.valid]
        advantages = (estimate.advantages - valid_advantages.mean()) / (valid_advantages.std() + 1e-8)
        batch = Batch.from_rollout(rollout, advantages, estimate.returns, np.flatnonzero(rollout.valid))
        return self.update_networks(batch, progress) | {"explained_variance": estimate.explained_variance}

    def estimate_advantages(self, rollout: Rollout, rewards: np.ndarray) -> AdvantageEstimate:
        """Evaluate `rollout` with the critic. `rewards`, [B, T], are the rollout's own or shaped ones."""
        observation_batches = torch.from_numpy(rollout.observations).flatten(0, 1).split(VALUE_BATCH_SIZE)
        values = np.concatenate(list(self._critic_executor.map(self._predict_values, observation_batches)))
        values = values.reshape(len(rewards), -1)
        advantages = rollout.valid * compute_generalized_advantages(
            rewards, values, rollout.terminated, rollout.done, self.config.gamma, self.config.gae_lambda
        )
        values = values[:, :-1]
        returns = advantages + values
        explained_variance = compute_explained_variance(values[rollout.valid], returns[rollout.valid])
        return AdvantageEstimate(advantages, returns, explained_variance)

    def update_networks(self, batch: Batch, progress: float) -> Scalars:
        """Take the gradient steps of all epochs on `batch`.

        Returns:
            The value loss and the entropy of the last minibatch, and the ratio diagnostics of the last epoch.
        """
        config = self.config
        entropy_coef = config.entropy * (1 - (1 - FINAL_ENTROPY_COEF_FRACTION) * progress)
        min_entropy = config.least_entropy * (1 - progress / 2)
        batch_size = len(batch.actions)
        for _ in range(config.epochs):
            epoch_log_ratios = []
            for indices in torch.randperm(batch_size).chunk(math.ceil(batch_size / config.minibatch)):
                minibatch = Batch(*(field.index_select(0, indices) for field in batch))
                self.optimizer.zero_grad()
                value_loss_future = self._critic_executor.submit(self._backpropagate_value_loss, minibatch)

                # [action, sample], since a softmax over six adjacent floats is several times slower.
                log_probs = _run_network(self.policy, minibatch.observations).T.contiguous().log_softmax(0)
                log_ratios = log_probs.gather(0, minibatch.actions[None])[0] - minibatch.old_log_probs
                surrogate = compute_clipped_surrogate(log_ratios.exp(), minibatch.advantages, config.clip)
                entropy = -(log_probs.exp() * log_probs).sum(0).mean()
                entropy_deficit = (min_entropy - entropy).relu()
                policy_loss = ENTROPY_DEFICIT_COEF * entropy_deficit**2 - surrogate - entropy_coef * entropy
                policy_loss.backward()

                value_loss = value_loss_future.result()
                nn.utils.clip_grad_norm_(self.parameters(), MAX_GRAD_NORM, foreach=True)
                self.optimizer.step()
                epoch_log_ratios.append(log_ratios.detach())
        ratio_diagnostics = compute_ratio_diagnostics(torch.cat(epoch_log_ratios), config.clip)
        return {"value_loss": value_loss, "entropy": entropy.item(), **ratio_diagnostics}

    @torch.no_grad()
    def _predict_values(self, observations: Tensor) -> np.ndarray:
        return _run_network(self.value, observations)[:, 0].numpy()

    def _backpropagate_value_loss(self, minibatch: Batch) -> float:
        loss = nn.functional.mse_loss(_run_network(self.value, minibatch.observations)[:, 0], minibatch.returns)
        (VALUE_LOSS_COEF * loss).backward()
        return loss.item()


def _run_network(network: nn.Sequential, inputs: Tensor) -> Tensor:
    """Return `network(inputs)` through oneDNN, which on AMD processors is nearly twice as fast as the default."""
    return network(inputs.to_mkldnn()).to_dense()  # type: ignore[no-any-return]


LEARNER = create_learner(PPOConfig, PPO)
