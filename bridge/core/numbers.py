"""Checks on numbers as users type them, for both configs and options."""

import re

_POSSIBLE_THOUSANDS_SEPARATOR = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


def reject_ambiguous_integer(text: str) -> None:
    """Raise ValueError for `text` such as "1.000", in which the point may separate thousands or decimals."""
    if _POSSIBLE_THOUSANDS_SEPARATOR.fullmatch(text.strip()):
        raise ValueError(f"{text} is ambiguous; write {text.replace('.', '')} or {float(text):.0f}, without a point")
