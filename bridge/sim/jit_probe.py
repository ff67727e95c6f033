"""The probe that decides whether a bot or a rules script may run on LuaJIT, which is not the game's Lua."""

from dataclasses import replace
from functools import lru_cache

from bridge.core.engine import UNLIMITED_POINTS, GameSetup
from bridge.core.errors import InputError
from bridge.core.events import KeysEvent, LuaRuntime, PointEvent, ReportEvent, ScriptErrorEvent
from bridge.core.players import Player, PythonPolicy, Script
from bridge.lua.rules import read_shipped_rules
from bridge.lua.scripts import load_starter_bot
from bridge.sim.frame import GameStatus
from bridge.sim.simulated_version import SimulatedVersion
from bridge.sim.simulation import Simulation

PROBE_FRAMES = 1_000


def select_lua_runtime(player: Player, simulated_version: SimulatedVersion, jit: bool) -> LuaRuntime | None:
    """Return the runtime for `player`, or None if it is not written in Lua. LuaJIT needs `jit` and a passed probe."""
    if isinstance(player, Script) and jit:
        return player.lua_runtime or ("luajit" if _is_jit_compatible(player, simulated_version) else "lua")
    return "lua" if isinstance(player, Script | PythonPolicy) else None


def select_rules_runtime(rules: Script | None, simulated_version: SimulatedVersion, jit: bool) -> LuaRuntime:
    """Return the runtime for `rules`. LuaJIT needs `jit` and a passed probe."""
    return "luajit" if rules and jit and _are_rules_jit_compatible(rules, simulated_version) else "lua"


@lru_cache(maxsize=64)
def _is_jit_compatible(bot: Script, simulated_version: SimulatedVersion) -> bool:
    """Return whether `bot` loads on LuaJIT, and plays a short game against itself as it does on the game's Lua."""
    is_tested = bot.source in simulated_version.get_builtin_files("scripts").values()  # in much longer games
    return is_tested or _is_same_on_luajit(GameSetup(bot, bot), simulated_version)


@lru_cache(maxsize=8)
def _are_rules_jit_compatible(rules: Script, simulated_version: SimulatedVersion) -> bool:
    is_tested = rules.source in (simulated_version.get_builtin_files("rules") | read_shipped_rules()).values()
    bot = load_starter_bot()
    return is_tested or _is_same_on_luajit(GameSetup(bot, bot, rules=rules), simulated_version)


def _is_same_on_luajit(setup: GameSetup, simulated_version: SimulatedVersion) -> bool:
    setup = replace(setup, points=UNLIMITED_POINTS, frame_limit=PROBE_FRAMES, record=True)
    expected = _play_probe(setup, simulated_version, "lua")
    return expected is not None and _play_probe(setup, simulated_version, "luajit") == expected


def _play_probe(setup: GameSetup, simulated_version: SimulatedVersion, runtime: LuaRuntime) -> list[object] | None:
    """Return the game's keys, points, reports and the side of each error. None if a script does not load, or hangs."""
    try:
        simulation = Simulation(setup, simulated_version, (runtime, runtime), runtime)
    except InputError:
        return None
    observed: list[object] = []
    while simulation.is_running:
        for event in simulation.play_frames():
            if isinstance(event, ScriptErrorEvent):
                observed.append(event.side)  # the wording of errors differs
            elif isinstance(event, KeysEvent | PointEvent | ReportEvent):
                observed.append(event)
    return None if simulation.status == GameStatus.HUNG else observed
