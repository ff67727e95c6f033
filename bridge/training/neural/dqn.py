"""Deep Q-learning (Mnih et al. 2013), with a replay buffer and a target network."""

import math
from collections import deque
from copy import deepcopy

import torch

from bridge.core.config import Fraction, PositiveInteger
from bridge.training.neural.algorithm import POLICY_OUTPUT_GAIN, Algorithm, Scalars, build_mlp
from bridge.training.neural.collector import RolloutCollector
from bridge.training.neural.config import FixedPoolConfig, MLPConfig
from bridge.training.neural.targets import Transitions, compute_q_loss, extract_transitions
from bridge.training.neural.trainer import create_learner

EXPLORATION_FRACTION = 0.1  # of the training, over which epsilon falls from 1


class DQNConfig(MLPConfig, FixedPoolConfig):
    """The keys of `learner: dqn`.

    Attributes:
        epsilon: The final probability of a random action.
        buffer: The replay buffer's capacity in steps, rounded down to whole rollouts. It holds at least one. It is
            not saved, so it fills again after a resume.
        minibatch: The transitions in one gradient step.
        updates: The gradient steps after each rollout. The target network is then synchronized.
    """

    description = "deep Q-learning"

    epsilon: Fraction = 0.05
    buffer: PositiveInteger = 500_000
    minibatch: PositiveInteger = 1024
    updates: PositiveInteger = 16


class DQN(Algorithm):
    """`policy` is the Q-network, and `target` the target network."""

    config: DQNConfig

    def __init__(self, config: DQNConfig, layer_sizes: list[int]) -> None:
        super().__init__(config, layer_sizes)
        self.policy = build_mlp(layer_sizes, POLICY_OUTPUT_GAIN)
        self.target = deepcopy(self.policy).requires_grad_(False)
        self.optimizer = torch.optim.Adam(self.policy.parameters(), config.learning_rate, fused=True)
        self._replay_buffer = deque[Transitions]()  # one entry for each rollout

    def train_iteration(self, collector: RolloutCollector, progress: float) -> Scalars:
        config = self.config
        epsilon = max(config.epsilon, 1 - progress / EXPLORATION_FRACTION)
        rollout = collector.collect(self.policy, epsilon)
        self._replay_buffer.append(extract_transitions(rollout))
        if len(self._replay_buffer) > max(1, config.buffer // rollout.actions.size):
            self._replay_buffer.popleft()

        batch = self._sample_transitions(config.updates * config.minibatch)
        for minibatch_indices in torch.randperm(len(batch.actions)).chunk(config.updates):
            loss = compute_q_loss(self.policy, self.target, batch.select_rows(minibatch_indices), config.gamma)
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
        self.target.load_state_dict(self.policy.state_dict())
        return {"q_loss": loss.item(), "epsilon": epsilon}

    def _sample_transitions(self, min_count: int) -> Transitions:
        """Sample equally many transitions from each stored rollout, with replacement."""
        count_per_rollout = math.ceil(min_count / len(self._replay_buffer))
        samples = [
            transitions.select_rows(torch.randint(len(transitions.actions), (count_per_rollout,)))
            for transitions in self._replay_buffer
        ]
        return Transitions(*map(torch.cat, zip(*samples, strict=True)))


LEARNER = create_learner(DQNConfig, DQN)
