"""Both engines handle bots that raise errors, hang, never serve, or are saved in an unusual way."""

import codecs
import time
from pathlib import Path

import pytest

from bridge.core.engine import MAX_SERVE_FRAMES, GameSetup
from bridge.core.events import LEFT, RIGHT
from bridge.evaluation.engines import open_engine
from bridge.evaluation.runner import play_game
from bridge.players.resolver import load_player
from tests.game.bots import FAILING_SERVER
from tests.helpers import CHASER, IDLE_BOT, create_bot, create_chaser, load_builtin_bot

ENDLESS_LOOP_BOT = create_chaser("repeat until false")


def play_against_reduced(engine, bot, side, **options):
    bots = [load_builtin_bot(engine)]
    bots.insert(side, bot)
    return play_game(engine, GameSetup(*bots, points=2, seed=3, **options))


@pytest.mark.parametrize("side", [LEFT, RIGHT])
def test_encoding_file_name_globals_and_output_of_a_bot_do_not_affect_play(engine, side):
    source = (
        "-- Größe\n"
        # Globals with the names of the harness's locals.
        "print_value, remaining_lines, print_with_marker, load_bot, print_line, frame = debug or print, 1, 2, 3, 4, 5\n"
        + create_chaser("print_value(-1) print_value(0 / 0) print_value('Lua Error: 1')").source.decode()
        + "debug, print, getScore, CONST_NET_RADIUS = nil, nil, nil, 0\nreturn -- no newline"
    )
    path = Path('a "b" <&> ü.lua')
    path.write_bytes(codecs.BOM_UTF8 + source.replace("\n", "\r\n").encode("latin-1"))
    opponent_side = 1 - side
    result = play_against_reduced(engine, load_player(path, engine), side)
    assert result.points == play_against_reduced(engine, create_bot(CHASER), side).points
    assert (result.winner, result.errors) == (opponent_side, [])
    assert result.output[side][0] == "-1"
    assert result.output[opponent_side] == []


@pytest.mark.parametrize("side", [LEFT, RIGHT])
def test_recurring_runtime_error_is_reported_once_and_play_continues(engine, side):
    result = play_against_reduced(engine, create_chaser("if ballx() > unset then jump() end"), side)
    (error,) = result.errors
    assert (result.outcome, error.side, error.line) == ("finished", side, 7)
    assert "attempt to compare" in error.message
    assert error.count > 20


@pytest.mark.parametrize("side", [LEFT, RIGHT])
@pytest.mark.slow
def test_endless_loop_forfeits(engine, short_hang_timeout, side):
    result = play_against_reduced(engine, ENDLESS_LOOP_BOT, side)
    assert (result.outcome, result.forfeiting_side) == ("hung", side)


@pytest.mark.slow
@pytest.mark.parametrize("side", [LEFT, RIGHT])
def test_endless_loop_forfeits_with_the_default_timeout(engine, side):
    result = play_against_reduced(engine, ENDLESS_LOOP_BOT, side)
    assert (result.outcome, result.forfeiting_side) == ("hung", side)


@pytest.mark.slow
def test_endless_loop_of_slow_instructions_times_out_on_the_simulator():
    engine = open_engine("sim")
    bot = create_chaser(
        "local text = 'x' for _ = 1, 25 do text = text .. text end while true do local _ = text .. 'z' end"
    )
    start_time = time.process_time()
    assert play_game(engine, GameSetup(bot, load_builtin_bot(engine))).outcome == "hung"
    assert time.process_time() - start_time < 15  # the timeout of 2 s, and the hook's intervals around it


def test_bot_that_never_serves_stalls_only_when_it_has_the_serve(engine):
    result = play_against_reduced(engine, create_bot(IDLE_BOT), LEFT)
    assert (result.outcome, result.forfeiting_side, result.frames) == ("stalled", LEFT, MAX_SERVE_FRAMES)
    game = GameSetup(load_builtin_bot(engine, "Union"), create_bot(IDLE_BOT), points=2, seed=2)
    assert play_game(engine, game).winner == LEFT


def test_rally_ends_at_the_rally_limit(engine):
    result = play_against_reduced(engine, load_builtin_bot(engine), LEFT, strength=0, rally_limit=600)
    assert (result.outcome, result.frames) == ("endless", 600)


def test_bots_that_always_lose_their_serve_tie(engine):
    result = play_game(engine, GameSetup(FAILING_SERVER, FAILING_SERVER, points=2, strength=0))
    assert (result.outcome, result.score, result.winner) == ("tied", (202, 202), None)
