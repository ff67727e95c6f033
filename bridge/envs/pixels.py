"""The pixel observation: a small grey image of what a player perceives, drawn in compiled code."""

import math

import numpy as np
from numpy.typing import NDArray

from bridge.policies.spaces import FEATURE_INDEX, FEATURES
from bridge.sim import physics
from bridge.sim.jit import inline, kernel

IMAGE_SIZE = 84
_VIEW_SIZE = 800.0  # the image shows the court's width, and as much height above the ground
_GROUND_Y = 100.0
_PIXELS_PER_UNIT = IMAGE_SIZE / _VIEW_SIZE
_NET_LEVEL, _OPPONENT_LEVEL, _OWN_LEVEL, _BALL_LEVEL = 70, 120, 180, 255
_NET_ROW = round((_VIEW_SIZE + _GROUND_Y - float(physics.HEIGHT - physics.NET_TOP)) * _PIXELS_PER_UNIT)
_BALL_RADIUS, _BODY_RADIUS, _HEAD_RADIUS = float(physics.BALL_RADIUS), 33.0, 25.0
_BODY_BELOW, _HEAD_ABOVE = float(physics.BODY_BELOW), float(physics.HEAD_ABOVE)
_TOUCH_MARK_SIZE = 3  # in pixels; there is one mark for each own touch

_CENTERS = np.array([feature.center for feature in FEATURES], np.float64)
_SCALES = np.array([feature.scale for feature in FEATURES], np.float64)
_BALL_X, _OWN_X, _OPPONENT_X, _TOUCHES = (FEATURE_INDEX[name] for name in ("ball_x", "own_x", "opponent_x", "touches"))


def draw_observations(features: NDArray[np.float32]) -> NDArray[np.uint8]:
    """Return the images, indexed [env, row, column], of the feature observations `features`, indexed [env, feature]."""
    images = np.zeros((len(features), IMAGE_SIZE, IMAGE_SIZE), np.uint8)
    _draw_images(features, images)
    return images


@kernel
def _draw_images(features: np.ndarray, images: np.ndarray) -> None:
    for index in range(len(images)):
        image, observation = images[index], features[index]
        for row in range(_NET_ROW, IMAGE_SIZE):
            image[row, IMAGE_SIZE // 2 - 1] = image[row, IMAGE_SIZE // 2] = _NET_LEVEL
        for touch in range(round(_get_value(observation, _TOUCHES))):
            for row in range(_TOUCH_MARK_SIZE):
                for column in range(_TOUCH_MARK_SIZE):
                    image[row, touch * (_TOUCH_MARK_SIZE + 1) + column] = _OWN_LEVEL
        for x_index, level in ((_OPPONENT_X, _OPPONENT_LEVEL), (_OWN_X, _OWN_LEVEL)):  # each y follows its x
            x, y = _get_value(observation, x_index), _get_value(observation, x_index + 1)
            _draw_disc(image, x, y - _BODY_BELOW, _BODY_RADIUS, level)
            _draw_disc(image, x, y + _HEAD_ABOVE, _HEAD_RADIUS, level)
        ball_y = min(_get_value(observation, _BALL_X + 1), _GROUND_Y + _VIEW_SIZE)  # a higher ball stays visible
        _draw_disc(image, _get_value(observation, _BALL_X), ball_y, _BALL_RADIUS, _BALL_LEVEL)


@inline
def _get_value(observation: np.ndarray, index: int) -> float:
    return observation[index] * _SCALES[index] + _CENTERS[index]


@inline
def _draw_disc(image: np.ndarray, x: float, y: float, radius: float, level: int) -> None:
    """Draw a disc in the player's coordinates. Its edge is antialiased, so the image shows subpixel positions."""
    center_column = x * _PIXELS_PER_UNIT - 0.5
    center_row = (_GROUND_Y + _VIEW_SIZE - y) * _PIXELS_PER_UNIT - 0.5
    extent = radius * _PIXELS_PER_UNIT + 0.5
    for row in range(max(math.ceil(center_row - extent), 0), min(math.floor(center_row + extent) + 1, IMAGE_SIZE)):
        for column in range(
            max(math.ceil(center_column - extent), 0), min(math.floor(center_column + extent) + 1, IMAGE_SIZE)
        ):
            coverage = min(extent - math.sqrt((row - center_row) ** 2 + (column - center_column) ** 2), 1.0)
            image[row, column] = max(image[row, column], int(level * coverage))
