"""Builds of the game differ in their rules, their Lua and their SDL. Each must play the same on both engines."""

import re
from pathlib import Path

import pytest

import bridge
from bridge.core.engine import GameSetup
from bridge.core.events import LEFT, RIGHT
from bridge.core.versions import DEPRECATED_MATH, V1_1
from bridge.evaluation.engines import open_engine
from bridge.evaluation.runner import play_game
from bridge.game.engine import RealGame
from bridge.lua.sandbox import Sandbox
from bridge.lua.templates import to_lua_literal
from tests.conftest import require_installation
from tests.game.bots import create_probe_bot
from tests.game.conftest import INSTALLATIONS
from tests.helpers import CHASER, create_bot, load_builtin_bot, replay_states

JUGGLER = """function OnServe() moveto(ballx()) if math.abs(ballx() - posx()) < 3 then jump() end end
function OnOpponentServe() end function OnGame() moveto(ballx()) end"""


def play_on_both_engines(engine_pair, bot):
    """Play one point, assert that the engines agree, and return the real game's result."""
    game = GameSetup(bot, load_builtin_bot(engine_pair[0], "axji-0-2"), points=1)
    real_result, sim_result = (play_game(engine, game) for engine in engine_pair)
    assert sim_result.points == real_result.points
    assert sim_result.output == real_result.output
    assert sim_result.outcome == real_result.outcome
    return real_result


def test_both_engines_expose_the_same_globals(engine_pair):
    """Game 1.0 cannot list its globals, so the bot probes each string in the binary and each name of standard Lua."""
    real_game = engine_pair[0]
    binary_strings = re.findall(rb"(?<=\0)[A-Za-z_]\w{1,29}(?=\0)", real_game.binary_path.read_bytes())
    lua_globals = Sandbox(V1_1).state.runtime.globals()
    words = {word.decode() for word in (*binary_strings, *lua_globals, *lua_globals[b"math"])}
    words |= DEPRECATED_MATH | real_game.api_version.globals
    suffixes = {
        word[start:] for word in words for start in range(1, 4)
    }  # the linker merges strings with their suffixes
    names = sorted(words | suffixes)
    probe = f"""local names = {to_lua_literal(names)} for i = 1, #names do
        if _ENV[names[i]] ~= nil then output(i) end if math[names[i]] ~= nil then output(-i) end end"""
    game = GameSetup(create_probe_bot(probe), create_bot(CHASER), points=1)

    def find_defined_names(engine):
        indices = map(int, play_game(engine, game).output[LEFT])
        return {names[index - 1] if index > 0 else f"math.{names[-index - 1]}" for index in indices}

    real_names, sim_names = map(find_defined_names, engine_pair)
    assert sim_names == real_names
    assert {"moveto", "math.floor"} <= real_names


def test_deprecated_math_is_equal_or_missing_on_both_engines(engine_pair):
    calls = [
        ("pow", "2, 0.3"),
        ("pow", "3, 2"),
        ("atan2", "1, -2"),
        ("log10", "7"),
        ("ldexp", "0.3, 5"),
        ("frexp", "0.3"),
        ("sinh", "0.3"),
        ("cosh", "1e9"),
        ("tanh", "0.3"),
    ]
    code = " ".join(f"if math.{name} then output(math.{name}({arguments})) end" for name, arguments in calls)
    has_deprecated_math = "pow" in engine_pair[0].api_version.math_library
    result = play_on_both_engines(engine_pair, create_probe_bot(code))
    assert len(result.output[LEFT]) == (len(calls) if has_deprecated_math else 0)

    Path("mine.lua").write_text("at_load = math.pow(2, 3)\n" + CHASER)
    assert bridge.check("mine.lua", game=engine_pair[0].binary_path).ok == has_deprecated_math


@pytest.mark.parametrize("side", [LEFT, RIGHT])
def test_touch_limit_is_three_except_in_game_1_1(engine_pair, side):
    version = engine_pair[0].version
    bots = [load_builtin_bot(engine_pair[0], "Union")]
    bots.insert(side, create_bot(JUGGLER))
    game = GameSetup(*bots, points=2, strength=0, record=True, rally_limit=5000)
    real_result, sim_result = (play_game(engine, game) for engine in engine_pair)
    assert sim_result.points == real_result.points
    if side == LEFT:
        states = replay_states(real_result.key_array, version)
        assert max(state.left_touches for state in states) == (4 if version == "1.1" else 3)


def test_pairs_and_next_iterate_in_key_order_on_both_engines():
    engine_pair = [open_engine(name, game=require_installation("1.1").binary) for name in ("game", "sim")]
    code = """local t = {net = 1, back = 2, [2] = 3, front = 4, 5}
        for key in pairs(t) do output(key) end for key in next, t do output(key) end"""
    result = play_on_both_engines(engine_pair, create_probe_bot(code))
    assert result.output[LEFT] == ["1", "2", "back", "front", "net"] * 2


def test_endless_recursion_forfeits_on_both_engines(engine_pair):
    bot = create_bot("local function recurse() return 1 + recurse() end " + CHASER + " OnGame = recurse")
    result = play_on_both_engines(engine_pair, bot)
    assert (result.outcome, result.forfeiting_side) == ("hung", LEFT)


def test_api_version_lists_only_names_and_constants_that_the_game_has(real):
    api_version = real.api_version
    names = [*(api_version.globals - {"FLAG_BOUNCE"}), *(f"math.{name}" for name in api_version.math_library)]
    conditions = [f"{name} ~= nil" for name in names]
    conditions += [f"math.abs({name} - {value!r}) < 1e-4" for name, value in api_version.constants.items()]
    probe = "".join(f"if not ({condition}) then output({index}) end\n" for index, condition in enumerate(conditions))
    result = play_game(real, GameSetup(create_probe_bot(probe + "output(-1)"), load_builtin_bot(real), points=1))
    *failed_indices, end_marker = map(int, result.output[LEFT])
    assert [conditions[index] for index in failed_indices] == []
    assert (end_marker, result.errors) == (-1, [])


def test_game_on_sdl_3_matches_the_simulator(monkeypatch):
    installation = INSTALLATIONS.get("1.1.1")
    library_directory = installation and next(installation.binary.parent.parent.glob("lib/*/sdl2-compat"), None)
    if not library_directory:
        pytest.skip("game 1.1.1 with libsdl2-compat is not installed")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library_directory))
    assert installation.runs_on_sdl3

    real_game = RealGame(installation)
    game = GameSetup(load_builtin_bot(real_game, "Union"), load_builtin_bot(real_game, "axji-0-2"), points=3)
    expected_points = play_game(open_engine("sim", game=installation.binary), game).points
    assert play_game(real_game, game).points == expected_points != []
