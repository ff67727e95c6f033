"""The ball predictions of the bot API, rounded as the game rounds them. Coordinates are those of State: y points down.

Game 1.0 solves the ball's flight in closed form. Game 1.1.x steps the ball through its physics. Both ignore the blobs.
"""

import numpy as np
from numpy import float32 as f32

from bridge.sim.intrinsics import is_likely, sqrt
from bridge.sim.jit import inline
from bridge.sim.physics import (
    BALL_GRAVITY,
    BALL_RADIUS,
    FLOOR,
    HEIGHT,
    MIDDLE,
    NET_REACH,
    NET_TOP,
    ONE,
    TWO,
    WIDTH,
    ZERO,
    Ball,
    Float,
    collide_with_court,
    is_clear_of_court,
    move_ball,
)

_MAX_SIMULATED_FRAMES = 375
_MAX_BOUNCES = 10_000
_NEVER = np.finfo(f32).max  # the frame count of an event that does not occur
_NET_CLEARANCE_Y = NET_TOP - NET_REACH  # a ball with a smaller y passes over the net


@inline
def predict_y(ball: Ball, frames: Float) -> Float:
    """Game 1.0: return the ball's y after `frames` frames of free flight."""
    _, y, _, vy = ball
    return f32(y + (vy + BALL_GRAVITY / 2.0 * frames) * frames)  # in float64, as in the game


@inline
def predict_landing_x(ball: Ball) -> Float:
    """Game 1.0: return the x at which the ball reaches the ground, ignoring bounces."""
    x, y, vx, vy = ball
    root = sqrt(vy * vy + TWO * BALL_GRAVITY * (FLOOR - y - BALL_RADIUS))
    return x + vx * ((vy - root) / -BALL_GRAVITY)


@inline
def predict_frames_to_y(ball: Ball, target_y: Float) -> Float:
    """Game 1.0: return the frames until the ball next reaches `target_y`, or -1 if it never does."""
    _, y, _, vy = ball
    root = sqrt(vy * vy + TWO * BALL_GRAVITY * (target_y - y))
    frames_rising = (-vy - root) / BALL_GRAVITY
    frames_falling = (root - vy) / BALL_GRAVITY
    if frames_rising > ZERO:
        return frames_rising
    return frames_falling if frames_falling > ZERO else -ONE


@inline
def _replace_past_with_infinity(frames: Float) -> Float:
    return frames if frames > ZERO else f32(np.inf)


@inline
def _predict_bounce(ball: Ball, at_net: bool) -> tuple[Float, Float, Ball]:
    """Return the frames until the ball reaches the net's side or the wall ahead, its y there, and the bounced ball."""
    x, _, vx, vy = ball
    if at_net:
        bounce_x = MIDDLE - NET_REACH if vx > ZERO else MIDDLE + NET_REACH
        frames = _replace_past_with_infinity((bounce_x - x) / vx)
    else:
        bounce_x = WIDTH - BALL_RADIUS if vx > ZERO else BALL_RADIUS
        frames = (bounce_x - x) / vx
    bounce_y = predict_y(ball, frames)
    return frames, bounce_y, (bounce_x, bounce_y, -vx, vy)


@inline
def predict_x(ball: Ball, frames: Float) -> Float:
    """Game 1.0: return the ball's x after `frames` frames, with bounces off the net and off one wall."""
    for _ in range(_MAX_BOUNCES):
        frames_to_net, y_at_net, bounced_ball = _predict_bounce(ball, True)
        if frames_to_net > frames or y_at_net < _NET_CLEARANCE_Y:
            break
        ball = bounced_ball
        frames = frames - frames_to_net
    start_x, _, vx, _ = ball
    x = start_x + vx * frames
    wall_x = BALL_RADIUS if x < BALL_RADIUS else WIDTH - BALL_RADIUS
    return TWO * wall_x - x if x < BALL_RADIUS or x > wall_x else x


@inline
def _trace_segment(ball: Ball, target_x: Float, segment_index: int) -> tuple[Float, int, bool]:
    """Follow the flight to `target_x`, which bounces divide into segments, up to segment `segment_index` at most.

    Returns:
        The duration in frames of the last segment followed, its index, and whether the ball has bounced.
    """
    for index in range(segment_index + 1):
        x, y, vx, _ = ball
        if vx == ZERO:
            return _NEVER, index, index > 0
        direct_frames = (target_x - x) / vx
        frames, y_at_net, bounced_ball = _predict_bounce(ball, True)
        if direct_frames < ZERO:
            frames_to_wall, _, ball_at_wall = _predict_bounce(ball, False)
            if not (frames < frames_to_wall and y_at_net > _NET_CLEARANCE_Y):
                frames, bounced_ball = frames_to_wall, ball_at_wall
        elif frames > direct_frames or y_at_net < _NET_CLEARANCE_Y:
            return direct_frames, index, index > 0
        elif y_at_net > y:
            return _NEVER, index, True
        ball = bounced_ball
    return frames, segment_index, True


@inline
def predict_frames_to_x(ball: Ball, target_x: Float) -> tuple[Float, bool]:
    """Game 1.0: return the frames until the ball reaches `target_x`, and whether it bounces before that."""
    frames, last_index, has_bounce = _trace_segment(ball, target_x, _MAX_BOUNCES)
    if last_index == _MAX_BOUNCES:
        return _NEVER, True
    for index in range(last_index - 1, -1, -1):  # last segment first, because the order determines the rounding
        segment_frames, _, _ = _trace_segment(ball, target_x, index)
        frames += segment_frames
    return frames, has_bounce


@inline
def predict_next_event(ball: Ball) -> tuple[Float, bool]:
    """Game 1.0: return the frames until the ball hits the net, a wall or the ground, and False if it is the ground."""
    frames_to_net, _, _ = _predict_bounce(ball, True)
    frames_to_wall, _, _ = _predict_bounce(ball, False)
    frames_to_wall = _replace_past_with_infinity(frames_to_wall)
    frames_to_ground = _replace_past_with_infinity(predict_frames_to_y(ball, FLOOR - BALL_RADIUS))
    frames_to_bounce = min(frames_to_net, frames_to_wall)
    is_bounce = frames_to_net != frames_to_wall and frames_to_bounce < frames_to_ground
    return frames_to_bounce if is_bounce else frames_to_ground, is_bounce


@inline
def simulate_ball(ball: Ball, frames: int) -> Ball:
    """Game 1.1.x: return the ball after `frames` frames."""
    for _ in range(frames):
        ball = move_ball(ball)
        if not is_likely(is_clear_of_court(ball)):
            ball, _ground_side, _obstacle = collide_with_court(ball, True)
    return ball


@inline
def simulate_ball_until(ball: Ball, is_x_axis: bool, start: Float, target: Float) -> tuple[Ball, int]:
    """Game 1.1.x: step the ball until a coordinate, whose current value is `start`, crosses `target`.

    The coordinate is x if `is_x_axis`, and else the height, which points up.

    Returns:
        The ball, and the number of frames. That number is -1 if it reached _MAX_SIMULATED_FRAMES.
    """
    frames = 0
    while start != target and frames < _MAX_SIMULATED_FRAMES:
        ball = simulate_ball(ball, 1)
        frames += 1
        x, y, _, _ = ball
        if ((x if is_x_axis else HEIGHT - y) < target) != (start < target):
            break
    return ball, -1 if frames == _MAX_SIMULATED_FRAMES else frames
