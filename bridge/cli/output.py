"""Prints a command's result, and sets its exit status."""

import json
from enum import IntEnum
from typing import Any, Protocol

from typer import Exit


class ExitStatus(IntEnum):
    """The exit statuses besides 0, and the 130 of an interrupt."""

    FAILURE = 1
    BAD_INPUT = 2


class CommandResult(Protocol):
    """A result that has a text form, `str(result)`, and a JSON form."""

    def as_dict(self) -> dict[str, Any]: ...


class FallibleResult(CommandResult, Protocol):
    """A result that may report a failure, such as a crashed game."""

    @property
    def failed(self) -> bool: ...


def print_result(result: CommandResult, as_json: bool) -> None:
    """Print `result` on stdout, as text or as one JSON object."""
    print(json.dumps(result.as_dict()) if as_json else result)


def print_and_check_result(
    result: FallibleResult, as_json: bool = False, failure_status: ExitStatus = ExitStatus.FAILURE
) -> None:
    """Print `result`, and then exit with `failure_status` if it reports a failure."""
    print_result(result, as_json)
    if result.failed:
        raise Exit(failure_status.value)
