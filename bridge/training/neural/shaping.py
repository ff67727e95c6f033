"""A shaping reward for attacking. Good players rally for minutes, so points alone say too little about a shot."""

import numpy as np

from bridge.policies.spaces import FEATURE_INDEX, denormalize_feature
from bridge.sim.physics import BALL_GRAVITY, BALL_RADIUS, WALK_SPEED, WIDTH

_CONTACT_HEIGHT = 220.5  # of a ball that touches a standing blob's head
_MAX_BALL_X = WIDTH - BALL_RADIUS
_MAX_OWN_X = 360  # of a blob at the net
_BLOB_REACH_FRAMES = 10  # of walking that a blob's width saves
_HALF_LIFE_FRAMES = 7  # each this many spare frames halve the reward
_NET_REWARD = 0.5


def compute_shaping_rewards(observations: np.ndarray) -> np.ndarray:
    """Reward each step in which the ball crosses to the opponent's side.

    The reward is higher the fewer frames the opponent has to spare, and the nearer to the net the agent stands.

    Args:
        observations: [B, T + 1, feature].

    Returns:
        The rewards, [B, T].
    """
    is_beyond_net = observations[..., FEATURE_INDEX["ball_x"]] >= 0  # the feature's center is the net
    has_crossed = is_beyond_net[:, 1:] & ~is_beyond_net[:, :-1]
    crossings = observations[:, 1:][has_crossed]
    ball_x = denormalize_feature(crossings, "ball_x")
    ball_y = denormalize_feature(crossings, "ball_y")
    ball_vx = denormalize_feature(crossings, "ball_vx")
    ball_vy = denormalize_feature(crossings, "ball_vy")

    discriminant = np.maximum(ball_vy**2 + 2 * BALL_GRAVITY * (ball_y - _CONTACT_HEIGHT), 0)
    flight_frames = (ball_vy + np.sqrt(discriminant)) / BALL_GRAVITY
    landing_x = _MAX_BALL_X - np.abs(_MAX_BALL_X - ball_x - ball_vx * flight_frames)  # with a bounce off the wall
    walk_frames = np.abs(landing_x - denormalize_feature(crossings, "opponent_x")) / WALK_SPEED
    spare_frames = np.maximum(flight_frames - walk_frames + _BLOB_REACH_FRAMES, 0)
    # Without this term, quick returns from the back wall are a local optimum.
    net_rewards = _NET_REWARD * (denormalize_feature(crossings, "own_x") / _MAX_OWN_X) ** 4

    rewards = np.zeros(has_crossed.shape, np.float32)
    rewards[has_crossed] = 0.5 ** (spare_frames / _HALF_LIFE_FRAMES) + net_rewards
    return rewards
