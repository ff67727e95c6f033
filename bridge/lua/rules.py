"""Finds a rules script."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from bridge.core.config import parse_reference
from bridge.core.files import get_resource_directory
from bridge.core.players import Script
from bridge.core.versions import ApiVersion
from bridge.lua.loading import require_loadable
from bridge.lua.scripts import find_script

DEFAULT_RULES = "default"


@cache
def read_shipped_rules() -> dict[str, bytes]:
    """Return the sources of the rules that come with this package, by name."""
    return {path.stem: path.read_bytes() for path in (get_resource_directory("lua_templates") / "rules").glob("*.lua")}


def find_rules(
    reference: str | Path | None, builtin_sources: Mapping[str, bytes], api_version: ApiVersion
) -> Script | None:
    """Return the rules script that `reference` names, or None for the default rules.

    Args:
        reference: The name of the game's or this package's rules, the path of a rules file, "default" or None.
        builtin_sources: The game's rules by name.
        api_version: The version on which they must load.

    Raises:
        InputError: The rules do not exist or fail to load.
    """
    if reference is None or parse_reference(reference).lower() == DEFAULT_RULES:
        return None
    rules = find_script(parse_reference(reference), {**builtin_sources, **read_shipped_rules()}, "rules")
    require_loadable(rules, api_version, is_rules=True)
    return rules
