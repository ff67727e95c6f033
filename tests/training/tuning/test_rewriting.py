"""Rewriting a base bot changes neither how it plays nor its text, and its errors keep their location."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bridge
from bridge.core.engine import GameSetup
from bridge.core.errors import InputError
from bridge.evaluation.runner import play_game
from bridge.lua.parameters import TunableBot
from bridge.lua.syntax import list_code_lines
from bridge.training.tabular.table import QTable, Row
from bridge.training.tuning.equivalence import freeze_unsafe_parameters
from bridge.training.tuning.screening import ban_forfeiting_actions
from tests.helpers import CHASER, create_bot, create_chaser
from tests.training.tuning.test_tuning_trainer import create_tuning_agent

TABLE_ENTRY_POINTS = "local api = _ENV\n" + CHASER.replace("function On", "function api.On")
STRING_ENTRY_POINTS = CHASER.replace("function OnGame()", "_ENV['OnGame'] = function()")
INDEXING_BOT = "local OFFSETS, _ = {0, 0, 0} local INDEX = 2\n" + CHASER.replace("- 18", "- 18 + OFFSETS[INDEX]")
TRAINING_OPTIONS = {"base": "base.lua", "opponent": "chaser.lua", "engine": "sim", "test_games": 0, "seed": 1}


def create_stepping_bot(condition, argument):
    """Return CHASER with a function that looks like `moveto`, but whose `argument` is not a number."""
    function = f"local function step_toward(to) if {condition} then left() else right() end end "
    return function + CHASER.replace("moveto(170)", f"local target = {argument} step_toward(target)")


def train_on_base_bot(agent, source, **options):
    Path("base.lua").write_bytes(source.encode())
    Path("chaser.lua").write_text(CHASER)
    return bridge.train(agent, **TRAINING_OPTIONS, **options)


@pytest.mark.parametrize(
    ("source", "expected_kinds"),
    [
        pytest.param(CHASER, [], id="plain"),
        pytest.param(create_stepping_bot("to.is_left", "{is_left = true}"), ["offset"], id="table argument"),
        pytest.param(create_stepping_bot("to == 'left'", "'left'"), ["offset"], id="string argument"),
        pytest.param(create_stepping_bot("to", "true"), ["offset"], id="boolean argument"),
        pytest.param(
            create_chaser("local a, b = 'a', 'b' if a > b then jump() end").source.decode(),
            ["timing"],
            id="string comparison",
        ),
        pytest.param(
            "HOME = 170 " + CHASER.replace("moveto(170)", "_ENV.HOME = 1 moveto(HOME)"),
            ["constant"],
            id="assignment through _ENV",
        ),
        pytest.param(TABLE_ENTRY_POINTS, [], id="entry points in a table"),
    ],
)
def test_only_parameters_that_change_play_are_frozen(sim, source, expected_kinds):
    agent = freeze_unsafe_parameters(create_tuning_agent(source), sim)
    assert [agent.encoder.get_parameter(state).kind for state in agent.encoder.bot.frozen_numbers] == expected_kinds
    original = create_bot(source)
    expected, actual = (
        play_game(sim, GameSetup(create_bot(CHASER), bot, points=3, seed=7, rally_limit=3000, record=True))
        for bot in (original, agent.render_non_exploring_learner())
    )
    assert (actual.keys, actual.errors) == (expected.keys, [])


@pytest.mark.parametrize("agent", ["contextual", "deferred"])
@pytest.mark.parametrize("source", [TABLE_ENTRY_POINTS, STRING_ENTRY_POINTS], ids=["field", "string"])
def test_entry_points_defined_through_env_do_not_replace_the_agent(agent, source):
    options = {"confirm": False} if agent == "contextual" else {"rules": "default"}
    result = train_on_base_bot(agent, source, rallies=6, **options)
    assert result.troubles == {}
    assert sum(map(int, result.training["score"].split(":"))) == 6


def test_teacher_with_entry_points_in_a_table_is_refused():
    Path("teacher.lua").write_text(TABLE_ENTRY_POINTS)
    with pytest.raises(InputError, match="defines OnServe through a table"):
        bridge.train("landing", teacher="teacher.lua")


def test_entry_point_with_computed_name_is_refused():
    with pytest.raises(InputError, match="defines OnGame under a computed name"):
        create_tuning_agent(CHASER.replace("function OnGame()", "_ENV['On' .. 'Game'] = function()"))


@pytest.mark.parametrize("line_break", ["\n", "\r"])
def test_value_that_raises_errors_is_abandoned_and_located_in_base_bot(line_break):
    result = train_on_base_bot("contextual", INDEXING_BOT.replace("\n", line_break), rallies=60, confirm=False)
    assert result.troubles
    assert all("base.lua, line 8: " in message for message in result.troubles)
    assert sum(result.troubles.values()) <= 60


def test_screening_bans_value_that_raises_errors(sim):
    agent = create_tuning_agent(INDEXING_BOT)
    parameter = agent.encoder.get_parameter(1)
    entries = {
        parameter.values.index(4) + 1: {"q": 2, "weight": 99, "updates": 9},
        parameter.original_index: {"q": 0, "weight": 99, "updates": 9},
    }
    table = QTable(rows={1: Row(action_count=len(parameter.values), entries=entries)})
    assert b"INDEX = 4" in agent.render_bot(table).source
    screened_table = ban_forfeiting_actions(table, agent, sim, create_bot(CHASER))
    assert all(change.after in (1, 3) for change in agent.encoder.list_changes(screened_table))


@pytest.mark.parametrize("line_break", ["\r", "\r\n", "\n\r"])
def test_line_breaks_are_counted_as_in_lua(line_break):
    source = "-- comment\n--[[\n]]\n" + CHASER.replace("- 18, 300)", "- 18, 300) -- comment\n")
    expected, actual = (TunableBot(create_bot(text)) for text in (source, source.replace("\n", line_break)))
    assert [parameter.span.line for parameter in actual.parameters] == [
        parameter.span.line for parameter in expected.parameters
    ]
    values = [parameter.values[0] for parameter in expected.parameters]
    assert actual.render_with_values(values) == expected.render_with_values(values).replace(b"\n", line_break.encode())


@given(value=st.floats(1e-3, 1e6))
def test_hex_float_is_a_parameter_with_its_value(value):
    bot = TunableBot(create_bot(f"function OnGame() moveto({value.hex()}) end"))
    assert [parameter.original for parameter in bot.parameters] == [value]
    assert bot.render_with_values([0]) == b"function OnGame() moveto(0) end"


@pytest.mark.parametrize(("text", "encoding"), [("\u0445\u043e\u0434 --", "utf-8"), ("caf\xe9", "latin-1")])
def test_code_lines_keep_their_strings(text, encoding):
    source = f"--[[\r]]\r  mode = '{text}' -- comment".encode(encoding)
    assert list_code_lines(source) == ["", "", f"mode = '{text}'"]
