"""What a player perceives of the state, through the handicap that the game calls strength.

Game 1.0 delays the ball by up to `strength` frames. Game 1.1.x skips the player for some frames after the opponent's
touch, and adds errors to the ball and to the player's own x.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32 as f32

from bridge.core.events import LEFT, RIGHT
from bridge.sim.intrinsics import scatter
from bridge.sim.jit import inline
from bridge.sim.physics import (
    BALL_RADIUS,
    HEIGHT,
    MIDDLE,
    NOBODY,
    ONE,
    RIGHT_SIDE,
    WIDTH,
    ZERO,
    Ball,
    Blob,
    Float,
    State,
    get_walking_speed,
    mirror_state,
)
from bridge.sim.randomness import draw_minstd_fraction, draw_minstd_integer, next_random

FRAMES_PER_SECOND = 75
OWN_Y, OPPONENT_X, OPPONENT_Y = range(3)  # indices of previous_positions and blob_speeds

_MAX_STRENGTH = 25
_HISTORY_LENGTH = 32  # a power of two above _MAX_STRENGTH
_HISTORY_MASK = _HISTORY_LENGTH - 1
_BALL_SIZE = 4
_X, _Y, _VX, _VY = range(_BALL_SIZE)  # indices of a stored Ball

# The handicap of game 1.1.x.
_SEVERE_STRENGTH = 15  # above it, every touch of the opponent causes skipped frames, and the own x can be wrong
_MAX_SKIP_DURATION = 75
_POSITION_ERROR_PERCENT = 8  # the probability of a wrong own x, for each unit of strength above _SEVERE_STRENGTH
_BALL_ERROR_STRENGTH = 5  # above it, the ball error is nonzero even in a short rally
_BALL_ERROR_FRAMES = f32(5)  # the initial position error is the velocity error times this
_BASE_ERROR_DURATION, _MAX_EXTRA_ERROR_DURATION = 25, 75
_GRACE_SECONDS = 300  # of a rally before the handicap grows, at strength 0
_GRACE_REDUCTION = f32(58)  # seconds, times the square root of the strength

PERCEPTION_STATE_FIELDS = [
    ("strength", np.int64),
    ("previous_ball_vx", np.float32),  # the true value; a change means a bounce
    # The history from which bridge.policies.observation derives features.
    ("previous_positions", np.float32, 3),  # when the player was last polled
    ("blob_speeds", np.float32, 3),  # the last change of previous_positions
    ("previous_perceived_vy", np.float32),  # of the ball
    ("ball_lags", np.float32),
    # Game 1.0.
    ("delay", np.int64),  # frames
    ("history_index", np.int64),  # of the newest ball
    # Game 1.1.x. The timers count down by 1 in each frame, or by 2 while the ball is on the player's side.
    ("minstd_state", np.int64),
    ("skip_timer", np.int64),
    ("error_timer", np.int64),
    ("rally_frames", np.int64),
    ("rally_frame_offset", np.int64),  # added to rally_frames, so that an episode can start as a long rally
    ("previous_own_touches", np.float32),
    ("previous_other_touches", np.float32),
    ("ball_error", np.float32, _BALL_SIZE),
    ("own_x_error", np.float32),
]
BALL_HISTORY_FIELD = ("ball_history", np.float32, (_HISTORY_LENGTH, _BALL_SIZE))  # the ring buffer of game 1.0


class Perception(NamedTuple):
    """The state as one player perceives it: with that player on the left, and y pointing up.

    `own_*` is the player and `other_*` its opponent. Fields that `State` also has mean the same.
    """

    ball_x: Float
    ball_y: Float
    ball_vx: Float
    ball_vy: Float
    own_x: Float
    own_y: Float
    opponent_x: Float
    opponent_y: Float
    own_touches: Float
    own_score: Float
    opponent_score: Float
    running: Float
    live: Float
    server: Float  # 0 for this player, 1 for the opponent, -1 before the first point
    court_ball_x: Float  # in the coordinates of State, for the estimators of game 1.0
    court_ball_y: Float
    own_vx: Float
    own_vy: Float
    opponent_vx: Float
    opponent_vy: Float
    opponent_touches: Float


def set_handicap(player_states: np.ndarray, strength: int | np.ndarray) -> None:
    """Initialize the handicap of PLAYER_STATE records as the game does at its launch."""
    player_states["strength"] = strength
    player_states["delay"] = strength
    player_states["minstd_state"] = 1


@inline
def reset_perception(player_state: Any, state: State, side: int, strength: int, rally_frame_offset: int) -> None:
    """Initialize a player's perception for a start in `state`, as if the ball had always been where it is.

    Args:
        player_state: The PLAYER_STATE record of the player on `side`.
        state: The first state.
        side: LEFT or RIGHT.
        strength: The player's handicap.
        rally_frame_offset: Frames that the handicap of game 1.1.x adds to the length of the rally.
    """
    player_state.strength = strength
    player_state.delay = strength
    ball = (state.ball_x, state.ball_y, state.ball_vx, state.ball_vy)
    for age in range(strength + 1):
        scatter(player_state.ball_history, ((player_state.history_index - age) & _HISTORY_MASK) * _BALL_SIZE, 1, ball)

    player_state.rally_frames = 0
    player_state.rally_frame_offset = rally_frame_offset
    player_state.skip_timer = 0
    player_state.error_timer = 0
    player_state.own_x_error = ZERO

    player_state.ball_lags = ZERO
    player_state.previous_perceived_vy = np.inf
    own_view = mirror_state(state) if side == RIGHT else state
    player_state.previous_positions[OWN_Y] = HEIGHT - own_view.left_y + own_view.left_vy
    player_state.previous_positions[OPPONENT_X] = own_view.right_x
    player_state.previous_positions[OPPONENT_Y] = HEIGHT - own_view.right_y + own_view.right_vy


@inline
def perceive_state(player_state: Any, game_state: Any, state: State, side: int) -> tuple[bool, Perception]:
    """Apply the handicap of the player on `side` to `state`, and advance that handicap by one frame.

    Returns:
        Whether the player is polled for its keys in this frame, and its perception.
    """
    own = Blob(state.left_x, state.left_y, state.left_vy)
    other = Blob(state.right_x, state.right_y, state.right_vy)
    own_touches, opponent_touches = state.left_touches, state.right_touches
    own_score, opponent_score = state.left_score, state.right_score
    own_vx, opponent_vx = get_walking_speed(game_state.keys[side]), get_walking_speed(game_state.keys[1 - side])
    server = state.server
    ball = (state.ball_x, state.ball_y, state.ball_vx, state.ball_vy)
    if not game_state.is_v1_1:
        ball = _delay_ball(player_state, game_state, ball)
    x, y, vx, vy = ball
    court_x, court_y = x, y

    if side == RIGHT:
        x, vx = WIDTH - x, -vx
        own, other = Blob(WIDTH - other.x, other.y, other.vy), Blob(WIDTH - own.x, own.y, own.vy)
        own_vx, opponent_vx = -own_vx, -opponent_vx
        own_touches, opponent_touches = opponent_touches, own_touches
        own_score, opponent_score = opponent_score, own_score
        server = server if server == NOBODY else ONE - server

    own_x = own.x
    is_polled = True
    if game_state.is_v1_1:
        elapsed = 2 if x < MIDDLE else 1
        player_state.skip_timer -= elapsed
        player_state.error_timer -= elapsed
        is_polled = player_state.skip_timer <= 0 or player_state.strength == 0
        if is_polled:
            x, y, vx, vy = _add_ball_error(player_state, (x, y, vx, vy))
            own_x += player_state.own_x_error
            _update_handicap(player_state, state, side, own_touches, opponent_touches)

    perception = Perception(
        ball_x=x,
        ball_y=HEIGHT - y,
        ball_vx=vx,
        ball_vy=-vy,
        own_x=own_x,
        own_y=HEIGHT - own.y,
        opponent_x=other.x,
        opponent_y=HEIGHT - other.y,
        own_touches=own_touches,
        own_score=own_score,
        opponent_score=opponent_score,
        running=state.running,
        live=state.live,
        server=server,
        court_ball_x=court_x,
        court_ball_y=court_y,
        own_vx=own_vx,
        own_vy=-own.vy,
        opponent_vx=opponent_vx,
        opponent_vy=-other.vy,
        opponent_touches=opponent_touches,
    )
    return is_polled, perception


@inline
def is_serving(state: State, side: int) -> bool:
    """Return whether the ball is waiting for the serve of the player on `side`."""
    return state.running == ZERO and (state.server == RIGHT_SIDE) == (side == RIGHT)


@inline
def _delay_ball(player_state: Any, game_state: Any, ball: Ball) -> Ball:
    """Game 1.0: append `ball` to the history, update the delay, and return the ball of that many frames ago."""
    # The delay is a random walk: of 8 outcomes, 2 shorten it and 2 lengthen it. A bounce lengthens it further.
    outcome = next_random(game_state) & 7
    delay = player_state.delay + (2 <= outcome <= 3) - (outcome <= 1)
    if ball[_VX] != player_state.previous_ball_vx:
        player_state.previous_ball_vx = ball[_VX]
        delay += next_random(game_state) % (player_state.strength + 1)
    player_state.delay = min(max(delay, 0), player_state.strength)

    if player_state.strength == 0:  # the history would only fill the processor's cache
        return ball
    history = player_state.ball_history
    player_state.history_index = (player_state.history_index + 1) & _HISTORY_MASK
    scatter(history, player_state.history_index * _BALL_SIZE, 1, ball)
    index = (player_state.history_index - player_state.delay) & _HISTORY_MASK
    return history[index, _X], history[index, _Y], history[index, _VX], history[index, _VY]


@inline
def _add_ball_error(player_state: Any, ball: Ball) -> Ball:
    """Game 1.1.x: advance the position error by the velocity error, and return `ball` plus both."""
    x, y, vx, vy = ball
    error = player_state.ball_error
    if player_state.error_timer > 0:
        error[_X] += error[_VX]
        error[_Y] += error[_VY]
    else:
        error[_X] = error[_Y] = error[_VX] = error[_VY] = ZERO
    return x + error[_X], y + error[_Y], vx + error[_VX], vy + error[_VY]


@inline
def _compute_long_rally_handicap(player_state: Any) -> int:
    """Game 1.1.x: return the extra handicap of a long rally. At a higher strength it starts sooner and grows faster."""
    grace_seconds = _GRACE_SECONDS - int(f32(np.sqrt(player_state.strength)) * _GRACE_REDUCTION)
    rally_seconds = (player_state.rally_frame_offset + player_state.rally_frames) // FRAMES_PER_SECOND
    return max(0, rally_seconds - grace_seconds) * player_state.strength // _MAX_STRENGTH


@inline
def _update_handicap(player_state: Any, state: State, side: int, own_touches: Float, opponent_touches: Float) -> None:
    """Game 1.1.x: draw new skips and errors after the touches and bounces since the player was last polled."""
    strength = player_state.strength
    if state.running > ZERO:
        player_state.rally_frames += 1
    elif strength < _SEVERE_STRENGTH or not is_serving(state, side):
        player_state.rally_frames = 0
        player_state.skip_timer = 0

    if opponent_touches != player_state.previous_other_touches and opponent_touches > ZERO:
        min_duration = max(0, 2 * (strength - _SEVERE_STRENGTH))
        max_duration = min(_MAX_SKIP_DURATION, min_duration + 2 * _compute_long_rally_handicap(player_state))
        duration = draw_minstd_integer(player_state, min_duration, max_duration)
        player_state.skip_timer = max(duration, player_state.skip_timer) if duration else 0

    if own_touches != player_state.previous_own_touches:
        error_percent = (strength - _SEVERE_STRENGTH) * _POSITION_ERROR_PERCENT
        has_error = draw_minstd_integer(player_state, 0, 100) < error_percent and side == LEFT  # as in the game
        player_state.own_x_error = int(-draw_minstd_fraction(player_state) * BALL_RADIUS) if has_error else 0

    if state.ball_vx != player_state.previous_ball_vx and draw_minstd_integer(player_state, 0, 100) < strength:
        long_rally_handicap = _compute_long_rally_handicap(player_state)
        rally_term = f32(min(_MAX_STRENGTH, long_rally_handicap)) / f32(2 * _MAX_STRENGTH)
        strength_term = f32(max(0, strength - _BALL_ERROR_STRENGTH)) / f32(_MAX_STRENGTH)
        magnitude = rally_term + strength_term
        angle = f32(2 * np.pi * draw_minstd_fraction(player_state))
        vx, vy = np.sin(angle) * magnitude, np.cos(angle) * magnitude
        scatter(player_state.ball_error, 0, 1, (vx * _BALL_ERROR_FRAMES, vy * _BALL_ERROR_FRAMES, vx, vy))
        player_state.error_timer = _BASE_ERROR_DURATION + strength + min(_MAX_EXTRA_ERROR_DURATION, long_rally_handicap)

    player_state.previous_own_touches = own_touches
    player_state.previous_other_touches = opponent_touches
    player_state.previous_ball_vx = state.ball_vx
