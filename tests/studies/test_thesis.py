"""The verdicts on the thesis's claims, and its replication."""

import os
import re
from pathlib import Path

import pytest

import bridge
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.match_result import MatchResult
from bridge.evaluation.stats import Interval
from bridge.studies import thesis
from bridge.studies.claims import decide_claims, decide_exceeds
from bridge.studies.rescoring import rescore_game
from bridge.studies.sweeps import SweepResult
from bridge.studies.table_6 import PUBLISHED_ROWS, summarize_reading
from bridge.training.results import EvaluationResult

OMITTED_CONDITIONS = re.compile("row (?!01)|.* literal|wait at [19]|[12]")


def create_evaluations(*final_scores):
    """Return an evaluation for each final score. The frames differ by seed, so that no game counts as a repeat."""
    evaluations = []
    for seed, (left_score, right_score) in enumerate(final_scores):
        scores = [(left, 0) for left in range(1, left_score + 1)]
        scores += [(left_score, right) for right in range(1, right_score + 1)]
        points = [(seed + index * index, *score) for index, score in enumerate(scores)]
        match = MatchResult(("a", "b"), [GameResult(outcome="finished", points=points)], MatchConfig(), "1.0")
        evaluations.append(EvaluationResult(training={}, test=match))
    return evaluations


def test_verdicts_follow_from_the_scores():
    even_evaluations = create_evaluations(*[(20, 15), (15, 20)] * 5)
    evaluations = {
        "row 01": create_evaluations((20, 5)),
        "pure": create_evaluations((0, 20), (0, 20)),
        "deferred": even_evaluations,
        "standard": create_evaluations(*[(20, 2), (20, 3)] * 5),
        "untrained": even_evaluations,
    }
    claims = decide_claims(SweepResult(Path(), evaluations), True)
    assert [claim.verdict for claim in claims] == [
        "confirmed",  # hypothesis 1 fails
        "undecided",  # hypothesis 2 holds
        "confirmed",  # hypothesis 3 fails
        "refuted",  # every agent of table 6 loses
        "confirmed",  # pure never wins a point
        "undecided",  # deferred wins most games
        "confirmed",  # standard wins every game
        "undecided",  # deferred owes its edge to learning
        "confirmed",  # standard owes its edge to learning
    ]


@pytest.mark.parametrize(
    ("interval", "expected_verdict"),
    [
        (Interval(0.5, 0.46, 0.54), "equal within 5%"),
        (Interval(0.5, 0.4, 0.6), "undecided"),
        (Interval(0.53, 0.51, 0.55), "confirmed"),
        (Interval(0.48, 0.46, 0.5), "refuted"),
    ],
)
def test_verdict_depends_on_the_interval_around_the_threshold(interval, expected_verdict):
    assert decide_exceeds(interval, 0.5) == expected_verdict


@pytest.mark.parametrize("seed", range(3))
def test_rescored_side_out_game_equals_the_game_under_the_default_rules(seed):
    options = {"engine": "sim", "points": 8, "games": 1, "strength": 20, "seed": seed}
    (side_out_game,) = bridge.match("reduced", "reduced", rules="side_out", **options).games
    (expected,) = bridge.match("reduced", "reduced", **options).games
    rescored = rescore_game(side_out_game)
    assert (rescored.points, rescored.rallies, rescored.winner) == (expected.points, expected.rallies, expected.winner)


@pytest.mark.parametrize(
    ("test_scores", "is_reproduced"), [((9, 10, 11), True), ((1, 2, 3), False), ((2, 9, 22), False)]
)
def test_reading_reproduces_table_6_only_with_its_shares_and_no_win(test_scores, is_reproduced):
    evaluations = create_evaluations(*[(score, 20) for score in test_scores])
    for evaluation, training_score in zip(evaluations, ("50:100", "56:100", "62:100"), strict=True):
        evaluation.training["score"] = training_score
    assert summarize_reading(SweepResult(Path(), {"a": evaluations}), "a").reproduces_table == is_reproduced
    assert len(PUBLISHED_ROWS) == 26


def reduce_study(study):
    """Keep a few of the conditions of `study`, each with one seed and a minimal budget."""
    budget = {"rallies": 2} if "rallies" in study["settings"] else {"points": 1}
    overrides = budget | {"test_games": 1, "test_points": 1, "strength": 25}
    conditions = [
        condition | {"settings": condition.get("settings", {}) | overrides, "seeds": 1}
        for condition in study["conditions"]
        if not OMITTED_CONDITIONS.match(condition["name"])
    ]
    return study | {"conditions": conditions}


@pytest.mark.slow
def test_full_thesis_writes_its_files_and_resumes_at_a_reduced_size(monkeypatch, real_rendering):
    read_studies = thesis.read_thesis_studies
    monkeypatch.setattr(
        thesis,
        "read_thesis_studies",
        lambda full: {name: reduce_study(study) for name, study in read_studies(full).items()},
    )

    result = bridge.thesis(full=True, out="thesis")
    assert {"ladder.png", "waiting-position.png", "figure-10.png"} <= set(os.listdir("thesis"))
    assert "In table 6 every agent loses its test" in Path("thesis/results.md").read_text()
    assert bridge.thesis(full=True, out="thesis").claims == result.claims
