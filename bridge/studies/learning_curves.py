"""The learning curves of a sweep's trials: reading them, and plotting their mean for each condition."""

import math
from collections.abc import Mapping
from itertools import cycle, product
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import PercentFormatter

from bridge.core.runs import RunDirectory
from bridge.evaluation.stats import Interval, compute_mean_interval
from bridge.reporting import plots
from bridge.training.results import CURVE_FILE, SHARE_COLUMN_PREFIX
from bridge.training.tabular.checkpoint import EVALUATIONS_FILE

LINE_STYLES = ("-", "--", ":", "-.")  # each has ten colors
GREEDY_UNIT = "rallies"
CURVE_RESOLUTION = 20  # the number of values on a plotted curve


class LearningCurve(NamedTuple):
    """One trial's share of the rallies during training.

    Attributes:
        unit: What `amounts` counts: "points", which are rallies, or "samples". A greedy curve has GREEDY_UNIT.
        amounts: The amount of training, ascending.
        shares: The share of the rallies at each amount.
    """

    unit: str
    amounts: list[float]
    shares: list[float]

    def compute_area(self, end: float) -> float:
        """Return the area under the curve up to the amount `end`, divided by its width. That is its mean share."""
        amounts = [*(amount for amount in self.amounts if amount < end), end]
        shares = np.interp(amounts, self.amounts, self.shares)
        return float(np.trapezoid(shares, amounts) / (end - amounts[0]) if end > amounts[0] else shares[0])

    def find_first_amount(self, threshold: float) -> float:
        """Return the first amount at which the share is `threshold` or more. It is infinite if there is none."""
        return next(
            (amount for amount, share in zip(self.amounts, self.shares, strict=True) if share >= threshold), math.inf
        )


class CurveSummary(NamedTuple):
    """How fast the seeds of one condition learned.

    Attributes:
        area: The mean of their `LearningCurve.compute_area`, with its 95% interval.
        median_amount: The median of their `LearningCurve.find_first_amount`.
        reached_count: The number of seeds that reached the threshold.
    """

    area: Interval
    median_amount: float
    reached_count: int


def summarize_curves(
    curves_by_condition: Mapping[str, list[LearningCurve]], threshold: float
) -> dict[str, CurveSummary]:
    """Return each condition's summary. All areas cover the same range, which ends with the shortest curve."""
    end = min((curve.amounts[-1] for curves in curves_by_condition.values() for curve in curves), default=0)
    summaries = {}
    for condition, curves in curves_by_condition.items():
        amounts = [curve.find_first_amount(threshold) for curve in curves]
        area = compute_mean_interval([curve.compute_area(end) for curve in curves])
        summaries[condition] = CurveSummary(area, median(amounts), sum(map(math.isfinite, amounts)))
    return summaries


def read_learning_curve(trial: RunDirectory) -> LearningCurve | None:
    """Return the curve of a tabular or neural trial, or None if it played no points in training."""
    if rows := trial.read_csv(EVALUATIONS_FILE):
        return LearningCurve(GREEDY_UNIT, [int(row["rallies"]) for row in rows], [float(row["share"]) for row in rows])
    if points := trial.read_csv("points.csv"):
        bins = np.array_split([row["winner"] == "agent" for row in points], min(CURVE_RESOLUTION, len(points)))
        amounts = np.cumsum([len(wins) for wins in bins]).tolist()
        return LearningCurve("points", amounts, [float(wins.mean()) for wins in bins])
    rows = trial.read_csv(CURVE_FILE)
    share_column = next((name for row in rows[:1] for name in row if name.startswith(SHARE_COLUMN_PREFIX)), None)
    if share_column is None:
        return None
    rows = [row for row in rows if row[share_column]]
    return LearningCurve("samples", [int(row["steps"]) for row in rows], [float(row[share_column]) for row in rows])


def plot_learning_curves(
    curves_by_condition: Mapping[str, list[LearningCurve]], unit: str, control_shares: Mapping[str, float]
) -> Any:
    """Return axes with each condition's mean curve and its 95% band, over the range that all its seeds cover.

    Args:
        curves_by_condition: The curve of each seed.
        unit: The unit of all these curves.
        control_shares: The test share of each condition that does not train, drawn as a horizontal line.
    """
    axes = plots.create_axes(f"{'rallies' if unit == 'points' else unit} of training", "share of the rallies", height=4)
    for (condition, share), dashes in zip(control_shares.items(), cycle(("--", ":", "-."))):
        axes.axhline(share, color=plots.GRAY, linestyle=dashes, label=plots.escape_mathtext(condition))
    styles = cycle(product(LINE_STYLES, colormaps["tab10"].colors))  # type: ignore[attr-defined]
    for (condition, curves), (line_style, color) in zip(curves_by_condition.items(), styles, strict=False):
        start = max(curve.amounts[0] for curve in curves)
        end = min(curve.amounts[-1] for curve in curves)
        amounts = np.linspace(start, end, CURVE_RESOLUTION)
        if unit == GREEDY_UNIT:
            amounts = np.array([amount for amount in curves[0].amounts if amount <= end])
        shares = np.array([np.interp(amounts, curve.amounts, curve.shares) for curve in curves])  # [seed, amount]
        means, lows, highs = np.array([compute_mean_interval(column.tolist()) for column in shares.T]).T
        axes.plot(amounts, means, color=color, linestyle=line_style, label=plots.escape_mathtext(condition))
        if len(curves) > 1:
            axes.fill_between(amounts, lows.clip(0), highs.clip(max=1), color=color, alpha=0.15, linewidth=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.figure.legend(loc="outside right upper", frameon=False)
    return axes
