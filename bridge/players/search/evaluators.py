"""Evaluators: estimates of a state's value for the left player, by a heuristic or by a value network.

Coordinates are those of the physics: pixels, with y growing downward.
"""

from typing import Any

import numpy as np
from numpy import float32 as f32

from bridge.core.events import LEFT
from bridge.policies.mlp import evaluate_mlp
from bridge.policies.observation import OBSERVATION_SIZE, write_observation
from bridge.sim.jit import inline
from bridge.sim.perception import OPPONENT_X, OPPONENT_Y, OWN_Y, Perception, is_serving
from bridge.sim.physics import (
    HEIGHT,
    MAX_TOUCHES,
    MIDDLE,
    STANDING_Y,
    WALK_SPEED,
    ZERO,
    State,
    collide_with_court,
    move_ball,
)

START_X = 200  # the left blob's position at the start of a rally
SERVE_OFFSET_X = 20  # the blob's distance behind the ball in a serve
_CONTACT_OFFSET_Y = 75  # from a ball that rests on a blob down to that blob's position
_CONTACT_Y = STANDING_Y - f32(_CONTACT_OFFSET_Y)
_RETURN_OFFSET_X = 28  # the blob's distance behind the ball in a return
_WAITING_X = 190
_BLOCK_COVER_X = 270  # the waiting position if the opponent can block the ball
_MAX_LOOKAHEAD_FRAMES = 200

# The opponent can block a ball that is this close to the net and below this y, if it has the time to get there.
_BLOCK_ZONE_HALF_WIDTH = 32
_BLOCK_ZONE_TOP_Y = 135
_MIN_BLOCK_FRAMES = 12
_BLOCKER_NET_DISTANCE = 70

# The terms of the heuristic, in units of value. A scale is the distance in pixels that costs a value of 1.
_PENDING_SERVE_PENALTY = 0.3
_BALL_IN_OPPONENT_COURT_BONUS = 0.1
_BLOCK_PENALTY = 0.4
_DISTANCE_SCALE = 2000
_WAITING_DISTANCE_SCALE = 1500
_WAITING_HEIGHT_SCALE = 3000
_AIRBORNE_LOOKAHEAD_FRAMES = 8
_AIRBORNE_SCALE = 500
_AIRBORNE_SCALE_PER_FRAME = 60
_MAX_AIRBORNE_PENALTY = 0.08
_NO_TOUCH_LEFT_RISK = 0.9
_RISK_PER_TOUCH = 0.05
_MAX_LATENESS_RISK = 0.6  # the height of a sigmoid of the slack, with this offset and scale in frames:
_SLACK_OFFSET = 5
_SLACK_SCALE = 6

_MAX_NETWORK_VALUE = 0.95  # so that an estimate never outweighs a decided rally


@inline
def evaluate_heuristic(state: State, is_v1_1: bool) -> float:
    """Follow the ball down to a blob's height, and rate how much time the player on that side has to reach it."""
    if state.running == ZERO:
        return _evaluate_before_serve(state)
    landing_x, frames, is_blockable = _predict_landing(state, is_v1_1)
    block_penalty = _BLOCK_PENALTY * is_blockable
    if landing_x > MIDDLE:
        opponent_risk = _estimate_risk(frames, abs(landing_x - state.right_x), state.right_touches)
        target_x = _BLOCK_COVER_X if is_blockable else _WAITING_X
        position_penalty = (
            abs(state.left_x - target_x) / _WAITING_DISTANCE_SCALE + (STANDING_Y - state.left_y) / _WAITING_HEIGHT_SCALE
        )
        return _BALL_IN_OPPONENT_COURT_BONUS - block_penalty + opponent_risk - position_penalty
    own_risk = _estimate_risk(frames, abs(landing_x - _RETURN_OFFSET_X - state.left_x), state.left_touches)
    # The ball may pass under a blob that is in the air.
    height = max(0, STANDING_Y - state.left_y - _AIRBORNE_LOOKAHEAD_FRAMES * state.left_vy)
    airborne_penalty = min(height / (_AIRBORNE_SCALE + _AIRBORNE_SCALE_PER_FRAME * frames), _MAX_AIRBORNE_PENALTY)
    return -own_risk - airborne_penalty - block_penalty


