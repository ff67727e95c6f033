"""Alpha-beta and Monte Carlo tree search for any two-player zero-sum game.

A state is a row of the preallocated array `states`, and the root is row 0. Values lie in [-1, 1] and are those of the
maximizing player. A game is given as three functions, each of which takes the opaque `game` as its first argument:

    count_actions(game, state): the number of legal actions. It is 0 in a terminal state, and negated when the
        minimizing player is to move.
    apply_action(game, state, action, next_state): writes the successor into `next_state`.
    evaluate(game, state): the exact value of a terminal state, or else an estimate.

Compiled code cannot allocate, so the caller provides the stack and the nodes, and neither search recurses.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from bridge.sim.jit import inline

MAX_ACTIONS = 9
NO_ACTION = -1
NO_PARENT = -1
# The weight of the mean value in the final selection. Below 0.5, it only breaks ties between equal explore counts.
_TIE_BREAK_WEIGHT = 0.49

# The local variables of alpha-beta at one depth.
STACK_FRAME = np.dtype(
    [
        ("tried_count", np.int64),
        ("action_count", np.int64),  # signed, as count_actions returns it
        ("alpha", float),
        ("beta", float),
        ("best_value", float),
    ]
)
# A node of the Monte Carlo tree. Its state is the row of `states` with the same index.
SEARCH_NODE = np.dtype(
    [
        ("parent", np.int32),
        ("action_count", np.int32),  # signed, as count_actions returns it
        ("child_count", np.int32),
        ("explore_count", np.int32),
        ("total_reward", float),
        ("children", np.int32, MAX_ACTIONS),  # node indices, by action
    ],
    align=True,
)

type ActionCounter = Callable[[Any, np.ndarray], int]
type Transition = Callable[[Any, np.ndarray, int, np.ndarray], None]
type Evaluator = Callable[[Any, np.ndarray], float]


@inline
def search_alpha_beta(
    count_actions: ActionCounter,
    apply_action: Transition,
    evaluate: Evaluator,
    game: Any,
    states: np.ndarray,
    stack: np.ndarray,
    first_action: int,
    max_nodes: int,
    prune: bool,
) -> tuple[int, float, int]:
    """Run depth-limited minimax from states[0]. The module's docstring describes the first five arguments.

    Args:
        stack: STACK_FRAME records. Its length is the maximum depth.
        first_action: The action that each node tries first.
        max_nodes: The maximum number of states to visit.
        prune: Apply alpha-beta pruning. Without it, every state is visited.

    Returns:
        The best action, its value, and the number of visited states. The action is NO_ACTION if max_nodes was exceeded.
    """
    depth = 0
    node_count = 0
    best_action = NO_ACTION
    is_descending = True
    value = 0.0
    alpha, beta = -np.inf, np.inf
    while depth >= 0:
        if is_descending:
            node_count += 1
            if node_count > max_nodes:
                return NO_ACTION, 0.0, node_count
            action_count = count_actions(game, states[depth]) if depth < len(stack) else 0
            if action_count == 0:
                value = evaluate(game, states[depth])
                depth -= 1
                is_descending = False
                continue
            frame = stack[depth]
            frame.tried_count = 0
            frame.action_count = action_count
            frame.alpha, frame.beta = alpha, beta
            frame.best_value = -np.inf if action_count > 0 else np.inf
        else:  # `value` is the result of the action that was just tried
            frame = stack[depth]
            is_maximizing = frame.action_count > 0
            is_better = value > frame.best_value if is_maximizing else value < frame.best_value
            if is_better:
                frame.best_value = value
                if depth == 0:
                    best_action = (first_action + frame.tried_count) % abs(frame.action_count)
            if is_maximizing:
                frame.alpha = max(frame.alpha, value)
            else:
                frame.beta = min(frame.beta, value)
            frame.tried_count += 1
            if frame.tried_count == abs(frame.action_count) or (prune and frame.alpha >= frame.beta):
                value = frame.best_value
                depth -= 1
                continue
        action = (first_action + frame.tried_count) % abs(frame.action_count)
        apply_action(game, states[depth], action, states[depth + 1])
        alpha, beta = frame.alpha, frame.beta
        depth += 1
        is_descending = True
    return best_action, value, node_count


@inline
def search_mcts(
    count_actions: ActionCounter,
    apply_action: Transition,
    evaluate: Evaluator,
    game: Any,
    states: np.ndarray,
    nodes: np.ndarray,
    max_simulations: int,
    uct_c: float,
) -> int:
    """Run Monte Carlo tree search from states[0]. The module's docstring describes the first five arguments.

    Args:
        nodes: At least max_simulations + 1 SEARCH_NODE records. `states` needs as many rows.
        max_simulations: The number of simulations. Each adds at most one node.
        uct_c: The exploration constant of UCB1.

    Returns:
        The root's most explored action.
    """
    _initialize_node(nodes[0], NO_PARENT, count_actions(game, states[0]))
    node_count = 1
    for _ in range(max_simulations):
        index = 0
        while nodes[index].action_count != 0 and nodes[index].child_count == abs(nodes[index].action_count):
            index = _select_child(nodes, index, uct_c)  # selection
        if nodes[index].action_count != 0:  # expansion
            parent = nodes[index]
            apply_action(game, states[index], parent.child_count, states[node_count])
            _initialize_node(nodes[node_count], index, count_actions(game, states[node_count]))
            parent.children[parent.child_count] = node_count
            parent.child_count += 1
            index = node_count
            node_count += 1
        value = evaluate(game, states[index])  # instead of a rollout
        while index != NO_PARENT:  # backpropagation
            nodes[index].explore_count += 1
            nodes[index].total_reward += value
            index = nodes[index].parent
    return _select_root_action(nodes)


@inline
def _initialize_node(node: Any, parent: int, action_count: int) -> None:
    node.parent = parent
    node.action_count = action_count
    node.child_count = 0
    node.explore_count = 0
    node.total_reward = 0.0


@inline
def _select_child(nodes: np.ndarray, index: int, uct_c: float) -> int:
    """Return the index of the child with the highest UCB1 value: mean + uct_c * sqrt(2 ln N / n)."""
    parent = nodes[index]
    log_term = 2 * np.log(parent.explore_count)
    best_index = 0
    best_value = -np.inf
    for action in range(parent.child_count):
        child = nodes[parent.children[action]]
        mean = np.sign(parent.action_count) * child.total_reward / child.explore_count
        uct_value = mean + uct_c * np.sqrt(log_term / child.explore_count)
        if uct_value > best_value:
            best_index = parent.children[action]
            best_value = uct_value
    return best_index


@inline
def _select_root_action(nodes: np.ndarray) -> int:
    root = nodes[0]
    best_action = 0
    best_score = -np.inf
    for action in range(root.child_count):
        child = nodes[root.children[action]]
        tie_break = _TIE_BREAK_WEIGHT * np.sign(root.action_count) * child.total_reward / child.explore_count
        score = child.explore_count + tie_break
        if score > best_score:
            best_action = action
            best_score = score
    return best_action
