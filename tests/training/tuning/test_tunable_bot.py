"""Finding a base bot's parameters, and writing values into its source."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.core.engine import GameSetup
from bridge.core.players import Script
from bridge.core.versions import V1_0
from bridge.evaluation.runner import play_game
from bridge.lua.loading import find_load_errors
from bridge.lua.parameters import TunableBot
from bridge.lua.templates import to_lua_literal
from tests.helpers import BUILTIN_BOTS, create_bot, load_builtin_bot

SOURCE = """-- waits at 120, caf\xe9
local HOME = 120
local function go(x) moveto(x) end
function OnServe(ready) go(ballx()) if bally() > posy() then jump() end end
function OnOpponentServe() go(90) end
function OnGame()
  local n, spots = 5, {7, 8}
  while n > 0 do n = n - 4 end
  if bally() < 2.5e2 and touches() == 3 then moveto(ballx()-10) else moveto(HOME + spots[2]^2 * 4) end
end
"""


@pytest.fixture(scope="module")
def tunable_bot():
    return TunableBot(create_bot(SOURCE))


def test_parameters_exclude_flags_indices_and_loop_bounds(tunable_bot):
    assert [(parameter.span.line, parameter.kind, parameter.original) for parameter in tunable_bot.parameters] == [
        (2, "constant", 120),
        (3, "offset", 0),
        (4, "offset", 0),
        (4, "timing", 0),
        (5, "position", 90),
        (9, "threshold", 250),
        (9, "offset", 10),
        (9, "term", 4),
        (9, "offset", 0),
    ]


def test_only_changed_values_are_rewritten(tunable_bot):
    expected = SOURCE.replace("go(ballx())", "go(ballx() - 1.5)").replace("bally() >", "bally() + 2 >")
    expected = expected.replace("-10", "-(-3)")
    assert tunable_bot.render_with_values([120, 0, -1.5, 2, 90, 250, -3, 4, 0]) == expected.encode()


@given(values=st.lists(st.floats(-1e6, 1e6), min_size=9, max_size=9))
def test_bot_loads_with_any_values(tunable_bot, values):
    assert find_load_errors(Script("bot", tunable_bot.render_with_values(values)), V1_0) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILTIN_BOTS)
def test_instrumented_bot_plays_like_bot_with_literal_values(sim, name):
    bot = TunableBot(load_builtin_bot(sim, name))
    values = [
        parameter.original + parameter.resolution * (parameter.kind != "term" and not parameter.is_pinned)
        for parameter in bot.parameters
    ]
    get_value, held_values, count_iteration = bot.shared_names
    declarations = (
        f"local {held_values}, {count_iteration} = {{}}, function() end "
        f"local function {get_value}(index) return ({to_lua_literal(values)})[index] end "
    )
    opponent = load_builtin_bot(sim, "axji-0-2")
    instrumented, literal = (
        play_game(sim, GameSetup(Script(name, source), opponent, 2, rally_limit=5000))
        for source in (declarations.encode() + bot.instrumented_source, bot.render_with_values(values))
    )
    assert (instrumented.points, instrumented.frames) == (literal.points, literal.frames)
