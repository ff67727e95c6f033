"""Networks and policies for the tests of policies."""

from itertools import pairwise

import numpy as np

from bridge.policies.spaces import denormalize_feature
from bridge.policies.spec import Layer


def create_layers(sizes=(17, 4, 6)):
    rng = np.random.default_rng(0)
    layers = [
        Layer(rng.standard_normal((units, inputs), np.float32), rng.standard_normal(units, np.float32), "relu")
        for inputs, units in pairwise(sizes)
    ]
    return [*layers[:-1], layers[-1]._replace(activation="none")]


def assert_layers_identical(actual, expected):
    assert [layer.activation for layer in actual] == [layer.activation for layer in expected]
    for actual_layer, expected_layer in zip(actual, expected, strict=True):
        assert actual_layer.weights.shape == expected_layer.weights.shape
        assert actual_layer.weights.tobytes() == expected_layer.weights.tobytes()
        assert actual_layer.biases.tobytes() == expected_layer.biases.tobytes()


def replace_once(source, old, new):
    assert old in source
    return source.replace(old, new, 1)


def chase_ball(observations):
    """A Python policy that walks under the ball, and jumps to serve."""
    offset = denormalize_feature(observations, "ball_dx") + 6 * denormalize_feature(observations, "ball_vx") - 20
    jumps = (denormalize_feature(observations, "serving") > 0) * (abs(offset) < 12)
    return 1 + np.sign(offset) * (abs(offset) > 4) + 3 * jumps
