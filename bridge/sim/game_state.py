"""The records that compiled code keeps for a game in progress and for each of its two players."""

from typing import Any

import numpy as np

from bridge.core.engine import KEY_JUMP, KEY_LEFT, KEY_RIGHT
from bridge.core.events import LEFT, PointEvent, RallyEndState
from bridge.core.versions import get_api_version, get_release
from bridge.sim.intrinsics import create_record_reader
from bridge.sim.jit import inline
from bridge.sim.perception import BALL_HISTORY_FIELD, PERCEPTION_STATE_FIELDS, Perception
from bridge.sim.physics import INITIAL_STATE, STATE_SIZE, State
from bridge.sim.randomness import RAND_FIELDS
from bridge.sim.rules_values import RULES_VALUE_COUNT

_MAX_FFI_VALUES = 6

GAME_STATE = np.dtype(
    [
        ("state", np.float32, STATE_SIZE),  # the fields of State
        ("keys", np.int64, 2),  # each side's key mask in the previous frame
        ("release", np.int64),
        ("is_v1_1", np.bool_),
        ("frame", np.int64),  # frames played
        ("rally_hash", np.int64),  # of all keys since the last point
        ("frames_unserved", np.int64),  # frames for which the ball has waited for the serve
        ("has_crossed_net", np.bool_),  # whether the ball has done so since the serve
        ("rules_address", np.intp),  # of the PLAYER_STATE record of a rules script, or 0 for the default rules
        # The end of the last rally: its frame, and the fields of its RallyEndState.
        ("point_frame", np.int64),
        ("point_loser", np.int64),
        ("point_by_touch", np.int64),
        ("point_server", np.int64),
        ("point_crossed", np.int64),
        ("point_grounded", np.int64),
        ("point_ball_x", np.int64),
        ("point_touches", np.int64),
        *RAND_FIELDS,
        # Only with a rules script.
        ("has_winner", np.bool_),  # whether the rules ended the game in the last frame
        ("have_rules_hung", np.bool_),  # whether the script was stopped by its timeout or by a Python exception
        ("replays_keys", np.bool_),  # whether the keys are recorded ones, which the rules have changed already
        ("rules_values", np.float32, RULES_VALUE_COUNT),
    ],
    align=True,
)
PLAYER_STATE = np.dtype(
    [
        # The fields that every frame uses come first, so that they share few cache lines.
        # Key masks are in the player's own directions, as if it stood on the left.
        ("is_polled", np.bool_),  # False if the handicap skips the player in the coming frame
        ("is_lua", np.bool_),  # whether it presses lua_keys rather than held_keys
        ("lua_keys", np.int64),
        ("held_keys", np.int64),
        ("lua_thread", np.intp),  # the address of a Lua bot's lua_State, or 0
        *PERCEPTION_STATE_FIELDS,
        BALL_HISTORY_FIELD,
        # Only for a Lua bot.
        ("side", np.int64),
        ("game_state_address", np.intp),
        ("lua_build", np.int64),  # the index of that state's build in LUPA_MODULES
        ("perception", np.float32, len(Perception._fields)),  # what the bot API returns during the current call
        ("call_count", np.int64),  # frames in which the bot was called
        ("has_on_bounce", np.bool_),  # whether it defines OnBounce
        ("bounce_vx", np.float32),  # the perceived ball_vx at the last call of OnBounce
        ("moveto_target", np.float32),  # the argument of its last moveto, in a traced game
        # Only on LuaJIT.
        ("tick_count", np.int32),  # loop iterations and function calls in this call since the last timeout check
        ("ffi_values", np.float64, _MAX_FFI_VALUES),  # the arguments of an API function, and then its results
    ],
    align=True,
)
get_player_state = create_record_reader(PLAYER_STATE)


def create_game_states(count: int, version: str) -> tuple[np.ndarray, np.ndarray]:
    """Create the records of `count` games of game version `version`, each at the start of a match.

    Returns:
        The GAME_STATE records, indexed [game], and the PLAYER_STATE records, indexed [game, side].
    """
    game_states = np.zeros(count, GAME_STATE)
    game_states["state"] = INITIAL_STATE
    game_states["release"] = get_release(version)
    game_states["is_v1_1"] = get_api_version(version).is_v1_1
    player_states = np.zeros((count, 2), PLAYER_STATE)
    player_states["is_polled"] = True
    return game_states, player_states


def get_last_point(game_state: Any) -> PointEvent:
    """Return the most recent point of a GAME_STATE record."""
    state = State(*game_state["state"].tolist())
    frame = int(game_state["point_frame"])
    rally_hash = int(game_state["rally_hash"])
    end_state = RallyEndState(
        server=int(game_state["point_server"]),
        crossed=int(game_state["point_crossed"]),
        grounded=int(game_state["point_grounded"]),
        ball_x=int(game_state["point_ball_x"]),
        touches=int(game_state["point_touches"]),
        loser=int(game_state["point_loser"]),
        by_touch=int(game_state["point_by_touch"]),
    )
    return PointEvent(frame, int(state.left_score), int(state.right_score), rally_hash, end_state)


@inline
def mirror_keys_for_side(keys: int, side: int) -> int:
    """Convert a key mask from the directions of the player on `side` to court directions, or back.

    Every player perceives itself on the left, so left and right are swapped for the right player.
    """
    swapped_keys = keys & KEY_JUMP | (keys & KEY_LEFT) << 1 | (keys & KEY_RIGHT) >> 1
    return keys if side == LEFT else swapped_keys