@inline
def _evaluate_before_serve(state: State) -> float:
    if not is_serving(state, LEFT):
        return -abs(state.left_x - START_X) / _DISTANCE_SCALE
    distance = abs(state.ball_x - SERVE_OFFSET_X - state.left_x) + abs(state.ball_y + _CONTACT_OFFSET_Y - state.left_y)
    return -_PENDING_SERVE_PENALTY - distance / _DISTANCE_SCALE


@inline
def _predict_landing(state: State, is_v1_1: bool) -> tuple[float, int, bool]:
    """Return the x at which the ball falls to a standing blob, the frames until then, and whether it can be blocked."""
    x, y, vx, vy = state.ball_x, state.ball_y, state.ball_vx, state.ball_vy
    blocker_distance = state.right_x - MIDDLE - _BLOCKER_NET_DISTANCE
    frames = 0
    is_blockable = False
    while frames < _MAX_LOOKAHEAD_FRAMES and not (y > _CONTACT_Y and vy > ZERO):
        x, y, vx, vy = collide_with_court(move_ball((x, y, vx, vy)), is_v1_1)[0]
        frames += 1
        is_in_block_zone = abs(x - MIDDLE) < _BLOCK_ZONE_HALF_WIDTH and y > _BLOCK_ZONE_TOP_Y and vx > ZERO
        is_blockable |= is_in_block_zone and frames > _MIN_BLOCK_FRAMES and frames * WALK_SPEED > blocker_distance
    return x, frames, is_blockable


@inline
def _estimate_risk(frames: int, distance: float, touches: float) -> float:
    """Estimate the risk that a player loses the rally, if it must walk `distance` pixels within `frames`."""
    if touches >= MAX_TOUCHES:
        return _NO_TOUCH_LEFT_RISK
    slack_frames = frames - distance / WALK_SPEED
    lateness_risk = _MAX_LATENESS_RISK / (1 + np.exp((slack_frames + _SLACK_OFFSET) / _SLACK_SCALE))
    return _RISK_PER_TOUCH * touches + lateness_risk + distance / _DISTANCE_SCALE


@inline
def evaluate_value_network(
    state: State,
    opponent_vx: float,
    player_state: Any,
    weights: np.ndarray,
    layer_sizes: np.ndarray,
    workspace: np.ndarray,
) -> float:
    """Apply a critic to the left player's observation of `state`, without a handicap.

    Args:
        state: The state to evaluate.
        opponent_vx: The right blob's walking speed, which a State does not contain.
        player_state: A scratch PLAYER_STATE record.
        weights: From `flatten_parameters`.
        layer_sizes: From `flatten_parameters`.
        workspace: From `create_workspace`.
    """
    perception = Perception(
        ball_x=state.ball_x,
        ball_y=HEIGHT - state.ball_y,
        ball_vx=state.ball_vx,
        ball_vy=-state.ball_vy,
        own_x=state.left_x,
        own_y=HEIGHT - state.left_y,
        opponent_x=state.right_x,
        opponent_y=HEIGHT - state.right_y,
        own_touches=state.left_touches,
        running=state.running,
        live=state.live,
        server=state.server,
        # An observation does not depend on the remaining fields.
        own_score=ZERO,
        opponent_score=ZERO,
        court_ball_x=ZERO,
        court_ball_y=ZERO,
        own_vx=ZERO,
        own_vy=ZERO,
        opponent_vx=ZERO,
        opponent_vy=ZERO,
        opponent_touches=ZERO,
    )
    player_state.blob_speeds[OWN_Y] = -state.left_vy
    player_state.blob_speeds[OPPONENT_X] = opponent_vx
    player_state.blob_speeds[OPPONENT_Y] = -state.right_vy
    write_observation(player_state, perception, is_serving(state, LEFT), workspace[0], 0)
    evaluate_mlp(weights, layer_sizes, OBSERVATION_SIZE, workspace)
    return min(max(workspace[0, 0], -_MAX_NETWORK_VALUE), _MAX_NETWORK_VALUE)
