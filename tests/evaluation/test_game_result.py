"""The stored form of a game's result, and the scoring of a forfeit."""

import json

import pytest

from bridge.core.events import LEFT, RIGHT
from bridge.evaluation.game_result import GameResult, ScoreChange


def test_stored_form_has_points_as_lists_and_the_forfeiting_side_as_culprit():
    game = GameResult(outcome="stalled", forfeiting_side=LEFT, points=[ScoreChange(frame=90, left=1, right=0)])
    stored = json.loads(json.dumps(game.model_dump()))
    assert stored["points"] == [[90, 1, 0]]
    assert stored["culprit"] == LEFT
    loaded = GameResult.model_validate(stored)
    assert loaded == game
    assert loaded.points[0].frame == 90


@pytest.mark.parametrize(("target", "expected_score"), [(7, (2, 7)), (3, (2, 4))])
def test_forfeit_awards_the_target_score_with_a_lead_of_two(target, expected_score):
    game = GameResult(outcome="stalled", forfeiting_side=LEFT, target=target, points=[(90, 1, 0), (200, 2, 0)])
    assert game.score == expected_score
    assert game.winner == RIGHT
    assert game.point_winners == [LEFT] * 2 + [RIGHT] * expected_score[RIGHT]
    assert game.swap_sides().score == expected_score[::-1]
