"""The players `alphabeta` and `mcts`."""

import json
import time
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from bridge.core.arrays import ARRAY_CHECKPOINT_FILE, read_arrays
from bridge.core.config import Config, PositiveInteger, PositiveReal, parse_inline_options, validate_config
from bridge.core.engine import KEY_JUMP, KEY_LEFT, KEY_RIGHT
from bridge.core.errors import InputError
from bridge.core.files import expand_path
from bridge.core.players import SearchPlayer
from bridge.core.runs import RunDirectory
from bridge.core.versions import get_release
from bridge.players.champion_files import CHAMPION_CRITIC_FILE
from bridge.players.names import CHAMPION_NAME, HEURISTIC_EVALUATOR_NAME
from bridge.players.search import game_tree
from bridge.players.search.algorithms import SEARCH_NODE, STACK_FRAME
from bridge.players.search.evaluators import SERVE_OFFSET_X, START_X
from bridge.policies.mlp import create_workspace, flatten_parameters
from bridge.policies.spaces import ACTION_KEYS, FEATURES
from bridge.sim.game_state import PLAYER_STATE
from bridge.sim.physics import MIDDLE, State

MIN_NODES = 50
MAX_NODES = 1_000_000
MAX_DEPTH = 24
INITIAL_NODES_PER_SECOND = 100_000  # assumed for a budget in `ms` until the first search is timed
IDLE_SERVE_FRAMES = 300  # after this many frames the serve is forced, since waiting may have the highest value
POSITION_TOLERANCE = 10  # pixels


class SearchConfig(Config):
    """The options of a search player. Its JSON is part of the player's fingerprint, so names and order are fixed.

    Attributes:
        method: The search algorithm.
        nodes: The number of states to search for each action.
        ms: If set, replaces `nodes` by a budget in milliseconds for each frame, on average.
        hold: The number of frames for which each action is held.
        leaf: The evaluator: "heuristic", or the value network of "champion" or of a ppo run directory.
        exploration: The constant of UCB1.
    """

    method: Literal["alphabeta", "mcts"]
    nodes: Annotated[PositiveInteger, Field(ge=MIN_NODES, le=MAX_NODES)] = 500
    ms: PositiveReal | None = None
    hold: Annotated[PositiveInteger, Field(le=30)] = 3
    leaf: str = HEURISTIC_EVALUATOR_NAME
    exploration: PositiveReal = 0.1


class ValueNetwork(NamedTuple):
    """A critic, as `flatten_parameters` returns it. Both arrays are empty for the heuristic evaluator."""

    weights: np.ndarray
    layer_sizes: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeSearchPlayer(SearchPlayer):
    """A player that selects its actions by alpha-beta or Monte Carlo tree search."""

    config: SearchConfig
    value_network: ValueNetwork

    def create_controller(self, version: str, side: int) -> _SearchController:
        return _SearchController(self, get_release(version), side)


def create_search_player(reference: str, stored_source: bytes | None = None) -> TreeSearchPlayer:
    """Create a search player.

    Its `source` is the config as JSON, followed by the value network's weights. For a network from a run directory, the
    layer sizes come first, as a JSON list, so that the player can be restored after that directory is deleted.

    Args:
        reference: The method and, after a colon, any options: `mcts:nodes=500,leaf=heuristic`.
        stored_source: The player's `source` as a run stored it.
    """
    method, _, options = reference.partition(":")
    config = validate_config(SearchConfig, parse_inline_options(options), {"method": method})
    config_json = config.model_dump_json().encode()
    if stored_source and stored_source.startswith(b"["):
        network = _parse_stored_network(stored_source, config_json)
        includes_sizes = True
    else:
        network = _load_value_network(config.leaf)
        includes_sizes = not stored_source and config.leaf not in (HEURISTIC_EVALUATOR_NAME, CHAMPION_NAME)
    sizes_json = json.dumps(network.layer_sizes.tolist()).encode() if includes_sizes else b""
    source = sizes_json + config_json + network.weights.tobytes()
    return TreeSearchPlayer(
        reference, source, origin=reference, decision_interval=config.hold, config=config, value_network=network
    )


