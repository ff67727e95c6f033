"""Reading data from Lua source without running it."""

import re
from typing import Any

# Strings are matched too, so that "--" inside one is not taken for a comment. The lookahead only makes the scan faster.
_STRING_OR_COMMENT = re.compile(
    rb"""(?=["'\[]|--)(?:
        (?P<string> "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | \[(?P<string_level>=*)\[ .*? (?:\](?P=string_level)\]|\Z) )
        | --\[(?P<comment_level>=*)\[ .*? (?:\](?P=comment_level)\]|\Z)
        | --[^\r\n]*
    )""",
    re.DOTALL | re.VERBOSE,
)
_TOKEN = re.compile(rb'\s*([{},=]|"[^"\\\n]*"|[\w.+-]+)')
_NUMBER_START = re.compile(rb"\s*[-\d]")
_BOOLEANS = {b"true": True, b"false": False}
_MAX_TABLE_DEPTH = 20


def normalize_code(source: bytes) -> bytes:
    """Remove comments, blank lines and the whitespace around each line, and end each line with a line feed."""
    code = _STRING_OR_COMMENT.sub(lambda match: match["string"] or b" ", source)
    return b"".join(stripped + b"\n" for line in code.splitlines() if (stripped := line.strip()))


def parse_literal(code: bytes, offset: int = 0) -> tuple[Any, int]:
    """Parse the literal that starts at `offset` in Lua code without comments.

    The accepted subset is: decimal numbers, booleans, double-quoted strings without escapes, tables with only
    `name = value` fields (a dict), and tables with only values (a list). A list that starts with a number must contain
    only numbers, and they are returned as floats.

    Returns:
        The value, and the offset just after it.

    Raises:
        ValueError: The code at `offset` is not in that subset.
    """
    parser = _LiteralParser(code, offset)
    return parser.parse_value(depth=0), parser.offset


class _LiteralParser:
    def __init__(self, code: bytes, offset: int) -> None:
        self._code = code
        self.offset = offset

    def parse_value(self, depth: int) -> Any:
        token = self._read_token()
        if token == b"{":
            is_number_list = _NUMBER_START.match(self._code, self.offset)
            return self._parse_number_list() if is_number_list else self._parse_table(depth + 1)
        if token.startswith(b'"'):
            return token[1:-1].decode()
        if token in _BOOLEANS:
            return _BOOLEANS[token]
        return int(token) if token.isdigit() else float(token)

    def _parse_number_list(self) -> list[float]:
        """Split in one call: a network has tens of thousands of numbers."""
        end = self._code.index(b"}", self.offset)
        numbers = self._code[self.offset : end].rstrip().removesuffix(b",").split(b",")
        self.offset = end + 1
        return list(map(float, numbers))

    def _parse_table(self, depth: int) -> dict[str, Any] | list[Any]:
        if depth > _MAX_TABLE_DEPTH:
            raise ValueError(f"tables are nested more than {_MAX_TABLE_DEPTH} deep at offset {self.offset}")
        fields: dict[str, Any] = {}
        items: list[Any] = []
        while not self._accept_token(b"}"):
            start = self.offset
            name = self._read_token()
            if name.decode().isidentifier() and self._accept_token(b"="):
                fields[name.decode()] = self.parse_value(depth)
            else:
                self.offset = start
                items.append(self.parse_value(depth))
            if self._accept_token(b"}"):
                break
            if not self._accept_token(b","):
                raise ValueError(f"expected ',' or '}}' at offset {self.offset}")
        if fields and items:
            raise ValueError(f"the table that ends at offset {self.offset} mixes named fields and list items")
        return fields or items

    def _read_token(self) -> bytes:
        match = _TOKEN.match(self._code, self.offset)
        if not match:
            raise ValueError(f"expected a literal at offset {self.offset}")
        self.offset = match.end()
        return match[1]

    def _accept_token(self, expected: bytes) -> bool:
        """Consume the next token if it equals `expected`."""
        start = self.offset
        if self._read_token() == expected:
            return True
        self.offset = start
        return False
