"""The Lua of the thesis's agents, run on scripted frames."""

import math
import random
from functools import cache
from typing import NamedTuple

import pytest

from bridge.core.versions import API_VERSIONS
from bridge.lua.loading import find_load_errors
from bridge.lua.undefined_names import find_undefined_names
from bridge.training.tabular.call_path_encoder import FIRST_SITE_BIT, HAS_CHOICE, CallPathEncoder, StateKind
from bridge.training.tabular.key_encoders import KEY_ENCODERS
from bridge.training.tabular.table import QTable, Row
from tests.helpers import create_bot, load_builtin_bot
from tests.lua_agents import ScriptedGame, create_q_learning_agent

THESIS_AGENTS = ["pure", "deferred", "standard"]
WAITING_BOT = """function OnServe() jump() end function OnOpponentServe() moveto(100) end
function OnGame() if ballx() > 400 then moveto(100) else moveto(ballx()) end end"""
RALLY_FRAMES = 900


class ScriptedRally(NamedTuple):
    is_won: bool
    frames: list[dict]  # the sensor values in each call of OnGame


@cache
def generate_rallies(count):
    rng = random.Random(1)
    rallies = []
    for _ in range(count):
        frames = [{"ballx": rng.choice([90, 500]), "bspeedx": rng.uniform(-1, 1)} for _ in range(RALLY_FRAMES)]
        rallies.append(ScriptedRally(rng.random() < 0.5, frames))
    return rallies


def train_on_rallies(agent, rallies, lua=None):
    """Return the final table, and each game's changes. The table passes through JSON after each game."""
    rng = random.Random(5)
    table = QTable()
    changes = []
    game_length = agent.config.points_per_game
    for start in range(0, len(rallies), game_length):
        game = ScriptedGame(agent.render_learner(table), rng, lua)
        scores = {"getScore": 0, "getOppScore": 0}
        for rally in rallies[start : start + game_length]:
            for sensor_values in rally.frames:
                game.play_frame("OnGame", **sensor_values)
            scores["getScore" if rally.is_won else "getOppScore"] += 1
            game.play_frame("OnServe" if rally.is_won else "OnOpponentServe", **scores)
        assert len(game.reports) == 1
        changes.append(game.decode_last_report(agent.entry_fields))
        table = QTable.model_validate_json(table.apply_changes(changes[-1]).model_dump_json())
    return table, changes


@pytest.mark.parametrize("update", ["azar", "literal", "q", "sarsa", "double_q"])
@pytest.mark.parametrize("name", THESIS_AGENTS)
@pytest.mark.slow
def test_table_is_independent_of_game_length(name, update):
    rallies = generate_rallies(12)
    one_game, _ = train_on_rallies(
        create_q_learning_agent(name, WAITING_BOT, update=update, points_per_game=12), rallies
    )
    four_games, _ = train_on_rallies(
        create_q_learning_agent(name, WAITING_BOT, update=update, points_per_game=3), rallies
    )
    assert four_games == one_game
    assert any(entry["q"] for row in one_game.rows.values() for entry in row.entries.values())
    assert one_game.update_count == len(rallies) * (RALLY_FRAMES + 1) - 1


def test_report_omits_unchanged_rows():
    rallies = [ScriptedRally(False, [{"ballx": ball_x}]) for ball_x in (700, 400, 100, 100)]
    table, changes = train_on_rallies(create_q_learning_agent("pure", points_per_game=1), rallies)
    (first_state,) = (state for state, row in changes[0].rows.items() if row.entries)
    assert first_state in table.rows
    assert first_state not in changes[-1].rows


@pytest.mark.parametrize("name", THESIS_AGENTS)
def test_learning_and_play_are_equal_on_all_lua_versions(name):
    agent = create_q_learning_agent(name, WAITING_BOT, points_per_game=2)
    table, *other_tables = (train_on_rallies(agent, generate_rallies(4), lua)[0] for lua in ("lua52", "lua53", "lua54"))
    assert other_tables == [table, table]
    games = [ScriptedGame(agent.render_bot(table), lua=lua) for lua in ("lua52", "lua54")]
    assert games[0].play_frame("OnGame", ballx=500) == games[1].play_frame("OnGame", ballx=500)


def test_standard_ends_generation_when_all_actions_were_tried():
    learner = create_q_learning_agent("standard", WAITING_BOT, greed=0).render_learner(QTable())
    game = ScriptedGame(learner, extra=b"\nfunction get_generation() return generation end")
    generations = []
    for _ in range(112):
        game.play_frame("OnOpponentServe")
        generations.append(game.env[b"get_generation"]())
    assert (generations.index(1), generations.index(2)) == (55, 110)


def test_hold_state_selects_an_action_only_when_the_state_changes():
    game = ScriptedGame(create_q_learning_agent("standard", WAITING_BOT, hold="state").render_bot(QTable()))
    first_commands = {game.play_frame("OnGame", ballx=500)[0] for _ in range(20)}
    game.play_frame("OnGame", ballx=90)
    second_commands = {game.play_frame("OnGame", ballx=500)[0] for _ in range(20)}
    assert len(first_commands) == len(second_commands) == 1
    assert first_commands != second_commands


