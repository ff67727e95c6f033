"""Volleyball as a game tree, with the searching player on the left.

Both players act simultaneously. In the tree the searching player commits first and the opponent responds knowing that
action, which can only underestimate a state's value.
"""

from typing import Any, NamedTuple

import numpy as np

from bridge.core.events import RIGHT
from bridge.core.versions import RELEASE_1_0
from bridge.players.search.algorithms import NO_ACTION, search_alpha_beta, search_mcts
from bridge.players.search.evaluators import evaluate_heuristic, evaluate_value_network
from bridge.policies.spaces import ACTION_KEYS
from bridge.sim.default_rules import step_with_details
from bridge.sim.game_state import mirror_keys_for_side
from bridge.sim.jit import inline, kernel
from bridge.sim.physics import STATE_SIZE, ZERO, State, get_walking_speed, load_state, mirror_state, store_state

# A search state is a float32 row: the fields of State, and then these columns.
_COMMITTED_ACTION = STATE_SIZE  # the left player's action while the opponent is to respond, or else NO_ACTION
_LEFT_KEYS = STATE_SIZE + 1  # the keys that led to this state
_RIGHT_KEYS = STATE_SIZE + 2
SEARCH_STATE_SIZE = STATE_SIZE + 3
_LEFT_SCORE = State._fields.index("left_score")
_RIGHT_SCORE = State._fields.index("right_score")

STAY_ACTION = ACTION_KEYS.index(0)
_MIN_CONTESTED_BALL_X = 330  # while the ball is left of this, the opponent is assumed to stand still
_PLIES_PER_STEP = 2  # one action of each player
_LOSS_VALUE = -1


class SearchGame(NamedTuple):
    """The constant data and the scratch memory of a search.

    Attributes:
        release: The release of the game whose physics is simulated.
        hold_frames: The number of frames for which each action is held.
        weights: Of the value network, from `flatten_parameters`.
        layer_sizes: Of the value network. Empty for the heuristic evaluator.
        workspace: For the value network's activations.
        player_states: One scratch PLAYER_STATE record, for the value network's observations.
    """

    release: int
    hold_frames: int
    weights: np.ndarray
    layer_sizes: np.ndarray
    workspace: np.ndarray
    player_states: np.ndarray


@inline
def _is_terminal(state: State) -> bool:
    """The scores are 0 at the root, so a search ends with the rally."""
    return state.left_score + state.right_score > ZERO


@inline
def _count_actions(game: Any, row: np.ndarray) -> int:
    if _is_terminal(load_state(row, 0, 1)):
        return 0
    return len(ACTION_KEYS) if row[_COMMITTED_ACTION] == NO_ACTION else -len(ACTION_KEYS)


@inline
def _apply_action(game: Any, row: np.ndarray, action: int, next_row: np.ndarray) -> None:
    state = load_state(row, 0, 1)
    left_action = int(row[_COMMITTED_ACTION])
    right_action = action
    if left_action == NO_ACTION:
        if state.ball_x > _MIN_CONTESTED_BALL_X and state.running > ZERO:
            for column in range(SEARCH_STATE_SIZE):
                next_row[column] = row[column]
            next_row[_COMMITTED_ACTION] = action
            return
        left_action = action
        right_action = STAY_ACTION
    left_keys = ACTION_KEYS[left_action]
    right_keys = mirror_keys_for_side(ACTION_KEYS[right_action], RIGHT)
    for _ in range(game.hold_frames):
        state = step_with_details(state, left_keys, right_keys, game.release).state
    store_state(next_row, 0, 1, state)
    next_row[_COMMITTED_ACTION] = NO_ACTION
    next_row[_LEFT_KEYS] = left_keys
    next_row[_RIGHT_KEYS] = right_keys


@inline
def _evaluate_state(game: Any, row: np.ndarray) -> float:
    state = load_state(row, 0, 1)
    if _is_terminal(state):
        return state.left_score - state.right_score
    if len(game.layer_sizes) == 0:
        return evaluate_heuristic(state, game.release != RELEASE_1_0)
    # Averaging over both players' views partly cancels the network's errors.
    left_vx = get_walking_speed(int(row[_LEFT_KEYS]))
    right_vx = get_walking_speed(int(row[_RIGHT_KEYS]))
    player_state = game.player_states[0]
    left_value = evaluate_value_network(state, right_vx, player_state, game.weights, game.layer_sizes, game.workspace)
    right_value = evaluate_value_network(
        mirror_state(state), -left_vx, player_state, game.weights, game.layer_sizes, game.workspace
    )
    return (left_value - right_value) / 2


@kernel
def set_root(states: np.ndarray, physics_state: np.ndarray, side: int) -> None:
    """Write `physics_state` into states[0], with scores of 0, and mirrored so that the player on `side` is left."""
    state = load_state(physics_state, 0, 1)
    store_state(states[0], 0, 1, mirror_state(state) if side == RIGHT else state)
    states[0, _LEFT_SCORE] = 0
    states[0, _RIGHT_SCORE] = 0
    states[0, _COMMITTED_ACTION] = NO_ACTION


@kernel
def run_iterative_deepening(
    game: Any, states: np.ndarray, stack: np.ndarray, max_nodes: int, previous_action: int
) -> tuple[int, int]:
    """Run alpha-beta at increasing depths until `max_nodes` states are visited in total, or `stack` is full.

    Returns:
        The best action of the deepest completed search (`previous_action` if there is none), and the visited count.
    """
    best_action = previous_action
    total_node_count = 0
    for depth in range(_PLIES_PER_STEP, len(stack) + 1, _PLIES_PER_STEP):
        remaining_nodes = max_nodes - total_node_count
        action, value, node_count = search_alpha_beta(
            _count_actions,
            _apply_action,
            _evaluate_state,
            game,
            states,
            stack[:depth],
            best_action,
            remaining_nodes,
            True,
        )
        total_node_count += node_count
        # If every action loses against a perfect opponent, the shallower search is the better guide.
        if action == NO_ACTION or value <= _LOSS_VALUE:
            break
        best_action = action
    return best_action, total_node_count


@kernel
def run_mcts(game: Any, states: np.ndarray, nodes: np.ndarray, max_simulations: int, uct_c: float) -> int:
    """Return the action that `search_mcts` selects for the left player in states[0]."""
    return search_mcts(_count_actions, _apply_action, _evaluate_state, game, states, nodes, max_simulations, uct_c)
