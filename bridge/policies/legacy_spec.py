"""Frozen migration: reads the policy spec of a network bot of format 1 or 2 (releases 0.1 to 0.3).

Those bots contain no POLICY_SPEC, so it is recovered from their code. Everything here describes those stored files, not
the current templates, and must not follow changes of the templates.
"""

import re
from hashlib import sha256
from itertools import batched
from typing import NamedTuple

from bridge.lua.data_literals import normalize_code, parse_literal
from bridge.policies.spec import ExportConfig, Layer, PolicySpec, StoredSpec, create_layer, validate_shapes


class _Variant(NamedTuple):
    settles: bool
    tracks_ball: bool


_LAYERS_ASSIGNMENT = b"local LAYERS = "
_SETTING_PATTERN = re.compile(rb"^local (TEMPERATURE|FRAME_SKIP) = (\S+)\n", re.MULTILINE)
# The digest of the normalized code that release 0.3 wrote after the forward pass, without the values of the two
# settings. Variants with noise are omitted, since the spec that is recovered here does not describe the noise.
_DIGEST_LENGTH = 32
_VARIANTS_BY_DIGEST = {
    "ee21340a90ffc54ba8ff8023dd03ce9a": _Variant(settles=False, tracks_ball=False),
    "9e93ffd46264ad6786cae114b84d70a4": _Variant(settles=False, tracks_ball=True),
    "f6d5d781873572878632df1de42a1142": _Variant(settles=True, tracks_ball=False),
    "19efd37e88847872841aa6070b5d3bfc": _Variant(settles=True, tracks_ball=True),
}
_ACTIVATION_LINES = {
    "none": [],
    "relu": ["for unit = 1, #output do if output[unit] < 0 then output[unit] = 0 end end"],
    "tanh": ["for unit = 1, #output do output[unit] = 1 - 2 / (math.exp(2 * output[unit]) + 1) end"],
}


def read_legacy_spec(source: bytes) -> StoredSpec | None:
    """Recover the spec of a network bot of format 1 or 2. Return None for any other bot, or one with preprocessing.

    `is_unedited` is true only for the exact code of release 0.3 without noise. For other code only the layers are
    recovered, and the config has its defaults.
    """
    if _LAYERS_ASSIGNMENT not in source or b"local function prepare_" in source:
        return None
    code = normalize_code(source)
    try:
        matrices, table_end = parse_literal(code, code.index(_LAYERS_ASSIGNMENT) + len(_LAYERS_ASSIGNMENT))
        functions = code.split(b"local function layer_")[1:]
        layers = [
            create_layer(rows, _detect_activation(function)) for rows, function in zip(matrices, functions, strict=True)
        ]
        config = _recover_config(code[table_end:], layers) if code.startswith(_LAYERS_ASSIGNMENT) else None
        spec = PolicySpec(layers, config or ExportConfig())
        validate_shapes(spec)
    except TypeError, ValueError:
        return None
    return StoredSpec(spec, is_unedited=config is not None)


def _detect_activation(layer_function: bytes) -> str:
    body = layer_function.partition(b"return output")[0]
    if b"math.exp" in body:
        return "tanh"
    return "relu" if b"< 0" in body else "none"


def _recover_config(code_after_table: bytes, layers: list[Layer]) -> ExportConfig | None:
    """Return the export settings, or None unless the code is what release 0.3 wrote for these layers."""
    forward_pass = _format_forward_pass(layers)
    if not code_after_table.startswith(forward_pass):
        return None
    remainder = code_after_table.removeprefix(forward_pass)
    digest = sha256(_SETTING_PATTERN.sub(rb"local \1\n", remainder)).hexdigest()[:_DIGEST_LENGTH]
    if digest not in _VARIANTS_BY_DIGEST:
        return None
    variant = _VARIANTS_BY_DIGEST[digest]
    settings = dict(_SETTING_PATTERN.findall(remainder))
    try:
        return ExportConfig(
            frame_skip=int(settings[b"FRAME_SKIP"]),
            temperature=float(settings[b"TEMPERATURE"]),
            settles=variant.settles,
            tracks_ball=variant.tracks_ball,
        )
    except KeyError, ValueError:
        return None


def _format_forward_pass(layers: list[Layer]) -> bytes:
    """Return the normalized code that release 0.3 wrote from the end of LAYERS to the end of the function `scores`."""
    lines = [""]
    call = "observation"
    for number, layer in enumerate(layers, start=1):
        lines += [f"local function layer_{number}(input)", f"local rows, output = LAYERS[{number}], {{}}"]
        lines.append("input[#rows] = 1")
        for units in batched(range(1, len(layer.biases) + 1), 96, strict=False):
            lines += _format_unit_block(units)
        lines += ["input[#rows] = nil", *_ACTIVATION_LINES[layer.activation], "return output", "end"]
        call = f"layer_{number}({call})"
    lines += ["local function scores(observation)", f"return {call}", "end", ""]
    return "\n".join(lines).encode()


def _format_unit_block(units: tuple[int, ...]) -> list[str]:
    lines = ["do"]
    for group in batched(units, 8, strict=False):
        lines.append(f"local {', '.join(f's{unit}' for unit in group)} = {', '.join('0' for _ in group)}")
    lines += ["for source = 1, #rows do", "local x, w = input[source], rows[source]", "if x ~= 0 then"]
    for group in batched(units, 4, strict=False):
        lines.append(" ".join(f"s{unit} = s{unit} + w[{unit}] * x;" for unit in group))
    lines += ["end", "end"]
    for group in batched(units, 6, strict=False):
        lines.append(" ".join(f"output[{unit}] = s{unit};" for unit in group))
    return [*lines, "end"]
