"""The physics of one frame: the single source for matches, batches, environments and search.

All values are float32 and all operations are in the game's order, because that order determines the rounding.
Lengths are in pixels, times are in frames, and y points down. `is_v1_1` selects the physics of game 1.1.x.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32 as f32

from bridge.core.engine import KEY_JUMP, KEY_LEFT, KEY_RIGHT
from bridge.sim.intrinsics import create_gather, scatter, sqrt
from bridge.sim.jit import inline

Float = Any  # float32 in compiled code; a float or an array in Python
Ball = tuple[Float, Float, Float, Float]  # x, y, vx, vy

# Numba would promote an expression with a Python literal to float64.
ZERO, HALF, ONE, TWO = f32(0), f32(0.5), f32(1), f32(2)

WIDTH = f32(800)
HEIGHT = f32(600)
FLOOR = f32(500)  # y of the ground
MIDDLE = f32(400)  # x of the net
NET_TOP = f32(284)  # y of the center of the net's round top
NET_REACH = f32(38.5)  # the net's radius plus the ball's
BLOB_TO_NET = f32(40)  # minimum distance in x between a blob and the net
LEFT_START, RIGHT_START = f32(200), f32(600)  # x of each blob at the start, and of the ball at that player's serve

BALL_RADIUS = f32(31.5)
BALL_GRAVITY = f32(0.287)
SERVE_Y = f32(300.5)
HIT_SPEED = np.sqrt(HEIGHT * BALL_GRAVITY)  # of the ball after every contact with a blob
GROUND_DAMPING = f32(0.95)  # factor on the ball's velocity at each bounce on the ground
DEAD_BALL_DAMPING = f32(0.6)  # further factor when a point is scored, and at each bounce after that
NET_NORMAL_DAMPING, NET_TANGENT_DAMPING = 0.7, 0.9  # factors on the squared speed; float64, as in the game
RESET_MAX_SPEED, RESET_MIN_Y = f32(1.5), f32(430)  # a dead ball is reset once it is this slow in y, and this low

STANDING_Y = f32(455.5)
WALK_SPEED = f32(4.5)
JUMP_SPEED = f32(15.1)
JUMP_HEIGHT = f32(249.125)  # while the jump key is held
BLOB_GRAVITY = JUMP_SPEED * JUMP_SPEED / JUMP_HEIGHT
# A blob is two circles. Each has an offset from the blob's y, and a reach: its radius plus the ball's.
BODY_BELOW, BODY_REACH = f32(13), f32(64.5)
HEAD_ABOVE, HEAD_REACH = f32(19), f32(56.5)

COOLDOWN = f32(11)  # frames after a touch in which further contacts of that player do not count
MAX_TOUCHES = f32(3)

NOBODY, LEFT_SIDE, RIGHT_SIDE = f32(-1), f32(0), f32(1)  # a side, as a State holds it
NO_CONTACT = f32(-1)  # the impact speed of a blob that does not touch the ball
NO_OBSTACLE, LEFT_WALL, RIGHT_WALL, NET_LEFT_SIDE, NET_RIGHT_SIDE, NET_TOP_SIDE = map(f32, range(6))
_MIN_VECTOR_LENGTH = f32(1e-8)  # a shorter vector is not normalized


class State(NamedTuple):
    """The complete state of the physics and the rules. The defaults are the start of a match.

    The court is 800 pixels wide and y points down. Velocities are in pixels per frame. Counts and flags are float32
    too, so that a batch is one array and its loop vectorizes.

    Attributes:
        ball_x, ball_y: The position of the ball's center.
        ball_vx, ball_vy: The ball's velocity.
        left_x, left_y, right_x, right_y: The position of each blob. A standing blob has y = 455.5.
        left_vy, right_vy: The vertical velocity of each blob. The horizontal one depends only on the keys.
        left_cooldown, right_cooldown: Frames until that player's next contact counts as a touch.
        left_touches, right_touches: That player's consecutive touches.
        left_score, right_score: That player's points.
        running: 1 from the first touch of the serve until the ball is reset for the next serve, else 0.
        live: 0 from a point until the ball is reset, else 1. A dead ball passes through the blobs.
        server: 0 for left and 1 for right. It is -1 before the first point, when the left player serves.
    """

    ball_x: Float = LEFT_START
    ball_y: Float = SERVE_Y
    ball_vx: Float = ZERO
    ball_vy: Float = ZERO
    left_x: Float = LEFT_START
    left_y: Float = STANDING_Y
    left_vy: Float = ZERO
    right_x: Float = RIGHT_START
    right_y: Float = STANDING_Y
    right_vy: Float = ZERO
    left_cooldown: Float = ZERO
    right_cooldown: Float = ZERO
    left_touches: Float = ZERO
    right_touches: Float = ZERO
    left_score: Float = ZERO
    right_score: Float = ZERO
    running: Float = ZERO
    live: Float = ONE
    server: Float = NOBODY


STATE_SIZE = len(State._fields)
INITIAL_STATE = np.array(State(), np.float32)
_gather_state = create_gather(State)


class Blob(NamedTuple):
    """The position and vertical velocity of one player."""

    x: Float
    y: Float
    vy: Float


class Contacts(NamedTuple):
    """What the ball hit in one frame.

    Attributes:
        left_impact, right_impact: The ball's speed relative to that blob before a contact, or NO_CONTACT.
        ground_side: The side whose ground it hit, or NOBODY.
        obstacle: A wall, a part of the net, or NO_OBSTACLE.
    """

    left_impact: Float = NO_CONTACT
    right_impact: Float = NO_CONTACT
    ground_side: Float = NOBODY
    obstacle: Float = NO_OBSTACLE


NO_CONTACTS = Contacts()


class StepResult(NamedTuple):
    """The next state, and the details of the frame that it does not hold.

    Attributes:
        state: The state after the frame.
        left_impact, right_impact: The ball's speed relative to that blob before a contact, or NO_CONTACT.
        ball_x, ball_y: The ball's position before any reset for the next serve.
        loser: The side that lost the rally in this frame, or NOBODY.
        loser_touches: If there is a loser, its consecutive touches.
        is_lost_by_touch: If there is a loser, whether its own touch may have ended the rally.
    """

    state: State
    left_impact: Float
    right_impact: Float
    ball_x: Float
    ball_y: Float
    loser: Float
    loser_touches: Float
    is_lost_by_touch: bool


@inline
def load_state(values: np.ndarray, first: int, stride: int) -> State:
    """Read the State whose field number i is `values[first + i * stride]`."""
    return _gather_state(values, first, stride)


@inline
def store_state(values: np.ndarray, first: int, stride: int, state: State) -> None:
    """Write field number i of `state` to `values[first + i * stride]`. `values` must be contiguous."""
    scatter(values, first, stride, state)


@inline
def mirror_state(state: State) -> State:
    """Return `state` reflected at the net, with the two players swapped."""
    server = LEFT_SIDE if state.server == RIGHT_SIDE else RIGHT_SIDE
    return State(
        ball_x=WIDTH - state.ball_x,
        ball_y=state.ball_y,
        ball_vx=-state.ball_vx,
        ball_vy=state.ball_vy,
        left_x=WIDTH - state.right_x,
        left_y=state.right_y,
        left_vy=state.right_vy,
        right_x=WIDTH - state.left_x,
        right_y=state.left_y,
        right_vy=state.left_vy,
        left_cooldown=state.right_cooldown,
        right_cooldown=state.left_cooldown,
        left_touches=state.right_touches,
        right_touches=state.left_touches,
        left_score=state.right_score,
        right_score=state.left_score,
        running=state.running,
        live=state.live,
        server=server,
    )


@inline
def _compute_length(x: Float, y: Float) -> Float:
    return sqrt(x * x + y * y)


@inline
def _normalize_vector(x: Float, y: Float) -> tuple[Float, Float]:
    length = _compute_length(x, y)
    length = length if length > _MIN_VECTOR_LENGTH else ONE
    return x / length, y / length


@inline
def _is_within_reach(dx: Float, dy: Float, reach: Float, is_v1_1: bool) -> bool:
    return dx * dx + dy * dy < reach * reach if is_v1_1 else _compute_length(dx, dy) <= reach


@inline
def _get_key_state(keys: int, key: int) -> np.int32:
    """Return 1 if `key` is in the mask `keys`, else 0. It is used as a factor, since keys are hard to predict."""
    return np.int32(keys & key != 0)


@inline
def get_walking_speed(keys: int) -> Float:
    """Return the horizontal velocity of a blob that holds the key mask `keys`. Left and right together cancel."""
    return WALK_SPEED * f32(_get_key_state(keys, KEY_RIGHT) - _get_key_state(keys, KEY_LEFT))


@inline
def _move_blob(x: Float, y: Float, vy: Float, keys: int) -> Blob:
    """Move a blob by one frame. Its x is clamped only after the collisions."""
    jump = f32(_get_key_state(keys, KEY_JUMP))
    gravity = BLOB_GRAVITY - jump * (BLOB_GRAVITY / TWO)
    vy = -JUMP_SPEED if jump * y >= STANDING_Y else vy
    y += HALF * gravity + vy
    vy += gravity
    return Blob(x + get_walking_speed(keys), min(y, STANDING_Y), ZERO if y > STANDING_Y else vy)


@inline
def move_ball(ball: Ball) -> Ball:
    """Return `ball` after one frame of free flight."""
    x, y, vx, vy = ball
    return x + vx, y + (HALF * BALL_GRAVITY + vy), vx, vy + BALL_GRAVITY


@inline
def _is_clear_of_blob(ball: Ball, blob: Blob) -> bool:
    """Return True only if `ball` does not touch `blob`. This is cheaper than the exact test."""
    x, y, _, _ = ball
    return max(abs(blob.x - x), abs(blob.y - y)) > BODY_BELOW + BODY_REACH + ONE


@inline
def _collide_with_blob(ball: Ball, blob: Blob, keys: int, is_live: bool, is_v1_1: bool) -> tuple[Ball, Float]:
    """Return the ball after any contact with `blob`, and its relative speed before the contact or NO_CONTACT."""
    x, y, vx, vy = ball
    dx = blob.x - x
    body_dy = blob.y + BODY_BELOW - y
    head_dy = blob.y - HEAD_ABOVE - y
    hits_body = _is_within_reach(dx, body_dy, BODY_REACH, is_v1_1)
    if not is_live or not (hits_body or _is_within_reach(dx, head_dy, HEAD_REACH, is_v1_1)):
        return ball, NO_CONTACT
    impact = _compute_length(get_walking_speed(keys) - vx, blob.vy - vy)
    direction_x, direction_y = _normalize_vector(-dx, -(body_dy if hits_body else head_dy))
    vx, vy = direction_x * HIT_SPEED, direction_y * HIT_SPEED
    return (x + vx, y + vy, vx, vy), impact


@inline
def _collide_with_net_top(ball: Ball, is_v1_1: bool) -> Ball:
    x, y, vx, vy = ball
    normal_x, normal_y = _normalize_vector(MIDDLE - x, NET_TOP - y)
    normal_speed = normal_x * vx + normal_y * vy
    squared_speed = vx * vx + vy * vy if is_v1_1 else _compute_length(vx, vy) * _compute_length(vx, vy)
    squared_normal_speed = normal_speed * normal_speed
    squared_tangent_speed = squared_speed - squared_normal_speed
    speed = sqrt(f32(squared_normal_speed * NET_NORMAL_DAMPING) + f32(squared_tangent_speed * NET_TANGENT_DAMPING))
    direction_x, direction_y = _normalize_vector(vx - normal_x * TWO * normal_speed, vy - normal_y * TWO * normal_speed)
    return MIDDLE - normal_x * NET_REACH, NET_TOP - normal_y * NET_REACH, direction_x * speed, direction_y * speed


@inline
def is_clear_of_court(ball: Ball) -> bool:
    """Return True only if `collide_with_court` would leave `ball` unchanged. This is the cheaper test."""
    x, y, _, _ = ball
    net_distance = abs(x - MIDDLE)
    is_clear_of_net = (net_distance > NET_REACH + ONE) | (y < NET_TOP - NET_REACH - ONE)
    return is_clear_of_net & (net_distance < MIDDLE - BALL_RADIUS - ONE) & (y < FLOOR - BALL_RADIUS - ONE)


@inline
def collide_with_court(ball: Ball, is_v1_1: bool) -> tuple[Ball, Float, Float]:
    """Bounce `ball` off the ground, the walls and the net.

    Returns:
        The ball, and the `ground_side` and the `obstacle` of `Contacts`.
    """
    x, y, vx, vy = ball
    ground_side, obstacle = NOBODY, NO_OBSTACLE
    if y + BALL_RADIUS > FLOOR:
        y = FLOOR - BALL_RADIUS
        vx, vy = vx * GROUND_DAMPING, -vy * GROUND_DAMPING
        ground_side = RIGHT_SIDE if x > MIDDLE else LEFT_SIDE
    if x - BALL_RADIUS <= ZERO and vx < ZERO:
        x, vx = BALL_RADIUS, -vx
        obstacle = LEFT_WALL
    elif x + BALL_RADIUS >= WIDTH and vx > ZERO:
        x, vx = WIDTH - BALL_RADIUS, -vx
        obstacle = RIGHT_WALL
    elif y > NET_TOP and abs(x - MIDDLE) < NET_REACH:
        obstacle = NET_RIGHT_SIDE if x > MIDDLE else NET_LEFT_SIDE
        x = MIDDLE + NET_REACH if x > MIDDLE else MIDDLE - NET_REACH
        vx = -vx
    elif _compute_length(MIDDLE - x, NET_TOP - y) < NET_REACH:
        x, y, vx, vy = _collide_with_net_top((x, y, vx, vy), is_v1_1)
        obstacle = NET_TOP_SIDE
    return (x, y, vx, vy), ground_side, obstacle


@inline
def move_objects(state: State, left_keys: int, right_keys: int) -> tuple[Blob, Blob, Ball]:
    """Return the left blob, the right blob and the ball after their movement, before any collision."""
    left = _move_blob(state.left_x, state.left_y, state.left_vy, left_keys)
    right = _move_blob(state.right_x, state.right_y, state.right_vy, right_keys)
    ball = (state.ball_x, state.ball_y, state.ball_vx, state.ball_vy)
    return left, right, move_ball(ball) if state.running > ZERO else ball


@inline
def is_ball_clear(left: Blob, right: Blob, ball: Ball) -> bool:
    """Return True only if `collide_ball` would find no contact. This is the cheaper test."""
    return is_clear_of_court(ball) & _is_clear_of_blob(ball, left) & _is_clear_of_blob(ball, right)


@inline
def collide_ball(
    left: Blob, right: Blob, ball: Ball, left_keys: int, right_keys: int, is_live: bool, is_v1_1: bool
) -> tuple[Ball, Contacts]:
    """Return the ball after its collisions with the blobs and the court, and what it hit."""
    ball, left_impact = _collide_with_blob(ball, left, left_keys, is_live, is_v1_1)
    ball, right_impact = _collide_with_blob(ball, right, right_keys, is_live, is_v1_1)
    ball, ground_side, obstacle = collide_with_court(ball, is_v1_1)
    return ball, Contacts(left_impact, right_impact, ground_side, obstacle)


@inline
def clamp_blobs(left: Blob, right: Blob) -> tuple[Blob, Blob]:
    """Return the blobs, each within its side of the court."""
    left_x = min(max(left.x, ZERO), MIDDLE - BLOB_TO_NET)
    right_x = min(max(right.x, MIDDLE + BLOB_TO_NET), WIDTH)
    return Blob(left_x, left.y, left.vy), Blob(right_x, right.y, right.vy)


@inline
def damp_dead_ball(ball: Ball, is_mistake: bool, is_dead_bounce: bool, is_v1_1: bool) -> Ball:
    """Return `ball`, slowed down if the rules called a mistake in this frame, or if it bounced while dead."""
    x, y, vx, vy = ball
    if is_dead_bounce or is_mistake:
        vx, vy = vx * DEAD_BALL_DAMPING, vy * DEAD_BALL_DAMPING
    if is_v1_1 and is_dead_bounce and is_mistake:
        vx, vy = vx * DEAD_BALL_DAMPING, vy * DEAD_BALL_DAMPING
    return x, y, vx, vy


@inline
def is_ready_for_serve(dead_ball: Ball, left: Blob, right: Blob, server: Float) -> bool:
    """Return whether a dead ball is slow and low enough to be reset, and the next server stands on the ground."""
    _, y, _, vy = dead_ball
    is_server_standing = (right.y if server == RIGHT_SIDE else left.y) >= STANDING_Y
    return is_server_standing and abs(vy) < RESET_MAX_SPEED and y > RESET_MIN_Y


@inline
def create_serve_ball(server: Float) -> Ball:
    """Return the ball as it waits for the serve of `server`."""
    return RIGHT_START if server == RIGHT_SIDE else LEFT_START, SERVE_Y, ZERO, ZERO
