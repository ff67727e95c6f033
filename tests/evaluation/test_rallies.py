"""The cause of each point, on both engines."""

from bridge.core.engine import GameSetup
from bridge.core.events import LEFT, RIGHT
from bridge.evaluation.engines import load_rules
from bridge.evaluation.runner import play_game
from tests.helpers import CHASER, IDLE_BOT, create_bot

NET_X = 400
TOO_MANY_TOUCHES_BOT = """function OnServe() moveto(ballx()) if math.abs(ballx() - posx()) < 3 then jump() end end
function OnOpponentServe() end function OnGame() moveto(ballx()) end"""
BACKWARD_SERVE_BOT = """function OnServe() moveto(215) if math.abs(posx() - 215) < 5 then jump() end end
function OnOpponentServe() end function OnGame() moveto(360) end"""
RANDOM_BOT = """function OnGame() moveto(ballx() + math.random(-45, 30)) if math.random() < 0.1 then jump() end end
OnServe, OnOpponentServe = OnGame, OnGame"""


def assert_server_loses_first_rally(engine, server_source, expected_cause):
    setup = GameSetup(create_bot(server_source), create_bot(CHASER), points=1, strength=0)
    rally = play_game(engine, setup).rallies[0]
    assert (rally.server, rally.winner, rally.cause) == (LEFT, RIGHT, expected_cause)
    assert rally.x < NET_X


def test_both_engines_report_the_same_rallies(real, sim):
    setup = GameSetup(create_bot(RANDOM_BOT), create_bot(RANDOM_BOT), points=150, strength=0, seed=4)
    rallies = play_game(real, setup).rallies
    assert rallies == play_game(sim, setup).rallies
    cause_kinds = {(rally.cause.split()[-1], rally.touched) for rally in rallies}
    assert cause_kinds >= {("ground", False), ("ground", True), ("crossed", True), ("touch", True)}


def test_too_many_touches_is_reported_as_the_cause(real):
    expected_cause = "fifth touch" if real.version == "1.1" else "fourth touch"
    assert_server_loses_first_rally(real, TOO_MANY_TOUCHES_BOT, expected_cause)


def test_failed_serve_is_reported_as_the_cause(real):
    assert_server_loses_first_rally(real, BACKWARD_SERVE_BOT, "serve never crossed")


def play_by_rules(engine, name, points):
    bot = create_bot(RANDOM_BOT)
    return play_game(engine, GameSetup(bot, bot, points, strength=0, seed=4, rules=load_rules(name, engine)))


def test_point_for_a_wall_hit_is_not_a_rally(real):
    result = play_by_rules(real, "firewall", points=8)
    wall_points = sum(result.score) - 10 * len(result.rallies)
    assert wall_points > 0
    assert "rules" not in {rally.cause for rally in result.rallies}


def test_forfeit_awards_as_many_rallies_under_rules_that_multiply_the_target(real, sim):
    idle_bot = create_bot(IDLE_BOT)
    for engine in (real, sim):
        result = play_game(engine, GameSetup(idle_bot, idle_bot, points=3, rules=load_rules("firewall", engine)))
        assert (result.outcome, result.score) == ("stalled", (0, 30))
        assert result.point_winners == [RIGHT] * 3


def test_rally_without_a_point_is_counted(real):
    result = play_by_rules(real, "side_out", points=6)
    serve_wins = [sum(rally.winner == rally.server == side for rally in result.rallies) for side in (LEFT, RIGHT)]
    assert tuple(serve_wins) == result.score
    assert len(result.rallies) > sum(result.score)


def test_tennis_names_the_second_touch_and_the_ground(real):
    assert {"second touch", "ground"} <= {rally.cause for rally in play_by_rules(real, "tennis", points=40).rallies}
