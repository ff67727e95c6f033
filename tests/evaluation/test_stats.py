"""The confidence intervals, on numbers that can be checked by hand and by simulated coverage."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bridge.evaluation.stats import (
    average_shares,
    compute_anytime_interval,
    compute_effective_sample_size,
    compute_mean_interval,
    compute_wilson_interval,
    count_repeated_tail,
)

T_QUANTILES = {3: 3.182, 4: 2.776}  # the 97.5% quantile of Student's t, by degrees of freedom


def sample_correlated_points(rng, share, autocorrelation, point_count):
    """Each point repeats the previous one with probability `autocorrelation`, and is otherwise independent."""
    independent_points = rng.random(point_count) < share
    repeat_flags = rng.random(point_count) < autocorrelation
    points = []
    for is_repeat, independent_point in zip(repeat_flags, independent_points, strict=True):
        points.append(points[-1] if is_repeat and points else int(independent_point))
    return points


def test_wilson_interval_without_a_win_has_its_closed_form():
    assert compute_wilson_interval(0, 20) == pytest.approx((0, 1.96**2 / (20 + 1.96**2)), abs=1e-4)


def test_wilson_interval_of_an_empty_sample_is_0_to_1():
    assert compute_wilson_interval(0, 0) == (0, 1)


@pytest.mark.parametrize(("win_count", "sample_size"), [(0, 20), (81, 263), (348, 674)])
def test_wilson_interval_equals_the_independent_implementation_in_scipy(win_count, sample_size):
    expected_interval = stats.binomtest(win_count, sample_size).proportion_ci(method="wilson")
    assert compute_wilson_interval(win_count / sample_size, sample_size) == pytest.approx(expected_interval)


def test_effective_sample_size_is_a_third_at_autocorrelation_one_half():
    # Side 1 wins 3 of the 4 points after its own, and 1 of the 4 after the other's: r = 3/4 - 1/4.
    assert compute_effective_sample_size([[0, 0, 0, 0, 1, 1, 1, 1, 0]]) == pytest.approx(9 * 0.5 / 1.5)


def test_effective_sample_size_does_not_exceed_the_point_count():
    assert compute_effective_sample_size([[0, 1, 0, 1, 0, 1]]) == 6


@pytest.mark.parametrize("autocorrelation", [0, 0.5])
def test_wilson_interval_of_the_effective_sample_has_95_percent_coverage(autocorrelation):
    rng = np.random.default_rng(0)
    games = [sample_correlated_points(rng, 0.6, autocorrelation, 200) for _ in range(1500)]
    intervals = [compute_wilson_interval(np.mean(points), compute_effective_sample_size([points])) for points in games]
    assert 0.93 < np.mean([low < 0.6 < high for low, high in intervals]) < 0.97


def test_anytime_interval_after_only_wins_has_its_closed_form():
    # With n wins of n, the bound solves p**n = 0.05 / (n + 1).
    assert compute_anytime_interval(1, 10) == pytest.approx(((0.05 / 11) ** (1 / 10), 1))


def test_sequential_test_has_few_false_positives_and_high_power():
    rng = np.random.default_rng(0)

    def simulate_rejection(true_share):
        """Return whether any of 12 looks, one every 100 points, excludes an even share."""
        win_counts = np.cumsum(rng.binomial(100, true_share, 12))
        intervals = (
            compute_anytime_interval(win_count / sample_size, sample_size)
            for win_count, sample_size in zip(win_counts, range(100, 1300, 100), strict=True)
        )
        return any(not low < 0.5 < high for low, high in intervals)

    assert np.mean([simulate_rejection(0.5) for _ in range(150)]) < 0.05
    assert np.mean([simulate_rejection(0.6) for _ in range(50)]) > 0.95


def test_mean_interval_uses_the_t_quantile():
    # The sample variance is 2.5, with 4 degrees of freedom.
    margin = T_QUANTILES[4] * math.sqrt(2.5 / 5)
    assert compute_mean_interval([1, 2, 3, 4, 5]) == pytest.approx((3, 3 - margin, 3 + margin), abs=1e-3)


def test_interval_of_a_difference_uses_the_welch_degrees_of_freedom():
    # The squared standard errors are 2/2 and 4/4. The degrees of freedom are (1 + 1)**2 / (1/1 + 1/3) = 3.
    margin = T_QUANTILES[3] * math.sqrt(1 + 1)
    assert compute_mean_interval([4, 6], minus=[0, 0, 0, 4]) == pytest.approx((4, 4 - margin, 4 + margin), abs=1e-3)


def test_mean_interval_of_one_value_is_unbounded():
    assert compute_mean_interval([0.5]) == (0.5, -math.inf, math.inf)


def test_margins_of_averaged_shares_add_in_quadrature():
    # The lower margins 0.03 and 0.04 give 0.05, and the upper margins 0.05 and 0.12 give 0.13.
    interval = average_shares([(0.4, 0.37, 0.45), (0.6, 0.56, 0.72)])
    assert interval == pytest.approx((0.5, 0.5 - 0.05 / 2, 0.5 + 0.13 / 2))


@given(st.lists(st.integers(0, 2), max_size=12))
def test_repeated_tail_equals_a_brute_force_search(items):
    tail_lengths = [
        len(items) - start - period
        for start in range(len(items))
        for period in range(1, len(items) - start + 1)
        if items[start + period :] == items[start : len(items) - period]
    ]
    assert count_repeated_tail(items) == max(tail_lengths, default=0)
