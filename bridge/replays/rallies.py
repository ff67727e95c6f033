"""Reconstructing the rallies of a recorded game from its keys."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bridge.core.engine import RulesSetup
from bridge.core.events import LEFT, RIGHT
from bridge.core.rallies import Rally
from bridge.sim.frame import advance_frame
from bridge.sim.game_state import create_game_states, get_last_point
from bridge.sim.jit import kernel
from bridge.sim.lua_rules import load_recorded_rules
from bridge.sim.physics import STATE_SIZE, ZERO, State, load_state, store_state


@dataclass(frozen=True)
class ReplayedRally:
    """The frames from one reset of the ball to the next, or to the end of the keys.

    Attributes:
        first_frame: The game's frame at which the rally starts.
        states: The state before each frame's keys, indexed [frame, field of State].
        rally: The result, or None if the keys end before the point.
        end_index: The index in `states` of the point, or the last index if there is no point.
        score: The left and the right player's points after the rally.
    """

    first_frame: int
    states: np.ndarray
    rally: Rally | None
    end_index: int
    score: tuple[int, int]

    @property
    def columns(self) -> State:
        """A State in which each field is an array over the frames."""
        return State(*self.states.T)

    def get_state(self, index: int) -> State:
        """Return the state `index` frames after the start of the rally."""
        return State(*self.states[index].tolist())


def replay_rallies(keys: np.ndarray, version: str, rules: RulesSetup | None = None) -> Iterator[ReplayedRally]:
    """Simulate a game of game version `version` from its key masks, indexed [frame, side], and yield each rally.

    Raises:
        BridgeError: `rules` do not load, or hang.
    """
    keys = np.array(keys, np.uint8)
    game_states, _ = create_game_states(1, version)
    game_state = game_states[0]
    lua_rules = load_recorded_rules(rules, version, game_states)
    states = np.empty((len(keys) + 1, STATE_SIZE), np.float32)
    previous_point_frame = 0
    while (first_frame := int(game_state["frame"])) < len(keys):
        state_count = _replay_rally(game_states, keys, states.reshape(-1))
        if lua_rules and game_state["have_rules_hung"]:
            lua_rules.raise_hung_error()
        last_state = State(*game_state["state"].tolist())
        score = (int(last_state.left_score), int(last_state.right_score))
        rally = None
        end_index = state_count - 1
        if game_state["point_frame"] > first_frame:
            point = get_last_point(game_state)
            rally = Rally.from_point(point, previous_point_frame)
            end_index = min(point.frame - first_frame, end_index)
            previous_point_frame = point.frame
        yield ReplayedRally(first_frame, states[:state_count].copy(), rally, end_index, score)


def replay_states(keys: np.ndarray, version: str, rules: RulesSetup | None = None) -> np.ndarray:
    """Return the state before each frame of `keys` and the state after the last, indexed [frame, field of State]."""
    # One more frame, since the state after a reset of the ball belongs to the next rally.
    rallies = replay_rallies(np.pad(keys, ((0, 1), (0, 0))), version, rules)
    return np.concatenate([replayed.states for replayed in rallies])[: len(keys) + 1]


@kernel
def _replay_rally(game_states: np.ndarray, keys: np.ndarray, states: np.ndarray) -> int:
    """Advance until the ball is reset or `keys` ends. Write the states to the flat `states`, and return their count."""
    game_state = game_states[0]
    state = load_state(game_state.state, 0, 1)
    state_count = 0
    while True:
        store_state(states, state_count * STATE_SIZE, 1, state)
        state_count += 1
        if game_state.frame == len(keys) or game_state.have_rules_hung:
            break
        was_dead = state.live == ZERO
        state = advance_frame(game_state, state, keys[game_state.frame, LEFT], keys[game_state.frame, RIGHT])
        # A slow ball can be reset in the frame of its point.
        if (was_dead or game_state.point_frame == game_state.frame) and state.live > ZERO:
            break
    store_state(game_state.state, 0, 1, state)
    return state_count
