"""Renders the Jinja templates in lua_templates/.

Templates have the filters `lua` (a Lua literal), `comment` (text for a line comment) and `code` (Lua source as bytes),
and the global `report_encoding`.
"""

import math
import re
from functools import cache, lru_cache
from hashlib import sha256
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from bridge.core.files import get_resource_directory
from bridge.lua.channel import REPORT_ENCODING

# A bot may have any encoding. Latin-1 maps bytes to characters one to one, so a round trip changes no byte.
SOURCE_ENCODING = "latin-1"
TEMPLATE_HASH_PREFIX = "the template "  # of the keys that hash_template_files returns

_TEMPLATE_REFERENCE = re.compile(rb'"([\w/]+)\.lua\.j2"')
_UNESCAPED_BYTES = frozenset(range(ord(" "), ord("~") + 1)) - frozenset(b'"\\')


def to_lua_literal(value: Any) -> str:
    """Return ASCII Lua source for None, a bool, a finite number, a string, a dict, or any other iterable of these."""
    if value is None:
        return "nil"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        if not math.isfinite(value):
            raise ValueError(f"{value} has no Lua literal")
        return repr(value if isinstance(value, int) else float(value))
    if isinstance(value, str):
        characters = (chr(byte) if byte in _UNESCAPED_BYTES else f"\\{byte:03}" for byte in value.encode())
        return '"' + "".join(characters) + '"'
    if isinstance(value, dict):
        fields = (f"[{to_lua_literal(key)}] = {to_lua_literal(item)}" for key, item in value.items())
        return "{" + ", ".join(fields) + "}"
    return "{" + ", ".join(map(to_lua_literal, value)) + "}"


def to_lua_comment(text: object) -> str:
    """Return `text` with line breaks and non-ASCII characters escaped, so that it cannot leave a `-- ` comment."""
    return ascii(str(text))[1:-1]


def _decode_source(source: bytes) -> str:
    # Lua would read a leading CR and the template's LF before it as one line break.
    return (b" " + source if source.startswith(b"\r") else source).decode(SOURCE_ENCODING)


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(get_resource_directory("lua_templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["lua"] = to_lua_literal
    environment.filters["comment"] = to_lua_comment
    environment.filters["code"] = _decode_source
    environment.globals["report_encoding"] = REPORT_ENCODING
    return environment


@lru_cache(maxsize=32)
def _compile_template(text: str) -> Template:
    return _get_environment().from_string(text)


def render_template_text(text: str, **values: Any) -> bytes:
    """Render the template source `text`, which may extend or include the files in lua_templates/."""
    return _compile_template(text).render(**values).encode(SOURCE_ENCODING)


def render_template(template: str, **values: Any) -> bytes:
    """Render lua_templates/TEMPLATE.lua.j2, for a `template` such as "parts/channel"."""
    return _get_environment().get_template(f"{template}.lua.j2").render(**values).encode(SOURCE_ENCODING)


def hash_template_files(template: str) -> dict[str, str]:
    """Return the SHA-256 of `template` and of all that it extends or includes, keyed as in `Manifest.files`."""
    source = (get_resource_directory("lua_templates") / f"{template}.lua.j2").read_bytes()
    digests = {f"{TEMPLATE_HASH_PREFIX}{template}.lua.j2": sha256(source).hexdigest()}
    for dependency in _TEMPLATE_REFERENCE.findall(source):
        digests |= hash_template_files(dependency.decode())
    return digests