def _parse_stored_network(source: bytes, config_json: bytes) -> ValueNetwork:
    sizes_end = source.index(b"]") + 1
    weights = np.frombuffer(source[sizes_end:].removeprefix(config_json), np.float32).copy()
    return ValueNetwork(weights, np.array(json.loads(source[:sizes_end])))


def _load_value_network(leaf: str) -> ValueNetwork:
    if leaf == HEURISTIC_EVALUATOR_NAME:
        return ValueNetwork(np.zeros(0, np.float32), np.zeros(0, np.int64))
    path = CHAMPION_CRITIC_FILE if leaf == CHAMPION_NAME else expand_path(leaf) / ARRAY_CHECKPOINT_FILE
    parameters = read_arrays(RunDirectory(path.parent), "value.", path.name) if path.is_file() else {}
    if not parameters:
        raise InputError(f"leaf must be champion, heuristic or a run directory of ppo, not {leaf!r}")
    return ValueNetwork(*flatten_parameters(list(parameters.values())))


class _SearchController:
    """The search memory of one player in one game."""

    def __init__(self, player: TreeSearchPlayer, release: int, side: int) -> None:
        self._config = player.config
        self._side = side
        self._game = game_tree.SearchGame(
            release=release,
            hold_frames=player.decision_interval,
            weights=player.value_network.weights,
            layer_sizes=player.value_network.layer_sizes,
            workspace=create_workspace(len(FEATURES), player.value_network.layer_sizes),
            player_states=np.zeros(1, PLAYER_STATE),
        )
        capacity = MAX_NODES if self._config.ms else self._config.nodes
        self._states = np.zeros((capacity, game_tree.SEARCH_STATE_SIZE), np.float32)
        self._nodes = np.zeros(capacity, SEARCH_NODE)
        self._stack = np.zeros(MAX_DEPTH, STACK_FRAME)
        self._action = game_tree.STAY_ACTION
        self._total_nodes = 0
        self._total_seconds = 0.0
        self._run_search(MIN_NODES)  # compiles the kernel, so that no timing includes that

    def __call__(self, physics_state: np.ndarray, frames_unserved: int) -> int:
        """Return the keys to hold, as seen from the left court."""
        game_tree.set_root(self._states, physics_state, self._side)
        root = State(*self._states[0, : len(physics_state)].tolist())
        if not root.live:
            return _get_walking_keys(START_X - root.left_x)
        if frames_unserved > IDLE_SERVE_FRAMES and root.ball_x < MIDDLE:
            return _get_walking_keys(root.ball_x - SERVE_OFFSET_X - root.left_x) | KEY_JUMP
        max_nodes = self._compute_node_budget()
        start_time = time.perf_counter()
        self._total_nodes += self._run_search(max_nodes)
        self._total_seconds += time.perf_counter() - start_time
        return ACTION_KEYS[self._action]

    def _compute_node_budget(self) -> int:
        if not self._config.ms:
            return self._config.nodes
        nodes_per_second = self._total_nodes / self._total_seconds if self._total_seconds else INITIAL_NODES_PER_SECOND
        seconds = self._config.ms * self._config.hold / 1000
        return min(max(int(nodes_per_second * seconds), MIN_NODES), MAX_NODES)

    def _run_search(self, max_nodes: int) -> int:
        """Update the selected action, and return the number of searched states."""
        if self._config.method == "mcts":
            max_simulations = max_nodes - 1  # the root is a node too
            self._action = game_tree.run_mcts(
                self._game, self._states, self._nodes, max_simulations, self._config.exploration
            )
            return max_nodes
        self._action, node_count = game_tree.run_iterative_deepening(
            self._game, self._states, self._stack, max_nodes, self._action
        )
        return node_count


def _get_walking_keys(offset_x: float) -> int:
    """Return the key that walks toward a target `offset_x` pixels to the right, or 0 if the target is reached."""
    if abs(offset_x) <= POSITION_TOLERANCE:
        return 0
    return KEY_RIGHT if offset_x > 0 else KEY_LEFT
