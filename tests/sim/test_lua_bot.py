"""The limits on a Lua bot in the simulator, on both runtimes."""

import signal
from dataclasses import replace

import pytest

from bridge.core.engine import GameSetup
from bridge.evaluation.engines import open_engine
from bridge.evaluation.runner import play_game
from tests.helpers import create_chaser, load_builtin_bot

HIDDEN_LIBRARIES = [
    *("python", "os", "io", "load", "require", "package", "string", "coroutine", "getmetatable", "rawget"),
    *("ffi", "jit", "bit", "getfenv", "setfenv", "newproxy", "loadstring", "collectgarbage", "_ENV.require"),
]
INTERNAL_FUNCTIONS = ["next_random", "seed_random", "record_target", "get_call_count", "write_rules_value"]
# Each starts after LuaJIT has compiled OnGame.
ENDLESS_STATEMENTS = {
    "while": "while true do end",
    "repeat": "repeat until false",
    "for": "for i = 1, math.huge do end",
    "goto": "::again:: goto again",
    "tail call": "local function loop(--[[ ) ]]) return loop() end loop()",
    "tree recursion": "local function f(n) return n < 2 and n or f(n - 1) + f(n - 2) end f(90)",
    "pcall": "while true do (pcall or math.abs)(pcall and function() while true do end end or 1) end",
    "long string": "local s = 'x' for i = 1, 26 do s = s .. s end local t = s .. 'y' while s < t do t = s .. 'z' end",
}


@pytest.fixture(params=["lua", "luajit"])
def play_chaser(request, installation):
    """A function that plays a chaser with an added statement on one runtime, without the probe."""
    engine = open_engine("sim", game=installation.binary, jit=True)

    def play_statement(statement, points=1):
        bot = replace(create_chaser(statement), lua_runtime=request.param)
        result = play_game(engine, GameSetup(bot, load_builtin_bot(engine), points))
        assert result.lua_runtimes[0] == request.param
        return result

    return play_statement


def test_sandbox_hides_libraries_and_internal_functions(play_chaser):
    any_is_defined = " or ".join(HIDDEN_LIBRARIES + INTERNAL_FUNCTIONS)
    result = play_chaser(
        f"if not done then done = true; (debug or print)(({any_is_defined}) and 1 or 0); ('x'):rep(9) end"
    )
    assert result.output[0] == ["0"]
    assert "attempt to index" in result.errors[0].message


@pytest.mark.slow
@pytest.mark.parametrize("kind", ENDLESS_STATEMENTS)
def test_endless_code_is_stopped(play_chaser, kind):
    result = play_chaser(f"calls = (calls or 0) + 1 if calls > 300 then {ENDLESS_STATEMENTS[kind]} end", points=100)
    assert (result.outcome, result.forfeiting_side) == ("hung", 0)


def test_stack_overflow_stops_the_bot(play_chaser):
    assert play_chaser("local function recurse() return 1 + recurse() end recurse()").outcome == "hung"


def test_memory_is_limited(play_chaser):
    result = play_chaser("if not text then text = 'x' while true do text = text .. text end end")
    assert result.errors[0].message == "not enough memory"


def test_keyboard_interrupt_during_bot_call_propagates(play_chaser):
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
    with pytest.raises(KeyboardInterrupt):
        play_chaser("undefined_function()", points=100_000)
