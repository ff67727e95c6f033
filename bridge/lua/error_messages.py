"""Parses Lua's error messages."""

import re
from typing import NamedTuple

_LOCATED_MESSAGE = re.compile(r'\[string "(?P<chunk_name>[^"]*)"\]:(?P<line>\d+): (?P<message>.*)', re.DOTALL)


class ParsedError(NamedTuple):
    """A Lua error. `chunk_name` is the name that the script was loaded under."""

    chunk_name: str | None
    line: int | None
    message: str


def parse_error_message(text: str) -> ParsedError:
    """Split Lua's error `text` into location and message. Without a location, `chunk_name` and `line` are None."""
    if match := _LOCATED_MESSAGE.match(text):
        return ParsedError(match["chunk_name"], int(match["line"]), match["message"])
    return ParsedError(None, None, text)
