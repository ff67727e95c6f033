"""Checks a bot for each game version: loads it, searches it for undefined names, and simulates a few rallies."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bridge.core.engine import UNLIMITED_POINTS, GameSetup
from bridge.core.errors import InputError
from bridge.core.events import LEFT, RIGHT, SIDE_NAMES
from bridge.core.files import OptionalPath
from bridge.core.players import Script
from bridge.core.versions import API_VERSIONS, V1_0, ApiVersion
from bridge.evaluation.check_result import CheckResult
from bridge.evaluation.engines import load_rules
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.runner import play_game
from bridge.game.installation import Installation, list_installations
from bridge.lua.loading import Diagnostic, find_load_errors
from bridge.lua.scripts import load_starter_bot
from bridge.lua.undefined_names import find_undefined_names
from bridge.sim.engine import Simulator
from bridge.sim.simulated_version import SimulatedVersion

POINTS_PER_COURT = 6
RALLY_LIMIT = 6_000
FATAL_ERROR_RATE = 0.05  # occurrences per frame above which a runtime error is fatal; the built-in bots reach 0.01

# Appended to the starter bot, the opponent. It loses its first serve, so that the checked bot serves in both courts.
_LOSE_FIRST_SERVE_LUA = b"""
local SERVE_X = 215 -- in front of the ball, which then flies backward
local RETREAT_X = 360 -- out of the ball's path

local has_opponent_served = false -- true once the checked bot has had the serve

local function lose_first_point(entry_point)
  return function(...)
    if has_opponent_served then return entry_point(...) end
    if bspeedy() ~= 0 then return moveto(RETREAT_X) end
    moveto(SERVE_X)
    if math.abs(posx() - SERVE_X) < 5 then jump() end
  end
end
OnServe = lose_first_point(OnServe)
OnGame = lose_first_point(OnGame)
local on_opponent_serve = OnOpponentServe
function OnOpponentServe()
  has_opponent_served = true
  on_opponent_serve()
end
"""
# Lua's messages for calling or indexing an undefined name. The wording differs between Lua versions.
_UNDEFINED_NAME_ERROR = re.compile(
    r"attempt to call (?:a nil value \()?(?:global|field) '|attempt to index (?:a nil value \()?global '"
)
_SYNTAX_ERROR_MARKER = " near "


def check_script(
    script: Script, selected_installation: Installation | None, jit: bool = False, rules: OptionalPath = None
) -> CheckResult:
    """Check `script` for each API version.

    The bot is simulated on version 1.0, which needs no installation, and on each other version that is installed.

    Args:
        script: The bot.
        selected_installation: The installation whose version decides `CheckResult.ok`, if there is one.
        jit: Whether to play on LuaJIT if the bot passes the probe.
        rules: The name or path of the rules. A version that lacks built-in rules of that name plays by its default.
    """
    # For each API version, prefer the selected installation, and then the first one listed.
    installations = {installation.api_version.name: installation for installation in list_installations()[::-1]}
    installed_version = None
    if selected_installation:
        installed_version = selected_installation.api_version.name
        installations[installed_version] = selected_installation

    diagnostics_by_version = {}
    lua_runtimes = {}
    for api_version in API_VERSIONS:
        simulated_version = SimulatedVersion(installations.get(api_version.name))
        if simulated_version.api_version.name == api_version.name:
            simulator = Simulator(simulated_version, jit)
            rules_script = _find_version_rules(rules, simulator, api_version.name == (installed_version or V1_0.name))
            diagnostics = _check_version(script, simulated_version.api_version, simulator, rules_script)
            lua_runtimes[api_version.name] = simulator.select_lua_runtime(script)
        else:
            diagnostics = _check_version(script, api_version, None, None)
        diagnostics_by_version[api_version.name] = diagnostics
    return CheckResult(script.name, diagnostics_by_version, installed_version, lua_runtimes, jit)


def _find_version_rules(reference: OptionalPath, simulator: Simulator, is_required: bool) -> Script | None:
    """Return the rules for one version. Unless `is_required`, rules that it lacks or cannot load give None."""
    try:
        return load_rules(reference, simulator)
    except InputError:
        if is_required:
            raise
        return None


def _check_version(
    script: Script, api_version: ApiVersion, simulator: Simulator | None, rules: Script | None
) -> list[Diagnostic]:
    """Return the diagnostics for one version. Undefined names are errors unless the bot can be simulated."""
    if load_errors := find_load_errors(script, api_version):
        has_syntax_error = any(_SYNTAX_ERROR_MARKER in error.message for error in load_errors)
        if has_syntax_error or load_errors[0].line:
            return load_errors
        return load_errors + find_undefined_names(script, api_version)
    undefined_names = find_undefined_names(script, api_version)
    if simulator is None:
        return undefined_names
    warnings = [replace(diagnostic, fatal=False) for diagnostic in undefined_names]
    return _simulate_rallies(script, simulator, rules) + warnings


def _simulate_rallies(script: Script, simulator: Simulator, rules: Script | None) -> list[Diagnostic]:
    """Play `script` in each court, and return its distinct runtime diagnostics."""
    starter_bot = load_starter_bot()
    opponent = replace(starter_bot, source=starter_bot.source + _LOSE_FIRST_SERVE_LUA)
    diagnostics: dict[tuple[int | None, str], Diagnostic] = {}
    for side in (LEFT, RIGHT):
        left, right = (script, opponent) if side == LEFT else (opponent, script)
        setup = GameSetup(left, right, points=UNLIMITED_POINTS, seed=1, rules=rules, rally_limit=RALLY_LIMIT)
        result = play_game(simulator, setup, stop_condition=lambda game: len(game.points) >= POINTS_PER_COURT)
        for diagnostic in _diagnose_game(result, side, script):
            key = (diagnostic.line, diagnostic.message)
            if diagnostic.fatal or key not in diagnostics:
                diagnostics[key] = diagnostic
        if result.outcome == "hung":  # the other court would wait for the same timeout
            break
    return list(diagnostics.values())


def _diagnose_game(result: GameResult, side: int, script: Script) -> Iterator[Diagnostic]:
    file_name = script.origin or script.name
    if result.forfeiting_side == side:
        failure = "never serves" if result.outcome == "stalled" else "hangs in an endless loop or recursion"
        yield Diagnostic(file_name, None, f"it {failure} in the {SIDE_NAMES[side]} court")
    elif result.outcome == "hung" and result.forfeiting_side is None and result.rules:
        yield Diagnostic(result.rules, None, "it hangs in an endless loop or recursion")
    for error in result.errors:
        if error.side is None and result.rules:
            yield Diagnostic(result.rules, error.line, f"in play: {error.message}", fatal=False)
        if error.side == side:
            is_frequent = error.count > FATAL_ERROR_RATE * result.frames
            is_fatal = is_frequent or _UNDEFINED_NAME_ERROR.match(error.message) is not None
            yield Diagnostic(file_name, error.line, f"in play: {error.message}", fatal=is_fatal)
