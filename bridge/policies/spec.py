"""The policy spec: a network's weights, activations, preprocessing and export settings, as data inside its bot.

The spec is one Lua statement, `local POLICY_SPEC = {...}`. The bot's code reads its weights from that table, and Python
parses the same table, so the weights are stored once and no reader depends on the templates. The table also records a
checksum of the bot's code at generation, which tells whether the bot was edited afterwards.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from bridge.core.config import Config, PositiveInteger, Real
from bridge.lua.data_literals import normalize_code, parse_literal
from bridge.lua.templates import to_lua_literal
from bridge.policies.preprocessing import FrameStackStep, NormalizeStep, PreprocessingStep
from bridge.policies.spaces import ACTIONS, FEATURES

# Increase this when a field, the checksum or the meaning of observations or actions changes, and keep reading the
# earlier versions.
SPEC_VERSION = 1
ACTIVATIONS = ("none", "relu", "tanh")
_SPEC_ASSIGNMENT = "local POLICY_SPEC = "
_CHECKSUM_LENGTH = 32


class Layer(NamedTuple):
    """A fully connected layer.

    Attributes:
        weights: Shape (units, inputs).
        biases: Shape (units,).
        activation: One of ACTIVATIONS.
    """

    weights: np.ndarray
    biases: np.ndarray
    activation: str = "none"


class ExportConfig(Config):
    """How a bot turns a policy's scores into play.

    Attributes:
        frame_skip: The number of frames for which each action is held.
        temperature: 0 takes the action with the highest score. Above 0, actions are sampled from the softmax.
        settles: Return to the start position between rallies, which a policy trained on single rallies has never seen.
        tracks_ball: Reconstruct the true ball from the handicapped observations.
        noise_scale: The scale of deliberate position errors and reaction delays, or None for no noise.
        adapts_noise: Raise noise_scale while the bot leads, and lower it while the bot trails.
    """

    frame_skip: PositiveInteger = 3
    temperature: Annotated[Real, Field(ge=0)] = 0.0
    settles: bool = True
    tracks_ball: bool = False
    noise_scale: Real | None = None
    adapts_noise: bool = False


@dataclass(frozen=True)
class PolicySpec:
    """All that defines a network bot. The preprocessing steps are applied in order, before the first layer."""

    layers: list[Layer]
    config: ExportConfig
    preprocessing: Sequence[PreprocessingStep] = ()

    @property
    def input_size(self) -> int:
        """The size of an observation after preprocessing."""
        stack_sizes = [step.size for step in self.preprocessing if isinstance(step, FrameStackStep)]
        return len(FEATURES) * math.prod(stack_sizes)


class StoredSpec(NamedTuple):
    """A spec that was read from a bot, and whether the bot's code is known to be as it was generated."""

    spec: PolicySpec
    is_unedited: bool


class NewerSpecError(Exception):
    """The bot's spec has a `version` above SPEC_VERSION."""

    def __init__(self, version: int) -> None:
        super().__init__(f"its policy spec has version {version}, and this release reads up to version {SPEC_VERSION}")


def embed_spec(spec: PolicySpec, render_bot: Callable[[str], bytes]) -> bytes:
    """Return a bot that contains `spec` and the checksum of its own code.

    Args:
        spec: Its weights are rounded to float32, and must be finite.
        render_bot: Returns the bot's source, given the Lua statement that defines POLICY_SPEC.
    """
    data_lines = _format_data_lines(spec)

    def render_with_checksum(checksum: str) -> bytes:
        lines = [f"version = {SPEC_VERSION},", f'checksum = "{checksum}",', *data_lines]
        return render_bot("\n".join([_SPEC_ASSIGNMENT + "{", *_indent_lines(lines), "}"]))

    return render_with_checksum(_compute_checksum(normalize_code(render_with_checksum(""))))


