"""The league: PPO on the opponent pool of `league_config`, with an exploiter and prioritized samples."""

import numpy as np

from bridge.policies.spaces import FEATURE_INDEX
from bridge.training.neural.algorithm import Scalars
from bridge.training.neural.collector import RolloutCollector
from bridge.training.neural.league_config import LeagueConfig
from bridge.training.neural.opponent_pool import OpponentPool
from bridge.training.neural.ppo import PPO, Batch
from bridge.training.neural.rollout_kernel import Rollout
from bridge.training.neural.shaping import compute_shaping_rewards
from bridge.training.neural.start_states import sample_start_states
from bridge.training.neural.trainer import create_learner

SNAPSHOT_PERIODS = 24  # in the training; each ends with a snapshot of the main agent and one of the exploiter
PERIODS_PER_EXPLOITER = 4  # after which the exploiter is reset to a copy of the main agent
EXPLOITER_WARMUP_PERIODS = 2  # in which a snapshot of the main agent stands in for that of the exploiter
INITIAL_SHAPING_COEF = 0.5
SHAPING_FRACTION = 0.05  # of the training, over which the main agent's shaping reward falls to 0
VARIANCE_FLOOR = 0.1  # as a fraction of the mean variance, so that scaling does not amplify noise


class League(PPO):
    """The main agent. Its `exploiter` is a second PPO agent, which trains against the main agent alone."""

    config: LeagueConfig

    def __init__(self, config: LeagueConfig, layer_sizes: list[int]) -> None:
        super().__init__(config, layer_sizes)
        self.exploiter = PPO(config, layer_sizes)
        # One optimizer, so that the checkpoint and the learning rate schedule cover both agents.
        self.optimizer.add_param_group({"params": self.exploiter.parameters()})
        self.exploiter.optimizer = self.optimizer
        self._period: int | None = None

    def update_pool(self, pool: OpponentPool, progress: float) -> None:
        period = int(progress * SNAPSHOT_PERIODS)
        if self._period is not None and period != self._period:
            is_exploiter_trained = len(pool.snapshot_networks) // 2 >= EXPLOITER_WARMUP_PERIODS
            pool.add_snapshot(self.policy)
            pool.add_snapshot(self.exploiter.policy if is_exploiter_trained else self.policy)
            if len(pool.snapshot_networks) // 2 % PERIODS_PER_EXPLOITER == 1:
                self.reset_exploiter()
        self._period = period
        pool.set_latest_exploiter(self.exploiter.policy)

    def reset_exploiter(self) -> None:
        """Give the exploiter the main agent's weights."""
        self.exploiter.policy.load_state_dict(self.policy.state_dict())
        self.exploiter.value.load_state_dict(self.value.state_dict())

    def train_iteration(self, collector: RolloutCollector, progress: float) -> Scalars:
        pool = collector.pool
        if pool.snapshot_networks and pool.rng.random() < self.config.exploiter_share:
            return self.train_exploiter(collector, progress)
        rollout = collector.collect(self.policy)
        return self._train_agent(self, rollout, pool, compute_main_shaping_coef(progress), progress)

    def train_exploiter(self, collector: RolloutCollector, progress: float) -> Scalars:
        """Collect one rollout of the exploiter against the main agent, and update only the exploiter."""
        rollout = collector.collect_for_exploiter(self.exploiter.policy, self.policy)
        shaping_coef = compute_exploiter_shaping_coef(progress)
        return self._train_agent(self.exploiter, rollout, collector.pool, shaping_coef, progress)

    def _train_agent(
        self, agent: PPO, rollout: Rollout, pool: OpponentPool, shaping_coef: float, progress: float
    ) -> Scalars:
        rewards = rollout.rewards
        if shaping_coef:
            rewards = rewards + shaping_coef * compute_shaping_rewards(rollout.observations) * rollout.valid
        estimate = agent.estimate_advantages(rollout, rewards)

        if self.config.drill_share:
            # Where the game skips the agent's frames, a large advantage is luck.
            is_unimpaired = rollout.observations[:, :-1, FEATURE_INDEX["ball_lags"]] == 0
            states, rows = sample_start_states(rollout, estimate.advantages * is_unimpaired, pool.rng)
            pool.add_start_states(states, rollout.opponent_indices[rows])

        advantages = normalize_advantages_by_opponent(estimate.advantages, rollout.opponent_indices, pool)
        advantages *= rollout.valid
        sample_indices = select_largest_advantages(advantages, self.config.kept_share)
        advantages /= advantages.take(sample_indices).std() + 1e-8
        batch = Batch.from_rollout(rollout, advantages, estimate.returns, sample_indices)
        return agent.update_networks(batch, progress) | {"explained_variance": estimate.explained_variance}


def normalize_advantages_by_opponent(
    advantages: np.ndarray, opponent_indices: np.ndarray, pool: OpponentPool
) -> np.ndarray:
    """Scale advantages to the same variance for each opponent, so that one who rarely errs still has an effect.

    Args:
        advantages: [B, T]. They are also added to each opponent's moving variance.
        opponent_indices: [B].
        pool: Has the moving variances and the sample weights.

    Returns:
        The centered and scaled advantages times each opponent's sample weight, [B, T].
    """
    variances = np.empty(len(advantages), np.float32)
    sample_weights = np.empty(len(advantages), np.float32)
    squared_sums = np.square(advantages).sum(1)
    for index in np.unique(opponent_indices).tolist():
        opponent = pool.opponents[index]
        rows = np.flatnonzero(opponent_indices == index)
        opponent.stats.record_advantages(float(squared_sums[rows].sum()), len(rows) * advantages.shape[1])
        variances[rows] = opponent.stats.advantage_variance
        sample_weights[rows] = opponent.sample_weight
    scales = sample_weights / np.sqrt(variances + VARIANCE_FLOOR * variances.mean() + 1e-12)
    return (advantages - advantages.mean()) * scales[:, None]


def select_largest_advantages(advantages: np.ndarray, share: float) -> np.ndarray:
    """Return the flat indices of the `share` of `advantages` with the largest magnitudes. Most steps decide nothing."""
    last_rank = int(share * (advantages.size - 1))
    return np.argpartition(-np.abs(advantages).ravel(), last_rank)[: last_rank + 1]


def compute_main_shaping_coef(progress: float) -> float:
    """Return the main agent's shaping coefficient. Without it at the start, the agent converges to safe returns."""
    return _decay_shaping_coef(progress / SHAPING_FRACTION)


def compute_exploiter_shaping_coef(progress: float) -> float:
    """Return the exploiter's shaping coefficient. It restarts at each reset, so that each one attacks at the net."""
    periods_since_first_reset = progress * SNAPSHOT_PERIODS - 1
    return _decay_shaping_coef(periods_since_first_reset / PERIODS_PER_EXPLOITER % 1)


def _decay_shaping_coef(elapsed_fraction: float) -> float:
    return INITIAL_SHAPING_COEF * max(0, 1 - elapsed_fraction) ** 2


LEARNER = create_learner(LeagueConfig, League)
