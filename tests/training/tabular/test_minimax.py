from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from lupa.lua54 import LuaRuntime
from scipy.optimize import linprog

from bridge.training.tabular.table import QTable
from experiments.soccer import MINIMAX_Q, create_player, measure_win_shares
from tests.lua_agents import ScriptedGame, create_q_learning_agent

PAYOFF_MATRICES = arrays(
    float, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=st.integers(-9, 9).map(lambda number: number / 7)
)


@cache
def load_solver():
    return ScriptedGame(create_q_learning_agent("minimax").render_bot(QTable()), extra=b"\nsolve = solve_matrix_game")


@given(PAYOFF_MATRICES)
def test_matrix_game_solution_equals_linear_program(payoffs):
    action_count, move_count = payoffs.shape
    solver = load_solver()
    lua_payoffs = solver.sandbox.state.runtime.table_from(payoffs.ravel().tolist())
    value, lua_strategy = solver.env[b"solve"](lua_payoffs, action_count, move_count)
    strategy = np.array([lua_strategy[index + 1] for index in range(action_count)])
    expected = linprog(  # the variables are the strategy and the game's value
        c=[0] * action_count + [-1],
        A_ub=np.c_[-payoffs.T, np.ones(move_count)],
        b_ub=np.zeros(move_count),
        A_eq=[[1] * action_count + [0]],
        b_eq=[1],
        bounds=[(0, 1)] * action_count + [(None, None)],
    )
    assert value == pytest.approx(-expected.fun, abs=1e-7) == (strategy @ payoffs).min()
    assert strategy.sum() == pytest.approx(1)


def test_updates_go_to_joint_action_with_inferred_opponent_move():
    game = ScriptedGame(create_q_learning_agent("minimax", frame_skip=1, points_per_game=1).render_learner(QTable()))
    for opponent_x in range(600, 450, -5):
        game.play_frame("OnGame", oppx=opponent_x)
    game.play_frame("OnGame", oppx=440, getScore=1)
    game.play_frame("OnGame")  # the report follows one frame after the point
    (entries,) = (row.entries for row in game.decode_last_report().rows.values() if row.entries)
    approach_entries = [entry for joint_action, entry in entries.items() if joint_action % 3 == 1]
    assert sum(entry["updates"] for entry in approach_entries) == 29


def test_minimax_q_learns_uniform_strategy_in_cyclic_game():
    """Each of five actions beats the one before it. All other pairs tie."""
    lua = LuaRuntime()
    lua.execute("math.randomseed(1)")
    player = create_player(lua, MINIMAX_Q, 3000)
    for action, opponent_action in np.random.default_rng(0).integers(1, 6, (3000, 2)).tolist():
        reward = {1: 1, 4: -1}.get((action - opponent_action) % 5, 0)
        player.learn_transition(1, action, opponent_action, reward, 1)
    action_counts = np.bincount([player.select_action(1, False) for _ in range(5000)])[1:]
    assert action_counts / 5000 == pytest.approx([0.2] * 5, abs=0.04)


@pytest.mark.slow
def test_q_learning_in_soccer_beats_random_player_and_loses_to_challenger():
    share_against_random, _, share_against_challenger = measure_win_shares("QR", 1, 150_000)
    assert share_against_random > 0.9
    assert share_against_challenger < 0.1
