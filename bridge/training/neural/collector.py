"""The rollout collector of every neural learner."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from bridge.evaluation.workers import get_cpu_count
from bridge.policies.layer_extraction import extract_layers
from bridge.policies.mlp import create_workspace
from bridge.policies.observation import OBSERVATION_SIZE
from bridge.training.neural.compiled_policy import compile_policy
from bridge.training.neural.env_group import ENVS_PER_TASK
from bridge.training.neural.opponent_pool import Matchup, OpponentPool
from bridge.training.neural.rollout_kernel import CompiledPolicy, Rollout, run_rollouts


class RolloutCollector:
    """Plays rollouts against the opponents of `pool`, on one thread for each core.

    Attributes:
        pool: The opponents and their environments.
        sample_count: The number of steps played so far, in all environments.
    """

    def __init__(self, pool: OpponentPool, step_count: int) -> None:
        self.pool = pool
        self.sample_count = 0
        self._step_count = step_count
        # These threads run no PyTorch. In a shared heap, Lua's small objects keep its large blocks from being reused.
        self._executor = ThreadPoolExecutor(get_cpu_count())

    def close(self) -> None:
        """Stop the threads."""
        self._executor.shutdown(cancel_futures=True)

    def collect(self, network: nn.Sequential, epsilon: float | None = None) -> Rollout:
        """Return a rollout of the agent that has at least one transition.

        Args:
            network: Maps an observation to a logit or a Q-value for each action.
            epsilon: Selects actions epsilon-greedily. With None, they are sampled from the softmax.
        """
        layers = extract_layers(network)
        agent = compile_policy(layers) if epsilon is None else compile_policy(layers, temperature=0, epsilon=epsilon)
        while True:
            rollout = self._play_matchups(agent, self.pool.draw_matchups(agent))
            if rollout.valid.any():  # a rollout of one step may consist of resets
                return rollout

    def collect_for_exploiter(self, exploiter: nn.Sequential, target: nn.Sequential) -> Rollout:
        """Return a rollout of `exploiter` against `target` alone. Both sample from the softmax."""
        matchups = self.pool.draw_exploiter_matchups(compile_policy(extract_layers(target)))
        return self._play_matchups(compile_policy(extract_layers(exploiter)), matchups)

    def _play_matchups(self, agent: CompiledPolicy, matchups: list[Matchup]) -> Rollout:
        env_count = sum(len(matchup.assignments) for matchup in matchups)
        rollout = Rollout.allocate(env_count, self._step_count, records_states=self.pool.config.start_state_share > 0)
        task_matchups = []
        task_rows = []
        matchup_rows = []
        row = 0
        for matchup in matchups:
            for offset in range(0, len(matchup.assignments), ENVS_PER_TASK):
                task_matchups.append(matchup._replace(assignments=matchup.assignments[offset : offset + ENVS_PER_TASK]))
                task_rows.append(row + offset)
            matchup_rows.append(slice(row, row + len(matchup.assignments)))
            row += len(matchup.assignments)

        list(self._executor.map(partial(_run_task, agent, rollout), task_matchups, task_rows))

        for matchup, rows in zip(matchups, matchup_rows, strict=True):
            rollout.opponent_indices[rows] = matchup.opponent.index
            self.pool.record_results(matchup.opponent, rollout.rewards[rows])
        self.sample_count += rollout.actions.size
        return rollout


def _run_task(agent: CompiledPolicy, rollout: Rollout, matchup: Matchup, first_row: int) -> None:
    workspace = create_workspace(OBSERVATION_SIZE, np.concatenate([agent.layer_sizes, matchup.policy.layer_sizes]))
    status = run_rollouts(
        matchup.episodes.buffers,
        matchup.assignments,
        agent,
        matchup.policy,
        matchup.opponent.start_states.states,
        workspace,
        rollout,
        first_row,
    )
    matchup.episodes.raise_on_failure(status)


def select_samples(values: np.ndarray, sample_indices: np.ndarray) -> Tensor:
    """Return the entries of a [B, T] array at `sample_indices`, which index the flattened array."""
    return torch.from_numpy(values.take(sample_indices))


def select_observations(rollout: Rollout, sample_indices: np.ndarray, step_offset: int = 0) -> Tensor:
    """Return [sample, feature]: the observations before the steps at `sample_indices`, or with offset 1, after them."""
    step_count = rollout.actions.shape[1]
    rows = sample_indices + sample_indices // step_count + step_offset  # each environment has T + 1 observations
    return torch.from_numpy(rollout.observations).flatten(0, 1).index_select(0, torch.from_numpy(rows))
