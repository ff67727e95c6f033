"""Compares a candidate with a control. Every claim that a bot is better than another one at a task comes from here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from bridge.core.events import LEFT
from bridge.evaluation.match_result import EVEN_SHARE, MatchResult
from bridge.evaluation.stats import (
    Interval,
    average_shares,
    compute_effective_sample_size,
    compute_mean_interval,
    compute_wilson_interval,
)

Tests = Sequence[MatchResult | None]
"""One bot's match against each opponent, with that bot as left. None stands for a bot against itself."""

_SELF_PLAY_SHARE = Interval(EVEN_SHARE, EVEN_SHARE, EVEN_SHARE)  # exact, by symmetry
_UNKNOWN_SHARE = Interval(EVEN_SHARE, 0.0, 1.0)  # of a match in which no rally finished


@dataclass(frozen=True)
class Comparison:
    """The shares of the points that a candidate and a control took from the same opponents.

    Attributes:
        candidate: The candidate's mean share, with its 95% interval. Repeated play counts once.
        control: The same for the control.
        difference: `candidate` minus `control`, with its 95% interval.
        independent_rallies: The number of independent rallies that would give both shares the same precision.
        deterministic_difference: `difference` with repeated play counted in full, if most of the play repeated itself.
            Such a pairing repeats it in every later match too, so this decides the comparison for these opponents.
    """

    candidate: Interval
    control: Interval
    difference: Interval
    independent_rallies: int
    deterministic_difference: Interval | None = None

    @property
    def is_better(self) -> bool:
        """Whether the candidate takes a significantly larger share."""
        return (self.deterministic_difference or self.difference).low > 0

    @property
    def is_worse(self) -> bool:
        """Whether the candidate takes a significantly smaller share."""
        return (self.deterministic_difference or self.difference).high < 0

    def as_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        return {
            "share": self.candidate.mean,
            "control_share": self.control.mean,
            "difference": self.difference.mean,
            "interval": [self.difference.low, self.difference.high],
            "independent_rallies": self.independent_rallies,
            "better": self.is_better,
            "worse": self.is_worse,
        }

    def __str__(self) -> str:
        text = "{:+.0%}, 95% interval {:+.0%} to {:+.0%}".format(*self.difference)
        text += f", from {self.independent_rallies:,} independent rallies"
        if self.deterministic_difference:
            text += "; most of the play repeated itself, and counted in full it gives "
            text += "{:+.0%} ({:+.0%} to {:+.0%}) for these pairings only".format(*self.deterministic_difference)
        return text


def compare_tests(candidate: Tests, control: Tests) -> Comparison:
    """Compare two bots' tests against the same opponents, in the same order and on the same seeds."""
    assert len(candidate) == len(control)
    comparison = compare_seeds([candidate], [control])
    if not is_repetitive([*candidate, *control]):
        return comparison
    difference = _subtract_shares(_estimate_share_with_repeats(candidate), _estimate_share_with_repeats(control))
    return replace(comparison, deterministic_difference=difference)


def compare_seeds(candidate: Sequence[Tests], control: Sequence[Tests]) -> Comparison:
    """Compare two methods by the tests of each training seed. All tests must have the same opponents.

    The interval is Welch's if the seeds of both methods vary, and otherwise Newcombe's.
    """
    candidate_share = estimate_share_over_seeds(candidate)
    control_share = estimate_share_over_seeds(control)
    candidate_shares = list_seed_shares(candidate)
    control_shares = list_seed_shares(control)
    if len(set(candidate_shares)) > 1 and len(set(control_shares)) > 1:
        difference = _clip_interval(compute_mean_interval(candidate_shares, minus=control_shares), lower_bound=-1)
    else:
        difference = _subtract_shares(candidate_share, control_share)
    rally_count = sum(test.effective_sample.size for tests in (*candidate, *control) for test in tests if test)
    return Comparison(candidate_share, control_share, difference, round(rally_count))


def estimate_share(tests: Tests) -> Interval:
    """Return the mean share of the points over the opponents, with its 95% interval. Repeated play counts once.

    An opponent against which no rally finished counts as 50%, with an interval from 0 to 100%.
    """
    return average_shares([_estimate_test_share(test) for test in tests])


def list_seed_shares(tests_by_seed: Sequence[Tests]) -> list[float]:
    """Return the mean share of each training seed."""
    return [estimate_share(tests).mean for tests in tests_by_seed]


def estimate_share_over_seeds(tests_by_seed: Sequence[Tests]) -> Interval:
    """Return the mean share over training seeds. If they do not vary, the interval is that of one seed's tests."""
    shares = list_seed_shares(tests_by_seed)
    if len(set(shares)) == 1:
        return estimate_share(tests_by_seed[0])
    return _clip_interval(compute_mean_interval(shares), lower_bound=0)


def is_repetitive(tests: Tests) -> bool:
    """Return whether more than half of the points in `tests` repeated earlier play."""
    played_tests = [test for test in tests if test]
    point_count = sum(test.rally_count for test in played_tests)
    return 2 * sum(test.repeated_points for test in played_tests) > point_count


def has_forfeited(tests: Sequence[MatchResult]) -> bool:
    """Return whether the tested bot forfeited a game."""
    return any(game.forfeiting_side == LEFT for test in tests for game in test.games)


def _estimate_test_share(test: MatchResult | None) -> Interval:
    if test is None:
        return _SELF_PLAY_SHARE
    return _UNKNOWN_SHARE if test.left_share is None else test.share_estimate


def _estimate_share_with_repeats(tests: Tests) -> Interval:
    shares = []
    for test in tests:
        if test and test.left_share is not None:
            sample_size = compute_effective_sample_size([game.point_winners for game in test.games])
            shares.append(Interval(test.left_share, *compute_wilson_interval(test.left_share, sample_size)))
        else:
            shares.append(_estimate_test_share(test))
    return average_shares(shares)


def _subtract_shares(first: Interval, second: Interval) -> Interval:
    """Return `first - second` for two independent shares, with Newcombe's 95% interval."""
    difference = first.mean - second.mean
    low = difference - math.hypot(first.mean - first.low, second.high - second.mean)
    high = difference + math.hypot(first.high - first.mean, second.mean - second.low)
    return Interval(difference, low, high)


def _clip_interval(interval: Interval, lower_bound: float) -> Interval:
    return Interval(interval.mean, max(interval.low, lower_bound), min(interval.high, 1))
