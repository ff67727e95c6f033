"""Translates a script for LuaJIT, with calls that enforce the timeout. Every line keeps its number."""

import re
from functools import lru_cache
from hashlib import sha256

_COMMENT_OR_STRING = (
    rb"""--\[(?P<comment_level>=*)\[.*?\](?P=comment_level)\]|--[^\r\n]*+"""
    rb"""|\[(?P<string_level>=*)\[.*?\](?P=string_level)\]|"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""
)
# What LuaJIT would accept with another meaning than the game's Lua.
_INCOMPATIBLE_CODE = (
    rb"[&|]|~(?!=)|<<|>>"  # its bitwise operators have 32 bits
    rb"|(?:maxinteger|mininteger|math\s*\.\s*(?:type|ult))\b"  # it has no integers
    rb"|local\s+_ENV\b|_ENV\s*=(?!=)"  # its _ENV is an ordinary global
    rb"|\d[\w.]*(?i:ll|i)\b"  # it reads these as literals of FFI types
)
_TRANSLATED_TOKEN = rb"(?:do|repeat|goto|function|break|_ENV)\b|\)"
# One match skips everything up to the next token of interest, so that a large table costs no calls of Python. The first
# alternatives are shortcuts for the text of such a table.
_SKIPPED_TEXT = rb"(?:[\s=,{}\].+]++|\d[\d.]*+(?!\w)|%s|(?!%s|%s)(?:\w++|.))*+" % (
    _COMMENT_OR_STRING,
    _INCOMPATIBLE_CODE,
    _TRANSLATED_TOKEN,
)
_NEXT_TOKEN = re.compile(
    rb"(?P<skipped>%s)(?P<token>(?P<incompatible>%s)|%s|\Z)" % (_SKIPPED_TEXT, _INCOMPATIBLE_CODE, _TRANSLATED_TOKEN),
    re.DOTALL,
)


class IncompatibleScriptError(Exception):
    """A script has code that LuaJIT cannot run as the game's Lua does."""


@lru_cache(maxsize=8)
def translate_for_luajit(source: bytes) -> bytes:
    """Return a chunk that takes a function `tick`, and returns a function that runs `source`.

    The translation calls `tick` in every loop iteration, `goto` and function call, so no code can repeat without it.

    Args:
        source: A script that the game's Lua can compile.

    Raises:
        IncompatibleScriptError: The script has code that means something else in LuaJIT.
    """
    tick_name = b"tick_" + sha256(source).hexdigest()[:16].encode()  # the script cannot contain this name
    tick_call = b" " + tick_name + b"(); "
    replacements = {
        b"do": b"do" + tick_call,
        b"repeat": b"repeat" + tick_call,
        b"goto": tick_call + b"goto",
        b"break": b"do break end",  # in LuaJIT it must be the last statement of its block
    }
    is_in_function_header = False

    def translate_token(match: re.Match[bytes]) -> bytes:
        nonlocal is_in_function_header
        token = match["token"]
        if match["incompatible"] or (is_in_function_header and token == b"_ENV"):
            raise IncompatibleScriptError(f"{token.decode()} has another meaning in LuaJIT")
        if token == b"function":
            is_in_function_header = True
        elif token == b")" and is_in_function_header:
            is_in_function_header = False
            return match[0] + tick_call
        return match["skipped"] + replacements.get(token, token)

    return b"local %s = ...; return function(...) %s\nend" % (tick_name, _NEXT_TOKEN.sub(translate_token, source))