@pytest.mark.parametrize(("moveto_calls", "expected"), [("constant", [3, 3]), ("serve", [77, 3]), ("all", [77, 77])])
def test_moveto_calls_selects_the_replaced_calls(moveto_calls, expected):
    base = WAITING_BOT.replace("jump()", "moveto(ballx())")
    agent = create_q_learning_agent("standard", base, moveto_calls=moveto_calls, positions=[77])
    game = ScriptedGame(agent.render_bot(QTable()))
    assert [game.play_frame(entry_point, ballx=3)[0][1] for entry_point in ("OnServe", "OnGame")] == expected


@pytest.mark.parametrize(("selection", "expected_position"), [("uniform", 150), ("literal", 50)])
def test_literal_selection_takes_the_first_action_if_one_is_best(selection, expected_position):
    agent = create_q_learning_agent("standard", WAITING_BOT, selection=selection, positions=[50, 150])
    state = StateKind.OPPONENT_SERVES + HAS_CHOICE + 2 * FIRST_SITE_BIT
    table = QTable(rows={state: Row(action_count=2, entries={2: {"q": 1, "updates": 1}})})
    assert ScriptedGame(agent.render_bot(table)).play_frame("OnOpponentServe") == [("moveto", expected_position)]


def test_pure_encodes_states_as_in_table_3():
    encoder = KEY_ENCODERS["pure"]
    game = ScriptedGame(create_q_learning_agent("pure").render_bot(QTable()), extra=b"\nencode_state = state_of")
    encode_state = game.env[b"encode_state"]
    game.sensor_values |= {"posx": 90, "posy": 30, "ballx": 240, "bally": 0, "bspeedx": -2.1, "bspeedy": 0.3}
    expected_bins = {"loop": 1, "posx": 2, "posy": 1, "ballx": 4, "bally": 1, "direction": 4}
    assert encoder.decode_state(int(encode_state(1))) == expected_bins
    game.sensor_values |= {"posx": 900, "posy": 900, "ballx": 900, "bally": 900, "bspeedx": 1, "bspeedy": -1e-30}
    assert encode_state(7) == math.prod(encoder.bin_counts.values()) == 78_400


def test_finished_bot_is_greedy_and_prints_nothing():
    agent = create_q_learning_agent("deferred", WAITING_BOT, points_per_game=12)
    table, _ = train_on_rallies(agent, generate_rallies(12))
    (row,) = (row for state, row in table.rows.items() if state % FIRST_SITE_BIT == StateKind.RALLY + HAS_CHOICE)
    greedy_action = max(row.entries, key=lambda action: row.entries[action]["q"])
    expected_position = 26 + 6 * greedy_action
    bot = agent.render_bot(table)
    game = ScriptedGame(bot)
    game.env[b"debug"] = None
    assert {game.play_frame("OnGame", ballx=500)[0] for _ in range(50)} == {("moveto", expected_position)}
    assert f"wait at {expected_position}".encode() in bot.source


@pytest.mark.parametrize("is_learning", [False, True])
def test_trace_hook_receives_label_action_names_and_values(is_learning):
    agent = create_q_learning_agent("deferred", WAITING_BOT, points_per_game=2, positions=[50, 150], greed=1)
    table, _ = train_on_rallies(agent, generate_rallies(2))
    (state,) = (state for state in table.rows if state % FIRST_SITE_BIT == StateKind.RALLY + HAS_CHOICE)
    script = agent.render_learner(table) if is_learning else agent.render_bot(table)
    game = ScriptedGame(script)
    (decision,) = game.trace_frame("OnGame", ballx=500)
    assert f'label = "{decision.label}"' in script.source.decode()
    assert decision.action_names == [b"wait at 50", b"wait at 150"]
    assert decision.values == table.rows[state].list_q_values(0)
    assert game.commands == [("moveto", agent.config.positions[decision.action - 1])]
    assert decision.is_constant != is_learning


@pytest.mark.parametrize("name", THESIS_AGENTS)
def test_learner_uses_only_names_of_both_api_versions(name):
    script = create_q_learning_agent(name).render_learner(QTable())
    for api_version in API_VERSIONS:
        assert find_load_errors(script, api_version) + find_undefined_names(script, api_version) == []


def test_reduced_has_13_states_and_three_choice_sites(real_1_0):
    encoder = CallPathEncoder(load_builtin_bot(real_1_0), "1.0")
    assert encoder.state_count == 13
    assert [site.position for site in encoder.bot.sites if site.position is not None] == [100, 100, 100]
    assert b"GPLv2" in encoder.bot.instrumented_source


def test_instrumentation_skips_strings_comments_fields_and_locals():
    source = 'call_sites = "moveto(1)" -- jump()\nfunction f(jump) jump() t.moveto(2) moveto (-3) end'
    bot = CallPathEncoder(create_bot(source), "1.0").bot
    assert bot.table_name != "call_sites"
    assert bot.instrumented_source.decode() == source.replace("moveto (-3)", f"{bot.table_name}[1].moveto (-3)")
