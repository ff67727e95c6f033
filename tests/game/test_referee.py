"""The referee that wraps the rules in the real game."""

from dataclasses import replace

import pytest

from bridge.core.engine import GameSetup
from bridge.core.events import RIGHT
from bridge.core.players import Script
from bridge.evaluation.runner import play_game
from bridge.lua.scripts import find_script
from tests.game.bots import FAILING_SERVER
from tests.helpers import CHASER, create_bot, load_builtin_bot


def load_builtin_rules(engine, name):
    return find_script(name, engine.get_builtin_files("rules"))


@pytest.mark.parametrize(("rules_name", "expected_target"), [("blitz", 2), ("firewall", 30), ("jumping_jack", 3)])
def test_game_ends_at_the_target_score_of_its_rules(real, rules_name, expected_target):
    rules = load_builtin_rules(real, rules_name)
    result = play_game(real, GameSetup(load_builtin_bot(real, "com_11"), create_bot(CHASER), points=3, rules=rules))
    is_winning = [max(left, right) >= expected_target and abs(left - right) >= 2 for _, left, right in result.points]
    assert result.outcome == "finished"
    assert is_winning == [False] * (len(is_winning) - 1) + [True]


def test_result_has_the_target_score_that_the_rules_set(real):
    rules = load_builtin_rules(real, "firewall")  # multiplies the target by 10
    result = play_game(real, GameSetup(FAILING_SERVER, FAILING_SERVER, points=30, strength=0, rules=rules))
    assert result.target == 300
    assert max(result.score) >= 300


def test_bots_see_the_requested_target_score(real_1_0):
    bot = create_bot(CHASER + "function OnOpponentServe() debug(getScoreToWin()) end")
    assert play_game(real_1_0, GameSetup(load_builtin_bot(real_1_0), bot, points=3)).output[RIGHT][0] == "3"


def test_globals_of_the_rules_do_not_affect_the_referee(real):
    source = b"""
        time, isgamerunning, servingplayer, print, tostring, math = 0, 0, 0, 0, 0, 0 -- globals that it uses
        frexp, frame, left_score, print_line, target_score, load_rules = 0, 0, 0, 0, 0, 0 -- its locals
        function OnGame() time = time + 1 end"""
    game = GameSetup(load_builtin_bot(real, "Union"), create_bot(CHASER), points=2, rules=Script("empty", b""))
    result = play_game(real, replace(game, rules=Script("mine", source)))
    assert result.points == play_game(real, game).points
    assert (result.outcome, result.errors) == ("finished", [])
