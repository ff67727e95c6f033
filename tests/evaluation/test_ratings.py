"""Bradley-Terry ratings, on numbers that can be checked by hand and by simulated coverage."""

import numpy as np
import pytest

from bridge.evaluation.ratings import fit_bradley_terry


def test_ten_points_to_one_is_a_rating_difference_of_400():
    fit = fit_bradley_terry(np.array([[0, 100.0], [10, 0]]), prior_points=0)
    assert fit.ratings == pytest.approx([200, -200])
    log_odds_standard_error = np.sqrt(1 / 100 + 1 / 10)
    assert fit.margins[0] == pytest.approx(1.96 * 400 / np.log(10) * log_odds_standard_error / 2, rel=1e-3)


def test_bot_without_points_has_a_finite_rating():
    assert np.isfinite(fit_bradley_terry(np.array([[0, 500.0, 500], [0, 0, 500], [0, 0, 0]]))).all()


def test_rating_intervals_have_95_percent_coverage():
    rng = np.random.default_rng(0)
    points_per_pairing = 120
    true_ratings = np.array([150.0, 50, -20, -180])
    win_probabilities = 1 / (1 + 10 ** ((true_ratings[None] - true_ratings[:, None]) / 400))
    is_covered = []
    for _ in range(500):
        upper_triangle = np.triu(rng.binomial(points_per_pairing, win_probabilities), 1)
        fit = fit_bradley_terry(upper_triangle + np.tril(points_per_pairing - upper_triangle.T, -1))
        is_covered.append(np.abs(fit.ratings - true_ratings) < fit.margins)
    assert 0.93 < np.mean(is_covered) < 0.97
