"""Computing a policy's observation. It holds only what a Lua bot can perceive, so that any policy can be exported."""

from typing import Any

import numpy as np

from bridge.policies.spaces import FEATURES, OBSERVATION_CLIP
from bridge.sim.intrinsics import create_normalizer
from bridge.sim.jit import inline
from bridge.sim.perception import OPPONENT_X, OPPONENT_Y, OWN_Y, Perception
from bridge.sim.physics import ONE, ZERO, Float

OBSERVATION_SIZE = len(FEATURES)
_store_normalized = create_normalizer(
    [feature.center for feature in FEATURES], [1 / feature.scale for feature in FEATURES], OBSERVATION_CLIP
)


@inline
def update_history(player_state: Any, perception: Perception) -> None:
    """Update the features that a bot must derive from consecutive perceptions, because game 1.0 does not give them.

    They are the blobs' speeds, and whether the ball has been observed to lag in this rally.
    """
    _update_blob_speed(player_state, OWN_Y, perception.own_y)
    _update_blob_speed(player_state, OPPONENT_X, perception.opponent_x)
    _update_blob_speed(player_state, OPPONENT_Y, perception.opponent_y)
    # Gravity changes the true ball's vy in every frame. An episode that starts as a long rally has already lagged.
    is_lagging = perception.ball_vy == player_state.previous_perceived_vy or player_state.rally_frame_offset > 0
    player_state.ball_lags = perception.running * max(player_state.ball_lags, ONE if is_lagging else ZERO)
    player_state.previous_perceived_vy = perception.ball_vy


@inline
def _update_blob_speed(player_state: Any, index: int, position: Float) -> None:
    player_state.blob_speeds[index] = position - player_state.previous_positions[index]
    player_state.previous_positions[index] = position


@inline
def write_observation(
    player_state: Any, perception: Perception, is_own_serve: bool, output: np.ndarray, offset: int
) -> None:
    """Write the normalized FEATURES to `output[offset : offset + OBSERVATION_SIZE]`. Call `update_history` first."""
    serving = ONE if is_own_serve else ZERO
    opponent_serving = ONE if perception.running == ZERO and not is_own_serve else ZERO
    values = (
        perception.ball_x,
        perception.ball_y,
        perception.ball_vx,
        perception.ball_vy,
        perception.own_x,
        perception.own_y,
        player_state.blob_speeds[OWN_Y],
        perception.opponent_x,
        perception.opponent_y,
        player_state.blob_speeds[OPPONENT_X],
        player_state.blob_speeds[OPPONENT_Y],
        perception.ball_x - perception.own_x,
        perception.ball_y - perception.own_y,
        perception.own_touches,
        serving,
        opponent_serving,
        player_state.ball_lags,
    )
    _store_normalized(output, offset, values)
