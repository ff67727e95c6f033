"""The opponent pool: fixed bots, the current policy, its snapshots and its exploiters."""

import math
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from torch import nn

from bridge.envs.episodes import EpisodeBatch
from bridge.policies.layer_extraction import extract_layers
from bridge.training.learner import TrainingContext
from bridge.training.neural.compiled_policy import compile_policy
from bridge.training.neural.config import NeuralConfig
from bridge.training.neural.env_group import EnvGroup, EnvGroupFactory
from bridge.training.neural.opponent_stats import OpponentStats, RallyCounts, draw_env_counts
from bridge.training.neural.pool_config import (
    EXPLOITER_SNAPSHOT_NAME,
    LATEST_EXPLOITER_NAME,
    SNAPSHOT_NAME,
    FixedBotGroup,
    NetworkSource,
    PoolConfig,
    SelfPlayGroup,
)
from bridge.training.neural.rollout_kernel import CompiledPolicy
from bridge.training.neural.start_states import StartStateBuffer, randomize_ball_velocities

RECENT_SNAPSHOTS_PER_ROLLOUT = 2
SELF_PLAY_START_STATE_CAPACITY = 200_000  # shared by all versions of the agent
FIXED_BOT_START_STATE_CAPACITY = 4_000  # for each bot


@dataclass(eq=False)
class Opponent:
    """One member of the pool.

    Attributes:
        index: Its index in `OpponentPool.opponents`.
        name: The name under which its results are logged. Snapshots share one.
        start_states: The states at which episodes against it may begin.
        sample_weight: As in FixedBotGroup.
        stats: The agent's recent results against it.
    """

    index: int
    name: str
    start_states: StartStateBuffer
    sample_weight: float
    stats: OpponentStats = field(default_factory=OpponentStats)


class Matchup(NamedTuple):
    """The environments in which one opponent plays during one rollout."""

    opponent: Opponent
    policy: CompiledPolicy
    episodes: EpisodeBatch
    assignments: np.ndarray  # ROLLOUT_ASSIGNMENT records


class _SelfPlayEnvs(NamedTuple):
    source: NetworkSource
    current_policy: Opponent
    envs: EnvGroup


class _FixedBots(NamedTuple):
    env_count: int
    matchups: list[Matchup]  # one for each bot, with all the environments that it may get


class _Snapshot(NamedTuple):
    opponent: Opponent
    policy: CompiledPolicy


