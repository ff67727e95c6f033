"""Checks whether a script would load in the game, by loading it in the sandbox."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from bridge.core.errors import InputError
from bridge.core.players import Script
from bridge.core.versions import ApiVersion
from bridge.lua.error_messages import parse_error_message
from bridge.lua.sandbox import Sandbox
from bridge.lua.templates import render_template


@dataclass(frozen=True)
class Diagnostic:
    """A problem in a script. It is `fatal` if the script would not load, or would raise an error at that line."""

    file: str
    line: int | None
    message: str
    fatal: bool = True

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.line else f"{self.file}: {self.message}"


def find_load_errors(script: Script, api_version: ApiVersion, is_rules: bool = False) -> list[Diagnostic]:
    """Return the reasons why `script` would not load as a bot, or as rules if `is_rules`.

    These are an error while it loads and, for a bot, a call that crashes the game or a missing entry point.
    """
    sandbox = Sandbox(api_version)
    stubs = render_template("harness/stubs", api_version=api_version, is_rules=is_rules)
    first_call_lines, has_entry_point = sandbox.run_trusted(stubs)
    file = script.origin or script.name
    if error_text := sandbox.run_script(script.source, "script"):
        error = parse_error_message(error_text)
        return [Diagnostic(file, error.line, error.message)]
    if is_rules:
        return []

    diagnostics = []
    if api_version.match_calls_crash_at_load:
        for function_name, line in sorted(first_call_lines.items()):
            message = (
                f"{function_name.decode()}() is called while the script loads, which crashes game {api_version.label}"
            )
            diagnostics.append(Diagnostic(file, line, message))

    global_names = {name.decode(errors="replace") for name in sandbox.env if isinstance(name, bytes)}
    script_globals = global_names - api_version.globals - set(api_version.entry_points)
    for entry_point in api_version.entry_points:
        if not has_entry_point(entry_point.encode()):
            closest = get_close_matches(entry_point, script_globals, n=1)
            suggestion = f" (is {closest[0]} a misspelling of it?)" if closest else ""
            diagnostics.append(Diagnostic(file, None, f"the function {entry_point} is missing{suggestion}"))
    return diagnostics


@lru_cache(maxsize=16)
def require_loadable(script: Script, api_version: ApiVersion, is_rules: bool = False) -> None:
    """Raise InputError if `script` would not load. The game would silently use an idle player or its default rules."""
    if diagnostics := find_load_errors(script, api_version, is_rules):
        reasons = "; ".join(map(str, diagnostics))
        raise InputError(f"{script.name} would not load in game {api_version.label}: {reasons}")