def read_spec(source: bytes) -> StoredSpec | None:
    """Parse the spec in a bot's source. Return None if there is none, or if it is malformed.

    Comments, blank lines, indentation and line endings do not count as edits.

    Raises:
        NewerSpecError: A later release wrote the spec.
    """
    assignment = _SPEC_ASSIGNMENT.encode()
    if assignment not in source:
        return None
    code = normalize_code(source)
    try:
        data, _ = parse_literal(code, code.index(assignment) + len(assignment))
        if data["version"] > SPEC_VERSION:
            raise NewerSpecError(data["version"])
        spec = PolicySpec(
            layers=[create_layer(layer["weights"], layer["activation"]) for layer in data["layers"]],
            config=ExportConfig.model_validate(data["export"]),
            preprocessing=[_parse_step(step) for step in data["preprocessing"]],
        )
        validate_shapes(spec)
        checksum = data["checksum"]
        code_without_checksum = code.replace(f'checksum = "{checksum}"'.encode(), b'checksum = ""', 1)
    except KeyError, TypeError, ValueError:
        return None
    return StoredSpec(spec, is_unedited=checksum == _compute_checksum(code_without_checksum))


def create_layer(rows: Sequence[Sequence[float]], activation: str) -> Layer:
    """Create a layer from its layout in Lua: one row of weights for each input, then one row of biases.

    Raises:
        ValueError: `rows` is not a matrix, or `activation` is unknown.
    """
    matrix = np.array(rows, np.float32)
    if matrix.ndim != 2 or activation not in ACTIVATIONS:
        raise ValueError(f"invalid layer: rows have shape {matrix.shape}, activation={activation!r}")
    return Layer(matrix[:-1].T, matrix[-1], activation)


def validate_shapes(spec: PolicySpec) -> None:
    """Raise ValueError unless the layers, in sequence, map a preprocessed observation to one score for each action."""
    input_sizes = [layer.weights.shape[1] for layer in spec.layers] or [0]
    output_sizes = [len(layer.weights) for layer in spec.layers] or [0]
    if (input_sizes[0], output_sizes[-1]) != (spec.input_size, len(ACTIONS)):
        raise ValueError(
            f"a policy must map {spec.input_size} inputs to {len(ACTIONS)} actions, "
            f"but the network maps {input_sizes[0]} to {output_sizes[-1]}"
        )
    if input_sizes[1:] != output_sizes[:-1]:
        raise ValueError(
            f"the hidden layers have {output_sizes[:-1]} units, but their successors take {input_sizes[1:]}"
        )


def _compute_checksum(normalized_code: bytes) -> str:
    return sha256(normalized_code).hexdigest()[:_CHECKSUM_LENGTH]


def _parse_step(fields: dict[str, Any]) -> PreprocessingStep:
    match fields["kind"]:
        case "normalize":
            return NormalizeStep(np.array(fields["mean"]), np.array(fields["deviation"]), fields["clip"])
        case "frame_stack":
            return FrameStackStep(fields["size"], fields["pads_with_zeros"])
    raise ValueError(f"unknown preprocessing kind {fields['kind']!r}")


def _format_data_lines(spec: PolicySpec) -> list[str]:
    return [
        f"export = {_format_record(spec.config.model_dump(exclude_none=True))},",
        "preprocessing = {",
        *_indent_lines([f"{_format_step(step)}," for step in spec.preprocessing]),
        "},",
        "layers = {",
        *_indent_lines([line for layer in spec.layers for line in _format_layer_lines(layer)]),
        "},",
    ]


def _format_step(step: PreprocessingStep) -> str:
    if isinstance(step, FrameStackStep):
        return _format_record({"kind": "frame_stack", "size": int(step.size), "pads_with_zeros": step.pads_with_zeros})
    return _format_record(
        {"kind": "normalize", "clip": step.clip, "mean": step.mean.tolist(), "deviation": step.deviation.tolist()}
    )


def _format_layer_lines(layer: Layer) -> list[str]:
    matrix = np.vstack([layer.weights.T, layer.biases]).astype(np.float32)
    texts = matrix.astype(str).tolist()
    # Readers parse a number as a double. For a few float32 values, such as 7.038531e-26, rounding that double gives
    # the adjacent float32, so those are written with a double's digits.
    parsed = np.array([list(map(float, row)) for row in texts], np.float32)
    for row, column in np.argwhere(parsed != matrix):
        texts[row][column] = repr(float(matrix[row, column]))
    rows = ["{" + ", ".join(row) + "}," for row in texts]
    return [f'{{activation = "{layer.activation}", weights = {{', *_indent_lines(rows), "}},"]


def _format_record(fields: dict[str, Any]) -> str:
    return "{" + ", ".join(f"{name} = {to_lua_literal(value)}" for name, value in fields.items()) + "}"


def _indent_lines(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
