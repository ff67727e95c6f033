"""Finds the global names that a bot uses but that neither the bot nor a version of the game defines."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from luaparser import astnodes
from luaparser.astnodes import Name, Node

from bridge.core.players import Script
from bridge.core.versions import API_VERSIONS, ApiVersion
from bridge.lua.loading import Diagnostic
from bridge.lua.nodes import CONDITIONALS, get_field_name
from bridge.lua.syntax import SyntaxTree

_STANDARD_LUA_GLOBALS = frozenset(
    {
        "bit32",
        "collectgarbage",
        "coroutine",
        "dofile",
        "getmetatable",
        "io",
        "load",
        "loadfile",
        "loadstring",
        "os",
        "package",
        "rawget",
        "rawlen",
        "rawset",
        "require",
        "setmetatable",
        "string",
        "table",
        "unpack",
        "utf8",
    }
)
_LIBRARY_GLOBALS = _STANDARD_LUA_GLOBALS.union(*(api_version.globals for api_version in API_VERSIONS))
_EQUIVALENT_NAMES = {"print": "debug", "debug": "print"}  # between game 1.0 and game 1.1.x
_MIN_SUGGESTION_SIMILARITY = 0.78

_parse_script = lru_cache(maxsize=1)(SyntaxTree)  # parsing is slow, and one script is checked for each API version


class _GlobalUse(NamedTuple):
    name: str  # of a global, or "math.FIELD"
    node: Node
    line: int


def find_undefined_names(script: Script, api_version: ApiVersion) -> list[Diagnostic]:
    """Return a diagnostic for the first use of each undefined global or field of `math`.

    It is fatal if the name belongs to standard Lua, to `math` or to another version of the game. A name counts as
    defined if the script assigns it or tests for it anywhere.
    """
    syntax = _parse_script(script)
    uses = list(_iter_global_uses(syntax))
    defined_names = set(api_version.globals) | {f"math.{name}" for name in api_version.math_library}
    defined_names |= {
        use.name for use in uses if syntax.is_assigned(use.node) or _is_tested(use.node, syntax.get_parent(use.node))
    }
    if api_version.is_v1_1 and any(use.name == "enable_legacy_functions" for use in uses):
        defined_names.add("debug")

    diagnostics: dict[str, Diagnostic] = {}
    for name, _, line in uses:
        if name in defined_names or name in diagnostics:
            continue
        is_library_name = name in _LIBRARY_GLOBALS or name.startswith("math.")
        message = f"game {api_version.label} has no {name}" if is_library_name else f"{name} is never set, so it is nil"
        if suggestion := _suggest_name(name, defined_names):
            message += f". Did you mean {suggestion}?"
        diagnostics[name] = Diagnostic(script.origin or script.name, line, message, fatal=is_library_name)
    return list(diagnostics.values())


def _iter_global_uses(syntax: SyntaxTree) -> Iterator[_GlobalUse]:
    for node in syntax.nodes:
        if isinstance(node, Name) and syntax.is_global(node):
            line = syntax.get_span(node).line
            yield _GlobalUse(node.id, node, line)
            parent = syntax.get_parent(node)
            if node.id == "math" and parent and (field_name := get_field_name(parent)):
                yield _GlobalUse(f"math.{field_name}", parent, line)


def _suggest_name(name: str, defined_names: Collection[str]) -> str | None:
    if name in _EQUIVALENT_NAMES:
        return _EQUIVALENT_NAMES[name]
    names_by_lower_case = {defined_name.lower(): defined_name for defined_name in sorted(defined_names)}
    closest = get_close_matches(name.lower(), names_by_lower_case, n=1, cutoff=_MIN_SUGGESTION_SIMILARITY)
    return names_by_lower_case[closest[0]] if closest else None


def _is_tested(node: Node, parent: Node | None) -> bool:
    """Return whether the script tests `node` for nil, as in `debug or print`."""
    if isinstance(parent, CONDITIONALS):
        return parent.test is node
    return isinstance(parent, astnodes.LoOp | astnodes.ULNotOp | astnodes.EqToOp | astnodes.NotEqToOp)
