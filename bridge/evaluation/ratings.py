"""Bradley-Terry ratings on the Elo scale: a difference of 400 means ten points won for each point lost."""

from typing import NamedTuple

import numpy as np

from bridge.evaluation.stats import Z95

ELO_PER_LOGIT = 400 / np.log(10)
PRIOR_POINTS = 0.5
MAX_NEWTON_ITERATIONS = 200
CONVERGENCE_TOLERANCE = 1e-10


class RatingFit(NamedTuple):
    """The result of `fit_bradley_terry`.

    Attributes:
        ratings: Each bot's rating, shape [bot_count]. Their mean is 0.
        margins: The half-width of each rating's 95% interval, shape [bot_count].
    """

    ratings: np.ndarray
    margins: np.ndarray


def fit_bradley_terry(points_won: np.ndarray, prior_points: float = PRIOR_POINTS) -> RatingFit:
    """Return the maximum-likelihood ratings, computed by Newton's method.

    Args:
        points_won: Shape [bot_count, bot_count]. Entry [i, j] is the number of independent points that i won against j.
        prior_points: Added to both sides of each pairing, so that a bot without points has a finite rating.
    """
    bot_count = len(points_won)
    points_won = points_won + prior_points * (1 - np.eye(bot_count))
    points_played = points_won + points_won.T
    logits = np.zeros(bot_count)
    for _ in range(MAX_NEWTON_ITERATIONS):
        win_probabilities = 1 / (1 + np.exp(logits[None, :] - logits[:, None]))
        variances = points_played * win_probabilities * win_probabilities.T
        fisher_information = np.diag(variances.sum(1)) - variances
        # The matrix is singular, because adding a constant to all logits changes no probability.
        covariance = np.linalg.pinv(fisher_information, hermitian=True, rcond=1e-12)
        gradient = (points_won - points_played * win_probabilities).sum(1)
        newton_step = covariance @ gradient
        step_size = np.abs(newton_step).max()
        logits += newton_step / max(1, step_size)
        if step_size < CONVERGENCE_TOLERANCE:
            break
    return RatingFit(
        ratings=ELO_PER_LOGIT * (logits - logits.mean()),
        margins=ELO_PER_LOGIT * Z95 * np.sqrt(np.diag(covariance)),
    )
