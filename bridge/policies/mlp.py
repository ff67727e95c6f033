"""Inference of a multilayer perceptron in compiled code, for one input vector at a time.

The flat weights hold each layer in blocks of LANES output units, padded with zeros. A block is a row of biases and
then a row for each input. That layout lets `add_rows` skip the inputs that are 0, as many are after a ReLU.
"""

from collections.abc import Sequence

import numpy as np
from numpy import float32 as f32

from bridge.sim.intrinsics import LANES, add_rows
from bridge.sim.jit import inline, kernel
from bridge.sim.physics import ONE, TWO, ZERO

_IDENTITY, _RELU, _TANH = range(3)
_ACTIVATION_CODES = {"none": _IDENTITY, "relu": _RELU, "tanh": _TANH}
_NO_THRESHOLD = f32(-np.inf)


def flatten_parameters(parameters: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Convert a network's parameters to the layout of `evaluate_mlp`.

    Args:
        parameters: For each layer in turn, its weights, indexed [unit, input], and its biases.

    Returns:
        The flat float32 weights, and the number of units in each layer.
    """
    blocks: list[np.ndarray] = []
    layer_sizes = []
    for weights, biases in zip(parameters[::2], parameters[1::2], strict=True):
        padded_layer = np.pad(np.vstack([biases, weights.T]), ((0, 0), (0, -len(biases) % LANES)))
        blocks += np.hsplit(padded_layer, padded_layer.shape[1] // LANES)
        layer_sizes.append(len(biases))
    return np.concatenate(blocks, axis=None, dtype=np.float32), np.array(layer_sizes)


def create_workspace(input_size: int, layer_sizes: np.ndarray) -> np.ndarray:
    """Allocate the `workspace` of `evaluate_mlp`. Row 0 holds the inputs and the outputs; row 1 is temporary."""
    return np.zeros((2, max([input_size, *layer_sizes]) + LANES), np.float32)


@inline
def _apply_layer(weights: np.ndarray, input_size: int, unit_count: int, threshold: float, workspace: np.ndarray) -> int:
    """Replace the inputs in `workspace[0]` with the outputs of the affine layer at the start of `weights`.

    Inputs that do not exceed `threshold` count as 0, so a threshold of 0 applies a ReLU to them.

    Returns:
        The number of items of `weights` that belong to this layer.
    """
    values, inputs = workspace[0], workspace[1]
    padded_input_size = (input_size + LANES - 1) // LANES * LANES
    for index in range(padded_input_size):
        inputs[index] = values[index] if (values[index] > threshold) & (index < input_size) else ZERO
    weight_count = 0
    for first_unit in range(0, unit_count, LANES):
        sums = values[first_unit:]
        block = weights[weight_count:]
        for lane in range(LANES):
            sums[lane] = block[lane]
        for first_input in range(0, input_size, LANES):
            add_rows(sums, block[(1 + first_input) * LANES :], inputs[first_input:])
        weight_count += (1 + input_size) * LANES
    return weight_count


@inline
def evaluate_mlp(weights: np.ndarray, layer_sizes: np.ndarray, input_size: int, workspace: np.ndarray) -> None:
    """Replace the `input_size` inputs in `workspace[0]` with the network's outputs.

    Hidden layers use ReLU, and the last is linear. `weights` and `layer_sizes` come from `flatten_parameters`.
    """
    for layer, unit_count in enumerate(layer_sizes):
        threshold = ZERO if layer else _NO_THRESHOLD
        weight_count = _apply_layer(weights, input_size, unit_count, threshold, workspace)
        weights = weights[weight_count:]
        input_size = unit_count


@kernel
def _evaluate_batch(
    weights: np.ndarray,
    layer_sizes: np.ndarray,
    activations: np.ndarray,
    inputs: np.ndarray,
    workspace: np.ndarray,
    outputs: np.ndarray,
) -> None:
    values = workspace[0]
    for row in range(len(inputs)):
        remaining_weights = weights
        value_count = inputs.shape[1]
        for index in range(value_count):
            values[index] = inputs[row, index]
        for layer, unit_count in enumerate(layer_sizes):
            weight_count = _apply_layer(remaining_weights, value_count, unit_count, _NO_THRESHOLD, workspace)
            remaining_weights = remaining_weights[weight_count:]
            value_count = unit_count
            if activations[layer] == _RELU:
                for unit in range(unit_count):
                    values[unit] = max(values[unit], ZERO)
            elif activations[layer] == _TANH:
                for unit in range(unit_count):
                    values[unit] = ONE - TWO / (np.exp(TWO * values[unit]) + ONE)
        for index in range(value_count):
            outputs[row, index] = values[index]


class CompiledMLP:
    """A network that Python calls with inputs indexed [row, input], for float32 outputs indexed [row, unit].

    Args:
        layers: For each layer, its weights indexed [unit, input], its biases, and "none", "relu" or "tanh".
    """

    def __init__(self, layers: Sequence[tuple[np.ndarray, np.ndarray, str]]) -> None:
        parameters = [array for weights, biases, _ in layers for array in (weights, biases)]
        self._weights, self._layer_sizes = flatten_parameters(parameters)
        self._activations = np.array([_ACTIVATION_CODES[activation] for _, _, activation in layers])

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        workspace = create_workspace(inputs.shape[1], self._layer_sizes)
        outputs = np.empty((len(inputs), self._layer_sizes[-1]), np.float32)
        _evaluate_batch(self._weights, self._layer_sizes, self._activations, inputs, workspace, outputs)
        return outputs
