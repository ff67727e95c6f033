"""The comparison of a candidate with a control, and the results that are built on it."""

from pathlib import Path

import pytest

from bridge.api.exploiting import ExploitResult
from bridge.evaluation.comparison import (
    compare_seeds,
    compare_tests,
    estimate_share,
    estimate_share_over_seeds,
    has_forfeited,
)
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.gauntlet_result import GauntletResult
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.match_result import MatchResult
from bridge.studies.sweeps import SweepResult
from bridge.training.results import EvaluationResult
from bridge.training.tuning.improve_result import Improvement, ImproveResult


def create_match(wins, losses, opponent="opponent", first_hash=0, is_repeated=False, **game_fields):
    """Return a match of one game, in which the wins are spread evenly."""
    count = wins + losses
    points = [(index, index * wins // count, index - index * wins // count) for index in range(1, count + 1)]
    hashes = [7] * count if is_repeated else list(range(first_hash, first_hash + count))
    game = GameResult(**{"outcome": "finished", "points": points, "rally_hashes": hashes} | game_fields)
    return MatchResult(("bot", opponent), [game], MatchConfig(), "1.1.1")


def create_evaluation(test, *further_tests, **fields):
    metrics = {"seconds": 60, "changed": 1, "choices": 2, "rallies": 3}
    return EvaluationResult(training=metrics, test=test, further_tests=list(further_tests), **fields)


def test_difference_has_newcombes_published_interval():
    comparison = compare_tests([create_match(56, 14)], [create_match(48, 32)])
    assert comparison.difference == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)  # Newcombe 1998, table II
    assert comparison.independent_rallies == 150
    assert comparison.is_better and not comparison.is_worse


def test_repeated_play_decides_a_comparison_only_with_a_caveat():
    comparison = compare_tests([create_match(50, 0, is_repeated=True)], [None])
    assert comparison.independent_rallies == 1
    assert comparison.is_better
    assert "for these pairings only" in str(comparison)


def test_forfeit_is_attributed_to_the_tested_bot_only():
    assert has_forfeited([create_match(9, 0, outcome="stalled", forfeiting_side=0)])
    assert not has_forfeited([create_match(9, 0, outcome="stalled", forfeiting_side=1)])


def test_opponent_without_a_finished_rally_counts_as_even():
    share = estimate_share([create_match(90, 10), create_match(0, 0)])
    assert share.mean == pytest.approx(0.7)
    assert share.low < 0.46


def test_tied_seeds_give_an_interval_of_positive_width():
    candidate = [[create_match(3, 1, first_hash=10 * seed)] for seed in range(3)]
    control = [[create_match(2, 2, first_hash=10 * seed)] for seed in range(3)]
    difference = compare_seeds(candidate, control).difference
    assert difference.mean == 0.25
    assert difference.low < 0 < difference.high


def test_share_over_few_seeds_stays_between_0_and_1():
    assert estimate_share_over_seeds([[create_match(1, 3)], [create_match(3, 1)]]) == (0.5, 0, 1)


def test_sweep_reports_every_opponent():
    result = SweepResult(
        Path(), {"mine": [create_evaluation(create_match(9, 1, "weak"), create_match(1, 9, "strong"))]}
    )
    assert result.share("mine").mean == 0.5
    assert "mine against weak " in str(result) and "mine against strong " in str(result)


def test_sweep_reports_a_test_that_repeated_itself():
    result = SweepResult(Path(), {"mine": [create_evaluation(create_match(275, 277, is_repeated=True))]})
    assert "551 of the 552 test points repeated earlier play" in str(result)


@pytest.mark.parametrize(
    ("trained", "initial", "expected_share", "expected_text"),
    [
        ((0, 12), (50, 50), 0.5, "found nothing, and made the network worse"),
        ((99, 1), (98, 2), 0.99, "The search found nothing:"),
        ((80, 20), (50, 50), 0.8, "found a weakness"),
    ],
)
def test_exploit_reports_the_better_network(trained, initial, expected_share, expected_text):
    evaluation = create_evaluation(create_match(*trained), controls={"untrained": [create_match(*initial)]})
    result = ExploitResult(Path(), evaluation)
    assert result.as_dict()["share"] == result.test.left_share == expected_share
    assert expected_text in str(result)


def test_improve_headline_names_a_regression_against_the_holdout():
    evaluation = create_evaluation(
        create_match(86, 14), holdouts=[create_match(7, 93, "Union")], controls={"base": [None, create_match(40, 60)]}
    )
    headline = str(ImproveResult(Path(), Improvement("mine", True, []), evaluation)).splitlines()[0]
    assert "got worse against the holdout Union (-33%" in headline
    assert "is improved" not in headline


def test_gauntlet_pairs_the_matches_of_two_bots_by_opponent():
    def create_result(name, matches, control=None):
        return GauntletResult(name, matches, ["old/broken"], MatchConfig(frame_limit=12_500), "1.0", control)

    control = create_result("old", {"b": create_match(20, 80), "a": create_match(40, 60), "c": create_match(5, 5)})
    matches = {"a": create_match(90, 10), "b": create_match(95, 5), "c": create_match(0, 0)}
    text = str(create_result("new", matches, control))
    assert "fail to load or never serve: old/broken" in text
    assert "No rally finished within 0 frames, so these count as 50%: c" in text
    assert "new is better than old: +42%" in text
