"""95% confidence intervals for a bot's share of the points."""

import math
import warnings
from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist, fmean
from typing import NamedTuple

SIGNIFICANCE_LEVEL = 0.05
Z95 = NormalDist().inv_cdf(1 - SIGNIFICANCE_LEVEL / 2)
MAX_AUTOCORRELATION = 0.95  # keeps the effective sample size above zero
_ROOT_SEARCH_MARGIN = 1e-12  # the log-likelihood is infinite at exactly 0 and 1


class Interval(NamedTuple):
    """An estimate with the lower and upper bound of its 95% confidence interval."""

    mean: float
    low: float
    high: float


def compute_wilson_interval(share: float, sample_size: float, z: float = Z95) -> tuple[float, float]:
    """Return the lower and upper bound of the Wilson score interval for a binomial proportion.

    Args:
        share: The observed proportion.
        sample_size: The number of independent trials. It need not be an integer.
        z: The quantile of the standard normal distribution that sets the confidence level.
    """
    if sample_size == 0:
        return 0.0, 1.0
    center = share + z * z / (2 * sample_size)
    half_width = z * math.sqrt(share * (1 - share) / sample_size + z * z / (4 * sample_size * sample_size))
    denominator = 1 + z * z / sample_size
    return max(0.0, (center - half_width) / denominator), min(1.0, (center + half_width) / denominator)


def compute_anytime_interval(share: float, sample_size: float) -> tuple[float, float]:
    """Return the lower and upper bound of an anytime-valid interval for a binomial proportion.

    This is Robbins's beta-mixture confidence sequence with a uniform prior. Its coverage holds at all sample sizes
    simultaneously, so a match may stop depending on its result.

    Args:
        share: The observed proportion.
        sample_size: The number of independent trials. It need not be an integer.
    """
    from scipy.optimize import brentq  # SciPy is slow to import
    from scipy.special import betaln, xlogy

    wins = share * sample_size
    losses = (1 - share) * sample_size

    def compute_log_ratio(probability: float) -> float:
        """Return a value that is positive if `probability` is inside the interval."""
        log_likelihood = xlogy(wins, probability) + xlogy(losses, 1 - probability)
        return log_likelihood - betaln(wins + 1, losses + 1) - math.log(SIGNIFICANCE_LEVEL)

    def find_bound(limit: float) -> float:
        return float(brentq(compute_log_ratio, limit, share) if compute_log_ratio(limit) < 0 else round(limit))

    return find_bound(_ROOT_SEARCH_MARGIN), find_bound(1 - _ROOT_SEARCH_MARGIN)


def compute_mean_interval(values: Sequence[float], minus: Sequence[float] = ()) -> Interval:
    """Return the mean of `values` with Student's t interval. It is unbounded if a sample has only one value.

    Args:
        values: Independent measurements, such as one for each training seed.
        minus: A second, independent sample. If given, the result is the difference of the means with Welch's interval.
    """
    from scipy.stats import ttest_1samp, ttest_ind  # SciPy is slow to import

    mean = fmean(values) - (fmean(minus) if minus else 0)
    if len(values) < 2 or len(minus) == 1:
        return Interval(mean, -math.inf, math.inf)
    if len(set(values)) == 1 and len(set(minus)) <= 1:
        return Interval(mean, mean, mean)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # SciPy warns if one of the samples has no variance
        t_test = ttest_ind(values, minus, equal_var=False) if minus else ttest_1samp(values, 0)
    low, high = t_test.confidence_interval()
    return Interval(mean, float(low), float(high))


def average_shares(shares: Sequence[tuple[float, float, float]]) -> Interval:
    """Return the mean of independent shares. Their lower and their upper margins each add in quadrature.

    Args:
        shares: For each share, its estimate, lower bound and upper bound.
    """
    mean = fmean(share for share, _, _ in shares)
    lower_margin = math.hypot(*(share - low for share, low, _ in shares)) / len(shares)
    upper_margin = math.hypot(*(high - share for share, _, high in shares)) / len(shares)
    return Interval(mean, mean - lower_margin, mean + upper_margin)


def compute_effective_sample_size(winners_by_game: Sequence[Sequence[int]]) -> float:
    """Return the number of independent points that give the same precision as the points played.

    The winner of a point serves next, so consecutive points are correlated. They are modelled as a two-state Markov
    chain. With lag-1 autocorrelation r, n points have the effective sample size n * (1 - r) / (1 + r). A negative r
    counts as 0.

    Args:
        winners_by_game: For each game, the side that won each point, 0 or 1, in order.
    """
    next_winners: tuple[list[int], list[int]] = ([], [])  # indexed by the winner of the previous point
    for winners in winners_by_game:
        for previous_winner, winner in pairwise(winners):
            next_winners[previous_winner].append(winner)
    autocorrelation = fmean(next_winners[1]) - fmean(next_winners[0]) if all(next_winners) else 0.0
    autocorrelation = min(max(autocorrelation, 0.0), MAX_AUTOCORRELATION)
    point_count = sum(map(len, winners_by_game))
    return point_count * (1 - autocorrelation) / (1 + autocorrelation)


def count_repeated_tail(items: Sequence[object]) -> int:
    """Return how many items at the end of `items` repeat a cycle: 3 for [7, 1, 2, 1, 2, 1].

    This is the maximum of the Knuth-Morris-Pratt prefix function of the reversed sequence.
    """
    reversed_items = items[::-1]
    border_lengths = [0]
    for item in reversed_items[1:]:
        length = border_lengths[-1]
        while length and item != reversed_items[length]:
            length = border_lengths[length - 1]
        border_lengths.append(length + (item == reversed_items[length]))
    return max(border_lengths)
