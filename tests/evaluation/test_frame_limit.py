"""`frame_limit` stops a game at exactly that frame, on both engines."""

from dataclasses import replace

from bridge.core.engine import GameSetup
from bridge.evaluation.match import play_match
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.runner import play_game
from tests.helpers import CHASER, create_bot, load_builtin_bot


def test_both_engines_stop_in_the_middle_of_a_rally_and_at_a_point(real, sim):
    setup = GameSetup(create_bot(CHASER), load_builtin_bot(sim), points=2, record=True)
    point_frame = play_game(sim, setup).points[0].frame
    for frame_limit, point_count in ((point_frame - 1, 0), (point_frame, 1)):
        results = [play_game(engine, replace(setup, frame_limit=frame_limit)) for engine in (real, sim)]
        assert {(game.outcome, game.frames, len(game.points)) for game in results} == {
            ("stopped", frame_limit, point_count)
        }
        assert results[0].keys == results[1].keys


def test_match_reports_stopped_games(sim):
    result = play_match(sim, [load_builtin_bot(sim)] * 2, MatchConfig(engine="sim", frame_limit=300))
    assert "1 of 1 games stopped at frame_limit=300" in str(result)
    assert result.unfinished[0]["message"] == "stopped at frame_limit=300"
