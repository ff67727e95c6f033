"""The comments by which a bot's author pins a line's numbers (`tune: off`) or gives their range (`tune: 10 to 40`)."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from bridge.core.errors import InputError
from bridge.lua.parameter_finder import TunableParameter
from bridge.lua.syntax import SyntaxTree

RANGE_INTERVAL_COUNT = 12  # between the candidate values

_DIRECTIVE = re.compile(r"(?:--|[;,.(\[])\s*tune\s*:\s*(.*?)[\s.)\]]*$", re.IGNORECASE)
_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
_RANGE = re.compile(rf"({_NUMBER})\s*(?:to|\.\.)\s*({_NUMBER})", re.IGNORECASE)


def apply_directives(
    parameters: Sequence[TunableParameter], syntax: SyntaxTree, file_name: str
) -> list[TunableParameter]:
    """Return `parameters` as the directives in the comments of `syntax` restrict them.

    Raises:
        InputError: A directive is malformed, stands on a line without code, or has a range that no number is in.
    """
    result = list(parameters)
    for line, directive in syntax.search_comments(_DIRECTIVE):
        indices = [index for index, parameter in enumerate(result) if parameter.span.line == line]
        if directive[1].lower() == "off":
            if not syntax.has_code(line):
                raise InputError(f"{file_name}:{line}: `tune: off` must follow the code that it pins, on the same line")
            for index in indices:
                result[index] = replace(result[index], is_pinned=True)
            continue
        bounds = _RANGE.fullmatch(directive[1])
        low, high = map(float, bounds.groups()) if bounds else (0, 0)
        if not (low < high and math.isfinite(high - low)):
            raise InputError(
                f"{file_name}:{line}: expected `tune: off` or `tune: LOW to HIGH`, not `tune: {directive[1]}`"
            )
        restricted = {index: parameter for index in indices if (parameter := _restrict_range(result[index], low, high))}
        if not restricted:
            raise InputError(f"{file_name}:{line}: this line has no tunable number from {low:g} to {high:g}")
        for index, parameter in restricted.items():
            result[index] = parameter
    return result


def _restrict_range(parameter: TunableParameter, low: float, high: float) -> TunableParameter | None:
    """Return `parameter` with evenly spaced values from `low` to `high`, or None unless it is a literal there."""
    if parameter.is_negated:
        low, high = -high, -low
    if parameter.is_inserted or not low <= parameter.original <= high:
        return None
    step = (high - low) / RANGE_INTERVAL_COUNT
    is_integer = isinstance(parameter.original, int) and low.is_integer() and high.is_integer()
    values = (low + index * step for index in range(RANGE_INTERVAL_COUNT + 1))
    alternatives = tuple(round(value) if is_integer else min(max(float(f"{value:.6g}"), low), high) for value in values)
    return replace(parameter, alternatives=alternatives, step=step, is_pinned=False)
