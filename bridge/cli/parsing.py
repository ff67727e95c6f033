"""Parses the values of options that need more than a type: counts, and `--set`."""

from collections.abc import Mapping, Sequence
from typing import Any

from typer import BadParameter

from bridge.core.errors import InputError
from bridge.core.numbers import reject_ambiguous_integer

# The parameters of `bridge.train` and `bridge.generate` that are not config keys, which --set must not reach.
RESERVED_PARAMETERS = ("agent", "config", "out", "resume", "game", "progress")


def parse_count(text: str) -> int:
    """Return the integer in `text`, which may be in scientific notation, such as 1e6."""
    try:
        reject_ambiguous_integer(text)
    except ValueError as error:
        raise BadParameter(str(error)) from None
    try:
        number = float(text)
    except ValueError:
        number = None
    if number is None or not number.is_integer():
        raise BadParameter(f"{text!r} is not an integer, such as 500 or 1e6")
    return int(number)


def merge_config_values(assignments: Sequence[str] | None, option_values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the config values that the user gave with `--set` or with an option of their own.

    Args:
        assignments: The KEY=VALUE arguments of `--set`.
        option_values: The values of the options that are config keys. None means that the option was not given.

    Raises:
        InputError: An assignment is malformed or empty, is not for a config key, or repeats an option.
    """
    from bridge.core.config import parse_assignments  # pydantic is slow to import

    given_options = {key: value for key, value in option_values.items() if value is not None}
    assigned_values = parse_assignments(assignments or [])
    for key, value in assigned_values.items():
        if key in RESERVED_PARAMETERS:
            raise InputError(f"--set {key}={value}: {key} is not a config key; see --help for the command's options")
        if value is None:
            raise InputError(f"--set {key} has no value, so it would have no effect")
        if key in given_options:
            raise InputError(f"{key} is given twice: as --{key} {given_options[key]}, and as --set {key}={value}")
    return given_options | assigned_values
