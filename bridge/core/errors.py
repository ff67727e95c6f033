"""The errors that a user sees as a message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec

_MIN_SUGGESTION_SIMILARITY = 0.3


class BridgeError(Exception):
    """An operation failed. A command exits with status 1."""


class InputError(BridgeError, ValueError):
    """An argument, config or input file is invalid. A command exits with status 2."""


class EngineError(BridgeError):
    """The game or its display crashed or froze. A retry of the same game may succeed."""


def create_unknown_name_error(kind: str, name: object, choices: Iterable[str], context: str = "") -> InputError:
    """Return an error that lists the valid names and suggests the closest one.

    Args:
        kind: What the name refers to, such as "bot".
        name: The invalid name.
        choices: The valid names.
        context: A phrase to follow the word "Choices", which says where they apply.
    """
    choices_by_lower_case = {choice.lower(): choice for choice in sorted(choices)}
    closest = get_close_matches(str(name).lower(), choices_by_lower_case, n=1, cutoff=_MIN_SUGGESTION_SIMILARITY)
    suggestion = f" Did you mean {choices_by_lower_case[closest[0]]!r}?" if closest else ""
    heading = f"Choices {context}" if context else "Choices"
    choice_list = ", ".join(choices_by_lower_case.values()) or "none"
    return InputError(f"unknown {kind} {name!r}.{suggestion} {heading}: {choice_list}")


def require_extra(module: str, extra: str) -> None:
    """Raise BridgeError unless `module` is installed. `extra` is the package extra that provides it."""
    if find_spec(module) is None:
        raise BridgeError(f"this needs {module}; in the checkout, run: pip install '.[{extra}]'")
