"""The rollout collector: action selection, transitions, and the opponents' tactics."""

import numpy as np
import pytest
import torch
from torch import nn

from bridge.policies.spaces import ACTIONS, denormalize_feature
from bridge.training.neural.algorithm import build_mlp
from bridge.training.neural.pool_config import PoolConfig, SelfPlayGroup
from bridge.training.neural.targets import extract_transitions
from tests.conftest import require_installation
from tests.training.neural.helpers import create_collector, create_constant_network, create_single_action_network


def compute_action_frequencies(rollout):
    return np.bincount(rollout.actions.ravel(), minlength=len(ACTIONS)) / rollout.actions.size


def test_actions_follow_softmax():
    probabilities = np.array([0.6, 1e-30, 0.3, 0.1, 1e-30, 1e-30])
    rollout = create_collector(envs=256, rollout=100).collect(create_constant_network(np.log(probabilities)))
    assert compute_action_frequencies(rollout) == pytest.approx(probabilities, abs=0.01)


def test_actions_are_epsilon_greedy():
    network = create_constant_network([0, 0, 0, 0.01, 0, 0])
    rollout = create_collector(envs=256, rollout=100).collect(network, epsilon=0.3)
    assert compute_action_frequencies(rollout) == pytest.approx([0.05, 0.05, 0.05, 0.75, 0.05, 0.05], abs=0.01)


def test_log_probs_match_pytorch_for_relu_and_tanh_layers():
    torch.manual_seed(1)
    network = nn.Sequential(*build_mlp([17, 150, 70]), nn.Tanh(), nn.Linear(70, 6)).requires_grad_(False)
    rollout = create_collector(envs=200, rollout=5).collect(network)
    log_probs = network(torch.from_numpy(rollout.observations[:, :-1])).log_softmax(2)
    expected = log_probs.gather(2, torch.from_numpy(rollout.actions)[..., None])[..., 0].numpy()
    assert rollout.log_probs == pytest.approx(expected, abs=1e-4)


def test_truncated_transition_has_its_final_observation_and_reset_step_is_dropped():
    pool_config = PoolConfig([SelfPlayGroup(1)])
    collector = create_collector(pool_config=pool_config, rollout=3, max_frames=6, random_starts=1, strength=0)
    rollout = collector.collect(create_single_action_network("stay"))
    transitions = extract_transitions(rollout)
    assert rollout.done.tolist() == [[False, True, False]]
    assert transitions.terminated.tolist() == [False, False]
    assert torch.equal(transitions.next_observations[0], transitions.observations[1])
    speed_before = denormalize_feature(transitions.observations, "ball_vy")[1]
    speed_after = denormalize_feature(transitions.next_observations, "ball_vy")[1]
    assert (speed_before - speed_after).item() == pytest.approx(3 * 0.287, abs=1e-4)  # three frames of gravity


def test_rollout_of_only_resets_is_skipped():
    collector = create_collector(envs=16, rollout=1, max_frames=1)
    assert all(collector.collect(create_constant_network()).valid.all() for _ in range(3))


def test_blocking_opponent_jumps_toward_net_while_agent_has_ball():
    collector = create_collector(pool_config=PoolConfig([SelfPlayGroup(32, blocks=True)]), random_starts=0, strength=0)
    observations = collector.collect(create_constant_network()).observations
    during_agent_serve = observations[denormalize_feature(observations[:, 0], "serving") == 1, 8]
    assert denormalize_feature(during_agent_serve, "opponent_x").max() <= 500
    assert denormalize_feature(during_agent_serve, "opponent_y").min() > 350


def test_delayed_opponent_repeats_its_action_after_agent_touches_ball():
    def measure_direction_changes(reaction_delay):
        pool_config = PoolConfig([SelfPlayGroup(256, reaction_delays=[reaction_delay])])
        rollout = create_collector(pool_config=pool_config, rollout=60, strength=0).collect(create_constant_network())
        touches = denormalize_feature(rollout.observations.reshape(-1, 17), "touches").reshape(256, -1)
        speeds = denormalize_feature(rollout.observations.reshape(-1, 17), "opponent_vx").reshape(256, -1)
        rows, steps = np.nonzero((touches[:, 1:-3] > touches[:, :-4]) & rollout.valid[:, 1:-2] & rollout.valid[:, 2:-1])
        assert len(rows) > 30
        return np.mean(speeds[rows, steps + 2] * speeds[rows, steps + 3] < 0)

    assert measure_direction_changes(5) == 0 < measure_direction_changes(0)


@pytest.mark.parametrize("probability", [0, 1])
def test_frames_are_skipped_only_with_long_rally_handicap(probability):
    group = SelfPlayGroup(64, game=require_installation("1.1").binary, long_rally_probability=probability)
    collector = create_collector(pool_config=PoolConfig([group]), rollout=200, strength=13)
    rollout = collector.collect(create_constant_network([0, -100, 0, 0, -100, 0]))  # every action walks
    own_x = denormalize_feature(rollout.observations.reshape(-1, 17), "own_x").reshape(64, -1)
    is_free_to_walk = rollout.valid & ~rollout.done & (own_x[:, :-1] > 50) & (own_x[:, :-1] < 300)
    has_skipped = np.abs(np.diff(own_x))[is_free_to_walk] < 3 * 4.5 - 0.01
    assert has_skipped.any() == bool(probability)
