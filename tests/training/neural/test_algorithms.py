"""Each algorithm's update, without the game."""

import numpy as np
import pytest
import torch

from bridge.training.neural.dqn import DQN, DQNConfig
from bridge.training.neural.linear import LinearQ, LinearQConfig
from bridge.training.neural.ppo import PPO, Batch, PPOConfig
from bridge.training.neural.reinforce import Reinforce, ReinforceConfig
from bridge.training.neural.rollout_kernel import Rollout
from bridge.training.neural.threads import use_one_torch_thread

CELL_OBSERVATIONS = 3 * np.eye(4, dtype=np.float32)
CORRECT_ACTIONS = np.array([1, 2, 0, 1])


class CorridorCollector:
    """Four cells. The cell's correct action leads on, and any other loses. Only the last cell gives a reward."""

    env_count = 64
    step_count = 8

    def __init__(self):
        self.cells = np.zeros(self.env_count, int)
        self.done = np.zeros(self.env_count, bool)

    @torch.no_grad()
    def collect(self, network, epsilon=None):
        rollout = Rollout.allocate(self.env_count, self.step_count)
        observations = np.empty((self.env_count, self.step_count + 1, len(CELL_OBSERVATIONS)), np.float32)
        cell_outputs = network(torch.from_numpy(CELL_OBSERVATIONS))
        for step in range(self.step_count):
            observations[:, step] = CELL_OBSERVATIONS[self.cells]
            outputs = cell_outputs[self.cells]
            if epsilon is None:
                actions = outputs.softmax(1).multinomial(1)[:, 0]
            else:
                explores = torch.rand(self.env_count) < epsilon
                actions = torch.where(explores, torch.randint(3, (self.env_count,)), outputs.argmax(1))
            is_correct = actions.numpy() == CORRECT_ACTIONS[self.cells]
            rollout.actions[:, step] = actions.numpy()
            rollout.log_probs[:, step] = outputs.log_softmax(1).gather(1, actions[:, None])[:, 0].numpy()
            rollout.valid[:, step] = ~self.done
            rollout.rewards[:, step] = np.where(self.done, 0, np.where(is_correct, self.cells == 3, -1))
            self.cells = np.where(self.done, 0, np.minimum(self.cells + 1, 3))
            self.done = rollout.rewards[:, step] != 0
            rollout.terminated[:, step] = rollout.done[:, step] = self.done
        observations[:, -1] = CELL_OBSERVATIONS[self.cells]
        return rollout._replace(observations=observations)


@pytest.fixture(autouse=True)
def limit_torch_threads():
    with use_one_torch_thread():
        yield


@pytest.mark.parametrize(
    ("algorithm_class", "config_class", "hidden_size", "iteration_count", "learning_rate"),
    [
        (LinearQ, LinearQConfig, 512, 600, 0.0003),  # it takes one gradient step in an iteration
        (DQN, DQNConfig, 16, 100, 0.01),
        (Reinforce, ReinforceConfig, 16, 100, 0.01),
        (PPO, PPOConfig, 16, 100, 0.01),
    ],
)
@pytest.mark.slow
def test_algorithm_solves_task_with_delayed_reward(
    algorithm_class, config_class, hidden_size, iteration_count, learning_rate
):
    torch.manual_seed(0)
    algorithm = algorithm_class(config_class(learner="", steps=1, learning_rate=learning_rate), [4, hidden_size, 3])
    collector = CorridorCollector()
    for iteration in range(iteration_count):
        algorithm.train_iteration(collector, iteration / iteration_count)
    assert algorithm.policy(torch.from_numpy(CELL_OBSERVATIONS)).argmax(1).tolist() == CORRECT_ACTIONS.tolist()


@pytest.mark.parametrize(("least_entropy", "expects_high_entropy"), [(0, False), (1.5, True)])
def test_least_entropy_prevents_entropy_collapse(least_entropy, expects_high_entropy):
    torch.manual_seed(1)
    agent = PPO(PPOConfig(learner="ppo", steps=1, learning_rate=0.01, least_entropy=least_entropy), [17, 64, 64, 6])
    observations = torch.randn(256, 17)
    for _ in range(40):
        distribution = torch.distributions.Categorical(logits=agent.policy(observations).detach())
        actions = distribution.sample()
        batch = Batch(observations, actions, distribution.log_prob(actions), 0.3 * (actions == 0), torch.zeros(256))
        entropy = agent.update_networks(batch, progress=0)["entropy"]
    assert (entropy > 0.8) == expects_high_entropy
