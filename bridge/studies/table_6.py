"""Table 6 of the thesis: its published scores, and whether a reading of the text reproduces them."""

from typing import NamedTuple

from bridge.evaluation.stats import Interval, compute_mean_interval
from bridge.studies.sweeps import SweepResult

type Score = tuple[int, int]  # the agent's points and the opponent's


class PublishedScores(NamedTuple):
    training: Score
    test: Score


PUBLISHED_ROWS = [
    PublishedScores((11, 20), (6, 20)),
    PublishedScores((11, 20), (12, 20)),
    PublishedScores((7, 20), (10, 20)),
    PublishedScores((20, 18), (8, 20)),
    PublishedScores((14, 20), (14, 20)),
    PublishedScores((10, 20), (17, 20)),
    PublishedScores((7, 20), (10, 20)),
    PublishedScores((4, 20), (9, 20)),
    PublishedScores((7, 20), (17, 20)),
    PublishedScores((15, 20), (10, 20)),
    PublishedScores((15, 20), (8, 20)),
    PublishedScores((20, 6), (9, 20)),
    PublishedScores((20, 22), (17, 20)),
    PublishedScores((20, 16), (4, 20)),
    PublishedScores((22, 20), (10, 20)),
    PublishedScores((20, 17), (10, 20)),
    PublishedScores((74, 100), (3, 20)),
    PublishedScores((56, 100), (10, 20)),
    PublishedScores((57, 100), (4, 20)),
    PublishedScores((62, 100), (9, 20)),
    PublishedScores((56, 100), (4, 20)),
    PublishedScores((69, 100), (9, 20)),
    PublishedScores((481, 1000), (13, 20)),
    PublishedScores((569, 1000), (15, 20)),
    PublishedScores((598, 1000), (8, 20)),
    PublishedScores((518, 1000), (12, 20)),
]


class ReadingResult(NamedTuple):
    """What Standard SQL scores under one reading.

    Attributes:
        training_share: Its share of the points in training, with the 95% interval over the seeds.
        test_share: The same in the test.
        lost_games: The number of test games that it lost.
        game_count: The number of test games.
    """

    training_share: Interval
    test_share: Interval
    lost_games: int
    game_count: int

    @property
    def reproduces_table(self) -> bool:
        """Whether it lost every test, and both intervals contain the published shares."""
        shares = zip((self.training_share, self.test_share), compute_published_shares(), strict=True)
        return self.lost_games == self.game_count and all(ours.low <= theirs <= ours.high for ours, theirs in shares)


def compute_published_shares() -> tuple[float, float]:
    """Return the agents' share of all points of table 6, in training and in the tests."""
    return _compute_share([row.training for row in PUBLISHED_ROWS]), _compute_share(
        [row.test for row in PUBLISHED_ROWS]
    )


def summarize_reading(results: SweepResult, condition: str) -> ReadingResult:
    """Return the result of `condition`, whose seeds were trained and tested like a row of table 6."""
    training_scores = [trial.training["score"].split(":") for trial in results.evaluations[condition]]
    tests = results.list_tests(condition)
    return ReadingResult(
        training_share=_estimate_share([(int(won), int(lost)) for won, lost in training_scores]),
        test_share=_estimate_share([(test.left_points, test.right_points) for test in tests]),
        lost_games=sum(test.right_wins for test in tests),
        game_count=sum(len(test.games) for test in tests),
    )


def _compute_share(scores: list[Score]) -> float:
    return sum(won for won, _ in scores) / max(sum(map(sum, scores)), 1)


def _estimate_share(scores: list[Score]) -> Interval:
    mean, low, high = compute_mean_interval([_compute_share([score]) for score in scores])
    return Interval(mean, max(low, 0), min(high, 1))
