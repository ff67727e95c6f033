"""The search algorithms on games with known solutions, and the search players on volleyball."""

import shutil
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bridge
from bridge.core.errors import InputError
from bridge.players.resolver import find_player
from bridge.players.search import algorithms
from tests.helpers import ROOT

WINNING_LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


class TicTacToe:
    """A state is the board. An action is an index into the free cells."""

    def evaluate(self, board):
        return next((board[a] for a, b, c in WINNING_LINES if board[a] == board[b] == board[c] != 0), 0)

    def count_actions(self, board):
        return 0 if self.evaluate(board) else int((board == 0).sum()) * (-1 if board.sum() else 1)

    def apply_action(self, board, action, next_board):
        next_board[:] = board
        next_board[np.flatnonzero(board == 0)[action]] = -1 if board.sum() else 1


class Nim:
    """A player takes one to three objects, and wins by taking the last. Only leaving a multiple of four wins."""

    def evaluate(self, state):
        object_count, player = state
        return -player if object_count == 0 else 0

    def count_actions(self, state):
        object_count, player = state
        return int(min(object_count, 3) * player)

    def apply_action(self, state, action, next_state):
        object_count, player = state
        next_state[:] = object_count - action - 1, -player


class AlphaBetaResult(NamedTuple):
    action: int
    value: float
    node_count: int


@contextmanager
def disable_compilation():
    """Run the algorithms' source as Python, so that it accepts games written in Python."""
    with pytest.MonkeyPatch.context() as patch:
        for name, function in list(vars(algorithms).items()):
            if hasattr(function, "py_func"):
                patch.setattr(algorithms, name, function.py_func)
        yield


def create_search_arguments(game_class, root, capacity, record_type):
    states = np.tile(np.array(root, float), (capacity + 1, 1))
    records = np.zeros(capacity, record_type).view(np.recarray)
    return game_class.count_actions, game_class.apply_action, game_class.evaluate, game_class(), states, records


@disable_compilation()
def run_alpha_beta(game_class, root, max_depth=9, first_action=0, max_nodes=10**6, prune=True):
    arguments = create_search_arguments(game_class, root, max_depth, algorithms.STACK_FRAME)
    return AlphaBetaResult(*algorithms.search_alpha_beta(*arguments, first_action, max_nodes, prune))


@disable_compilation()
def run_mcts(game_class, root, max_simulations):
    arguments = create_search_arguments(game_class, root, max_simulations + 1, algorithms.SEARCH_NODE)
    return algorithms.search_mcts(*arguments, max_simulations, uct_c=1.0)


def compute_minimax_value(game, state):
    action_count = game.count_actions(state)
    if action_count == 0:
        return game.evaluate(state)
    children = np.zeros((abs(action_count), len(state)))
    for action, child in enumerate(children):
        game.apply_action(state, action, child)
    return (max if action_count > 0 else min)(compute_minimax_value(game, child) for child in children)


@given(st.permutations(range(9)), st.integers(0, 4))
def test_alpha_beta_returns_minimax_value_from_fewer_nodes(cells, first_action):
    board = np.zeros(9)
    board[cells[:4]] = 1, -1, 1, -1
    pruned = run_alpha_beta(TicTacToe, board, first_action=first_action)
    exhaustive = run_alpha_beta(TicTacToe, board, first_action=first_action, prune=False)
    assert pruned.value == exhaustive.value == compute_minimax_value(TicTacToe(), board)
    assert pruned.node_count < exhaustive.node_count


@pytest.mark.parametrize(
    ("game_class", "root", "optimal_actions"),
    [
        (TicTacToe, [1, 1, 0, -1, -1, 0, 0, 0, 0], {0}),  # an immediate win
        (TicTacToe, [1, 0, 0, 0, -1, 0, 0, 0, 1], {0, 2, 3, 5}),  # only an edge avoids the fork
        (Nim, [9, 1], {0}),
        (Nim, [7, -1], {2}),
    ],
)
def test_both_algorithms_find_optimal_action(game_class, root, optimal_actions):
    assert run_alpha_beta(game_class, root).action in optimal_actions
    assert run_mcts(game_class, root, max_simulations=1499) in optimal_actions


def test_alpha_beta_stops_at_max_nodes():
    result = run_alpha_beta(Nim, [20, 1], max_depth=20, max_nodes=100)
    assert result.action == algorithms.NO_ACTION
    assert result.node_count == 101


@pytest.mark.parametrize(
    "player",
    [pytest.param("mcts:nodes=300,leaf=champion", marks=pytest.mark.slow), "alphabeta:nodes=300", "mcts:ms=0.1"],
)
def test_search_player_beats_weak_bot_over_both_courts(player):
    result = bridge.match(player, "axji-0-2", engine="sim", games=2, points=5, strength=0, seed=1, jobs=1)
    assert result.left_points > result.right_points
    assert not result.unfinished


def test_fingerprinted_source_is_stable():
    expected = b'{"method":"mcts","nodes":60,"ms":null,"hold":3,"leaf":"heuristic","exploration":0.1}'
    assert find_player("mcts:nodes=60", {}).source == expected


def test_value_network_is_restored_from_stored_source_after_its_run_is_deleted():
    shutil.copytree(ROOT / "tests/format_2/ppo", "critic")
    original = find_player("mcts:leaf=critic", {})
    shutil.rmtree("critic")
    restored = find_player("mcts:leaf=critic", {}, original.source)
    assert restored.source == original.source
    np.testing.assert_equal(restored.value_network, original.value_network)
    with pytest.raises(InputError, match=r"leaf must be .*, not 'critic'"):
        find_player("mcts:leaf=critic", {})


def test_real_engine_rejects_search_player_and_suggests_imitation():
    with pytest.raises(InputError, match="train apprentice --teacher mcts"):
        bridge.match("mcts", "reduced")


def test_misspelled_option_is_rejected_with_suggestion():
    with pytest.raises(InputError, match="Did you mean 'nodes'"):
        bridge.match("mcts:node=5", "reduced", engine="sim")
