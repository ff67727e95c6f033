"""Start-state replay: which states are stored, and that episodes begin at them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.policies.spaces import ACTIONS, denormalize_feature
from bridge.sim.physics import STATE_SIZE, State
from bridge.training.neural import env_group
from bridge.training.neural.pool_config import FixedBot, FixedBotGroup, PoolConfig, SelfPlayGroup
from bridge.training.neural.rollout_kernel import Rollout
from bridge.training.neural.start_states import (
    MAX_BALL_SPEED,
    MAX_LEAD_STEPS,
    StartStateBuffer,
    randomize_ball_velocities,
    sample_start_states,
)
from tests.helpers import CHASER, create_bot
from tests.training.neural.helpers import create_collector, create_constant_network, create_single_action_network


@given(priority_step=st.integers(0, 127), reset_step=st.integers(0, 127))
def test_start_state_shortly_precedes_large_advantage_in_same_episode(priority_step, reset_step):
    rollout = Rollout.allocate(8, 128, records_states=True)
    rollout.states[:] = np.arange(128)[:, None]
    rollout.from_start_state[:] = False
    rollout.valid[:] = True
    rollout.valid[5, reset_step] = reset_step == priority_step
    advantages = np.zeros((8, 128), np.float32)
    advantages[5, priority_step] = -1
    states, rows = sample_start_states(rollout, advantages, np.random.default_rng(1))
    earliest_step = max(priority_step - MAX_LEAD_STEPS, reset_step + 1 if reset_step < priority_step else 0)
    assert set(rows) == {5}
    assert earliest_step <= states.min() <= states.max() <= priority_step


def test_half_of_start_states_come_from_full_rallies_despite_small_advantages():
    rollout = Rollout.allocate(2, 50_000, records_states=True)
    rollout.valid[:] = True
    rollout.from_start_state[:] = [[True], [False]]
    advantages = np.float32([[1], [0.01]]).repeat(50_000, axis=1)
    _, rows = sample_start_states(rollout, advantages, np.random.default_rng(1))
    assert rows.mean() == pytest.approx(0.5, abs=0.1)


def test_full_buffer_accepts_new_states_and_retains_some_old_ones():
    buffer = StartStateBuffer(100, np.random.default_rng(1))
    for generation in (1, 2, 3):
        buffer.add(np.full((70, STATE_SIZE), generation))
    assert len(buffer.states) == 100
    assert set(buffer.states[:, 0]) == {1, 2, 3}


def test_randomized_copy_differs_only_in_ball_velocity():
    state = State(ball_x=100, ball_y=50, ball_vx=1, left_x=30, left_touches=2, running=1)
    states = np.tile(np.float32(state), (400, 1))
    copies = [State(*row) for row in randomize_ball_velocities(states, np.random.default_rng(1))]
    assert {copy._replace(ball_vx=1, ball_vy=0) for copy in copies} == {state} == {State(*row) for row in states}
    assert len({(copy.ball_vx > 0, copy.ball_vy > 0) for copy in copies}) == 4
    assert 13 < max(np.hypot(copy.ball_vx, copy.ball_vy) for copy in copies) <= MAX_BALL_SPEED


def collect_from_start_state(group, start_state):
    """Return 20 steps of a uniform policy, in which every episode but the first begins at `start_state`."""
    collector = create_collector(pool_config=PoolConfig([group], start_state_share=1), rollout=20, strength=0)
    collector.pool.opponents[-1].start_states.add(np.float32([start_state]))
    return collector.collect(create_constant_network())


def test_duelling_opponent_goes_to_net_and_jumps_when_agent_does(monkeypatch):
    monkeypatch.setattr(env_group, "START_STATE_EPISODE_FRAMES", 3)
    high_ball = State(ball_x=350, ball_y=0, left_x=330, left_y=455.5, right_x=500, right_y=455.5, running=1, live=1)
    rollout = collect_from_start_state(SelfPlayGroup(128, duels=True), high_ball)
    rows, steps = np.nonzero(rollout.valid & rollout.from_start_state & (rollout.states[..., 0] == 350))
    next_observations = rollout.observations[rows, steps + 1]
    agent_jumps = rollout.actions[rows, steps] >= ACTIONS.index("jump left")
    assert len(rows) > 100
    assert denormalize_feature(next_observations, "opponent_x") == pytest.approx(500 - 3 * 4.5)
    assert np.array_equal(denormalize_feature(next_observations, "opponent_y") > 160, agent_jumps)


@pytest.mark.parametrize(
    ("group", "expected_ball_xs"),
    [(FixedBotGroup(16, [FixedBot("chaser", create_bot(CHASER), [0])]), {100}), (SelfPlayGroup(16), {100, 700})],
)
def test_episode_begins_at_start_state_and_swaps_sides_only_against_networks(group, expected_ball_xs, monkeypatch):
    monkeypatch.setattr(env_group, "START_STATE_EPISODE_FRAMES", 6)
    rollout = collect_from_start_state(group, State(ball_x=100, ball_y=50, running=1))
    follows_reset = ~rollout.valid[:, :-1]
    assert set(denormalize_feature(rollout.observations[:, 1:-1][follows_reset], "ball_x")) == expected_ball_xs
    assert set(rollout.states[:, 1:][follows_reset][:, 0]) == expected_ball_xs


def test_not_serving_loses_point_in_short_episode_of_league():
    collector = create_collector("champion", opponent=[], envs=16, drill_share=1, random_starts=0, rollout=90)
    rollout = collector.collect(create_single_action_network("left"))
    rows = np.flatnonzero(denormalize_feature(rollout.observations[:, 0], "serving") == 1)
    last_step = env_group.START_STATE_EPISODE_FRAMES // 3 - 1
    assert len(rows) > 0
    assert rollout.terminated[rows, last_step].all()
    assert set(rollout.rewards[rows, last_step]) == {-1}