class OpponentPool:
    """Owns the training environments, and assigns an opponent to each for every rollout.

    Args:
        config: Gives the episodes' keys.
        pool_config: The opponents and their numbers of environments.
        context: Gives the default game version, and receives the Lua bots' errors.
        seed: The seed of the environments and of `rng`.

    Attributes:
        config: The `pool_config`.
        rng: The generator for all sampling outside the environments and PyTorch.
        opponents: All members.
        snapshot_networks: Frozen copies of earlier policies, oldest first. They are part of the checkpoint.
    """

    def __init__(self, config: NeuralConfig, pool_config: PoolConfig, context: TrainingContext, seed: int) -> None:
        self.config = pool_config
        self.rng = np.random.default_rng(seed)
        self.opponents: list[Opponent] = []
        self.snapshot_networks: list[nn.Sequential] = []
        self._snapshots: list[_Snapshot] = []
        self._results = defaultdict[str, RallyCounts](RallyCounts)
        self._self_play_start_states = StartStateBuffer(SELF_PLAY_START_STATE_CAPACITY, self.rng)
        self._latest_exploiter = self._add_opponent(LATEST_EXPLOITER_NAME)
        self._latest_exploiter_policy: CompiledPolicy | None = None

        factory = EnvGroupFactory(config, pool_config, context, self.rng)
        groups = [group for group in pool_config.groups if group.env_count]
        self._fixed_bots = [
            self._create_fixed_bots(group, factory) for group in groups if isinstance(group, FixedBotGroup)
        ]
        self._self_play_envs = [
            self._create_self_play_envs(group, factory) for group in groups if isinstance(group, SelfPlayGroup)
        ]
        exploiter_group = pool_config.exploiter_group
        self._exploiter_envs = self._create_self_play_envs(exploiter_group, factory) if exploiter_group else None

    @property
    def uses_snapshots(self) -> bool:
        """Whether any environment plays an earlier version of the agent."""
        return any(group.source != NetworkSource.CURRENT_POLICY for group in self._self_play_envs)

    def add_snapshot(self, network: nn.Sequential) -> None:
        """Add a frozen copy of `network`. With an exploiter, the second of each two snapshots is the exploiter's."""
        is_exploiter = self.config.exploiter_group is not None and len(self._snapshots) % 2 == 1
        opponent = self._add_opponent(EXPLOITER_SNAPSHOT_NAME if is_exploiter else SNAPSHOT_NAME)
        self._snapshots.append(_Snapshot(opponent, compile_policy(extract_layers(network))))
        self.snapshot_networks.append(deepcopy(network).requires_grad_(False))

    def set_latest_exploiter(self, network: nn.Sequential) -> None:
        """Make a copy of `network` the opponent of NetworkSource.LATEST_EXPLOITER."""
        self._latest_exploiter_policy = compile_policy(extract_layers(network))

    def draw_matchups(self, agent: CompiledPolicy) -> list[Matchup]:
        """Return the matchups of one rollout of `agent`. The fixed bots come first, since Lua is slow."""
        matchups = [matchup for bots in self._fixed_bots for matchup in self._draw_fixed_bots(bots)]
        return matchups + [matchup for group in self._self_play_envs for matchup in self._draw_self_play(group, agent)]

    def draw_exploiter_matchups(self, target: CompiledPolicy) -> list[Matchup]:
        """Return the matchups of one rollout of the exploiter against `target`, the agent's current policy."""
        assert self._exploiter_envs, "the pool config has no exploiter_group"
        return list(self._draw_self_play(self._exploiter_envs, target))

    def record_results(self, opponent: Opponent, rewards: np.ndarray) -> None:
        """Count the points in `rewards`, the rows of a rollout that were played against `opponent`."""
        counts = RallyCounts(int(np.count_nonzero(rewards > 0)), int(np.count_nonzero(rewards < 0)), rewards.size)
        opponent.stats.record_results(counts)
        self._results[opponent.name].add(counts)

    def pop_results(self) -> dict[str, RallyCounts]:
        """Return the results since the last call, by opponent name in sorted order."""
        results = dict(sorted(self._results.items()))
        self._results.clear()
        return results

    def add_start_states(self, states: np.ndarray, opponent_indices: np.ndarray) -> None:
        """Store `states` for replay. Self-play gets all and randomized copies; a fixed bot, those of its own games.

        Args:
            states: [state, STATE_SIZE].
            opponent_indices: [state]. The opponent against which each state arose.
        """
        self._self_play_start_states.add(np.concatenate([states, randomize_ball_velocities(states, self.rng)]))
        for bots in self._fixed_bots:
            for matchup in bots.matchups:
                matchup.opponent.start_states.add(states[opponent_indices == matchup.opponent.index])

    def _add_opponent(
        self, name: str, start_states: StartStateBuffer | None = None, sample_weight: float = 1.0
    ) -> Opponent:
        opponent = Opponent(len(self.opponents), name, start_states or self._self_play_start_states, sample_weight)
        self.opponents.append(opponent)
        return opponent

    def _create_self_play_envs(self, group: SelfPlayGroup, factory: EnvGroupFactory) -> _SelfPlayEnvs:
        return _SelfPlayEnvs(group.source, self._add_opponent(group.name), factory.create_self_play_envs(group))

    def _create_fixed_bots(self, group: FixedBotGroup, factory: EnvGroupFactory) -> _FixedBots:
        max_env_count = group.env_count if len(group.bots) == 1 else math.ceil(group.env_count / 2)
        matchups = []
        for bot in group.bots:
            start_states = StartStateBuffer(FIXED_BOT_START_STATE_CAPACITY, self.rng)
            opponent = self._add_opponent(bot.name, start_states, group.sample_weight)
            envs, policy = factory.create_fixed_bot_envs(bot, max_env_count)
            matchups.append(Matchup(opponent, policy, envs.episodes, envs.assignments))
        return _FixedBots(group.env_count, matchups)

    def _draw_fixed_bots(self, bots: _FixedBots) -> Iterator[Matchup]:
        env_counts = draw_env_counts([matchup.opponent.stats for matchup in bots.matchups], bots.env_count, self.rng)
        for matchup, env_count in zip(bots.matchups, env_counts, strict=True):
            if env_count:
                yield matchup._replace(assignments=matchup.assignments[:env_count])

    def _draw_self_play(self, group: _SelfPlayEnvs, agent: CompiledPolicy) -> Iterator[Matchup]:
        episodes, assignments = group.envs
        if group.source == NetworkSource.CURRENT_POLICY or not self._snapshots:
            yield Matchup(group.current_policy, agent, episodes, assignments)
        elif group.source == NetworkSource.LATEST_EXPLOITER:
            assert self._latest_exploiter_policy, "set_latest_exploiter has not been called"
            yield Matchup(self._latest_exploiter, self._latest_exploiter_policy, episodes, assignments)
        else:
            env_counts = self._draw_snapshot_env_counts(group.source, len(assignments))
            first_env = 0
            for snapshot, env_count in zip(self._snapshots, env_counts, strict=True):
                if env_count:
                    # A snapshot selects actions as the agent does, since a softmax over Q-values is nearly uniform.
                    policy = snapshot.policy._replace(temperature=agent.temperature, epsilon=agent.epsilon)
                    yield Matchup(snapshot.opponent, policy, episodes, assignments[first_env : first_env + env_count])
                    first_env += env_count

    def _draw_snapshot_env_counts(self, source: NetworkSource, env_count: int) -> list[int]:
        if source == NetworkSource.PRIORITIZED_SNAPSHOTS:
            return draw_env_counts([snapshot.opponent.stats for snapshot in self._snapshots], env_count, self.rng)
        weights = np.arange(1, len(self._snapshots) + 1)
        drawn = self.rng.choice(len(weights), RECENT_SNAPSHOTS_PER_ROLLOUT, p=weights / weights.sum())
        return np.bincount(np.resize(drawn, env_count), minlength=len(weights)).tolist()
