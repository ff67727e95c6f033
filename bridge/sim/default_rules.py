"""One frame under the game's default rules, fully compiled.

`release` is one of the `RELEASE_*` constants of `bridge.core.versions`. Key masks are in court directions.
"""

from typing import NamedTuple

from bridge.core.versions import RELEASE_1_0, RELEASE_1_1
from bridge.sim.intrinsics import is_likely
from bridge.sim.jit import inline
from bridge.sim.physics import (
    COOLDOWN,
    LEFT_SIDE,
    MAX_TOUCHES,
    NO_CONTACTS,
    NOBODY,
    ONE,
    RIGHT_SIDE,
    ZERO,
    Ball,
    Blob,
    Contacts,
    Float,
    State,
    StepResult,
    clamp_blobs,
    collide_ball,
    create_serve_ball,
    damp_dead_ball,
    is_ball_clear,
    is_ready_for_serve,
    move_objects,
)


class _Ruling(NamedTuple):
    """The result of the rules in one frame. Fields that `State` also has mean the same."""

    left_cooldown: Float
    right_cooldown: Float
    left_touches: Float
    right_touches: Float
    running: Float
    loser: Float  # the side that loses a point in this frame, or NOBODY
    loser_touches: Float


@inline
def step_with_details(state: State, left_keys: int, right_keys: int, release: int) -> StepResult:
    """Advance `state` by one frame, as `step_physics` does. This is faster for one game, since it skips idle tests."""
    left, right, ball = move_objects(state, left_keys, right_keys)
    if is_likely(is_ball_clear(left, right, ball) & (state.live > ZERO)):
        return _finish_frame(state, left, right, ball, NO_CONTACTS, release)
    ball, contacts = collide_ball(left, right, ball, left_keys, right_keys, state.live > ZERO, release != RELEASE_1_0)
    return _finish_frame(state, left, right, ball, contacts, release)


@inline
def step_physics(state: State, left_keys: int, right_keys: int, release: int) -> State:
    """Return the state one frame after `state`. A loop over games vectorizes."""
    left, right, ball = move_objects(state, left_keys, right_keys)
    ball, contacts = collide_ball(left, right, ball, left_keys, right_keys, state.live > ZERO, release != RELEASE_1_0)
    return _finish_frame(state, left, right, ball, contacts, release).state


@inline
def _apply_rules(state: State, left_contact: bool, right_contact: bool, ground_side: Float, release: int) -> _Ruling:
    """Count the touches of a frame that starts in `state`, and decide whether a player loses the point."""
    # Game 1.1 judges a touch by the count before this frame, so it allows one more.
    counts_late = release == RELEASE_1_1
    running = state.running
    left_cooldown = max(state.left_cooldown - ONE, ZERO)
    right_cooldown = max(state.right_cooldown - ONE, ZERO)
    left_touches, right_touches = state.left_touches, state.right_touches
    loser, loser_touches = NOBODY, ZERO

    if left_contact and left_cooldown == ZERO:
        running = ONE
        left_cooldown, right_cooldown = COOLDOWN, ZERO
        left_touches, right_touches = left_touches + ONE, ZERO
    if left_touches > MAX_TOUCHES + (ONE if counts_late else ZERO):
        loser, loser_touches = LEFT_SIDE, left_touches
        left_cooldown = left_touches = ZERO

    is_right_touch = right_contact and right_cooldown == ZERO
    if is_right_touch:
        running = ONE
        left_cooldown, right_cooldown = ZERO, COOLDOWN
        left_touches, right_touches = ZERO, right_touches + ONE
    if loser == NOBODY and state.live > ZERO:
        judged_touches = state.right_touches if counts_late else right_touches
        loser = RIGHT_SIDE if is_right_touch and judged_touches > MAX_TOUCHES else ground_side
        if loser != NOBODY:
            loser_touches = right_touches if loser == RIGHT_SIDE else left_touches
            left_cooldown = right_cooldown = left_touches = right_touches = ZERO

    if counts_late and ground_side != NOBODY:
        loser_touches = state.right_touches if loser == RIGHT_SIDE else state.left_touches
    return _Ruling(
        left_cooldown=left_cooldown,
        right_cooldown=right_cooldown,
        left_touches=left_touches,
        right_touches=right_touches,
        running=running,
        loser=loser,
        loser_touches=loser_touches,
    )


@inline
def _finish_frame(state: State, left: Blob, right: Blob, ball: Ball, contacts: Contacts, release: int) -> StepResult:
    """Apply the rules to a frame that started in `state`, given the objects after their collisions."""
    # The winner of a point serves next.
    ground_side = contacts.ground_side
    ruling = _apply_rules(state, contacts.left_impact >= ZERO, contacts.right_impact >= ZERO, ground_side, release)
    is_point = ruling.loser != NOBODY
    running = ruling.running
    live = ZERO if is_point else state.live
    server = ONE - ruling.loser if is_point else state.server

    # A dead ball slows down, and is then reset for the next serve.
    x_before_reset, y_before_reset, _, _ = ball
    ball = damp_dead_ball(ball, is_point, ground_side != NOBODY and live == ZERO, release != RELEASE_1_0)
    if live == ZERO and is_ready_for_serve(ball, left, right, server):
        ball = create_serve_ball(server)
        running, live = ZERO, ONE

    x, y, vx, vy = ball
    left, right = clamp_blobs(left, right)
    left_score = state.left_score + (ONE if ruling.loser == RIGHT_SIDE else ZERO)
    right_score = state.right_score + (ONE if ruling.loser == LEFT_SIDE else ZERO)
    next_state = State(
        ball_x=x,
        ball_y=y,
        ball_vx=vx,
        ball_vy=vy,
        left_x=left.x,
        left_y=left.y,
        left_vy=left.vy,
        right_x=right.x,
        right_y=right.y,
        right_vy=right.vy,
        left_cooldown=ruling.left_cooldown,
        right_cooldown=ruling.right_cooldown,
        left_touches=ruling.left_touches,
        right_touches=ruling.right_touches,
        left_score=left_score,
        right_score=right_score,
        running=running,
        live=live,
        server=server,
    )
    return StepResult(
        state=next_state,
        left_impact=contacts.left_impact,
        right_impact=contacts.right_impact,
        ball_x=x_before_reset,
        ball_y=y_before_reset,
        loser=ruling.loser,
        loser_touches=ruling.loser_touches,
        is_lost_by_touch=True,
    )


@inline
def is_game_won(state: State, points: int) -> bool:
    """Return whether a player has at least `points` points and leads by two."""
    return max(state.left_score, state.right_score) >= points and abs(state.left_score - state.right_score) >= 2
