"""Matplotlib plots for reports. Figures are created without pyplot, so they need no display or global state."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bridge.evaluation.game_result import INITIAL_SCORE
from bridge.evaluation.match_result import EVEN_SHARE, MatchResult

BLUE = "#2a6fdb"
ORANGE = "#e0522d"
GRAY = "#8894a0"
GRID_COLOR = "#e6eaee"
FIGURE_WIDTH_INCHES = 8.5
MAX_LABELED_GAMES = 10  # the length of Matplotlib's color cycle
MARKER_THRESHOLD = 30  # a curve with fewer data points has a marker on each
MIN_WINDOW_SIZE = 20
WINDOWS_PER_CURVE = 10
FRAMES_PER_SECOND = 75


def create_axes(x_label: str = "", y_label: str = "", height: float = 3.2) -> Any:
    """Return the Matplotlib axes of a new figure in the reports' style. `height` is in inches."""
    axes = Figure((FIGURE_WIDTH_INCHES, height), dpi=100, layout="constrained").subplots()
    axes.set_xlabel(escape_mathtext(x_label), wrap=True)
    axes.set_ylabel(escape_mathtext(y_label), wrap=True)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def escape_mathtext(text: str) -> str:
    """Escape the dollar signs in `text`, which Matplotlib would parse as the delimiters of a formula."""
    return text.replace("$", r"\$")


def render_figure(axes: Any, file_format: str) -> bytes:
    """Return the figure of `axes` as the content of a file in `file_format`, such as "png" or "pdf"."""
    buffer = io.BytesIO()
    axes.figure.savefig(buffer, format=file_format)
    return buffer.getvalue()


def render_png(axes: Any) -> bytes:
    """Return the figure of `axes` as a PNG."""
    return render_figure(axes, "png")


def plot_score_difference(match: MatchResult) -> bytes:
    """Return a PNG of the left bot's lead over time, with one line for each game of `match`."""
    left_name, right_name = match.names
    axes = create_axes(
        f"game time in minutes, at {FRAMES_PER_SECOND} frames a second",
        "lead in points",
    )
    axes.set_title(escape_mathtext(f"{left_name} against {right_name}"), fontsize=10, wrap=True)
    axes.axhline(0, color=GRAY, linewidth=0.8)
    for game_number, game in enumerate(match.games, start=1):
        frames, left_scores, right_scores = np.array([INITIAL_SCORE, *game.points]).T
        if len(match.games) <= MAX_LABELED_GAMES:
            style: dict[str, str | None] = {"label": f"game {game_number}", "color": None}
        else:
            style = {"label": "a game" if game_number == 1 else None, "color": BLUE}
        minutes = frames / (60 * FRAMES_PER_SECOND)
        axes.step(minutes, left_scores - right_scores, where="post", linewidth=1.2, **style)
    axes.figure.legend(loc="outside right upper", frameon=False)
    return render_png(axes)


def plot_share_curve(
    x_values: Sequence[float],
    shares: Sequence[float],
    x_label: str,
    y_label: str,
    untrained_share: float | None = None,
) -> bytes:
    """Return a PNG of a learning curve of `shares`, from 0 to 1, with `untrained_share` as a horizontal line."""
    axes = create_axes(x_label, y_label)
    marker = "." if len(x_values) < MARKER_THRESHOLD else ""
    axes.plot(x_values, shares, color=BLUE, marker=marker, label="while learning")
    if untrained_share is not None:
        axes.axhline(untrained_share, color=ORANGE, linestyle="--", label="untrained, in its test")
    axes.set_ylim(-0.02, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color=GRID_COLOR)
    axes.legend(frameon=False)
    return render_png(axes)


def plot_running_share(point_results: Sequence[float], untrained_share: float | None = None) -> bytes:
    """Return a PNG of the moving average of `point_results`, which has 1 for each point won and 0 for each lost."""
    point_count = len(point_results)
    window_size = max(min(point_count, MIN_WINDOW_SIZE), point_count // WINDOWS_PER_CURVE, 1)
    cumulative_wins = np.cumsum([0, *point_results])
    shares = (cumulative_wins[window_size:] - cumulative_wins[:-window_size]) / window_size
    return plot_share_curve(
        range(window_size, point_count + 1),
        shares.tolist(),
        "rallies played",
        f"share of the last {window_size:,} rallies",
        untrained_share,
    )


def plot_intervals(intervals: Mapping[str, tuple[float, float, float]], x_label: str, baseline: float) -> Any:
    """Return the axes of a forest plot.

    Args:
        intervals: Each row's estimate, lower bound and upper bound, by its label.
        x_label: The label of the x axis.
        baseline: The position of a vertical reference line.
    """
    axes = create_axes(x_label, height=0.9 + 0.32 * len(intervals))
    axes.axvline(baseline, color=GRAY, linewidth=0.8)
    for row, (mean, low, high) in enumerate(intervals.values()):
        axes.plot([low, high], [row, row], color=BLUE, linewidth=2)
        axes.plot(mean, row, "o", color=BLUE)
    axes.set_yticks(range(len(intervals)), map(escape_mathtext, intervals))
    axes.set_ylim(len(intervals) - 0.5, -0.5)  # the first row is at the top
    return axes


def plot_shares_by_seed(conditions: Mapping[str, tuple[Sequence[float], tuple[float, float, float]]]) -> Any:
    """Return the axes of a forest plot of shares, with a dot for each seed.

    Args:
        conditions: By name, the share of each seed, and the mean share with its lower and upper bound.
    """
    intervals = {name: interval for name, (_, interval) in conditions.items()}
    axes = plot_intervals(intervals, "share of the rallies, with its 95% interval", EVEN_SHARE)
    for row, (seed_shares, _) in enumerate(conditions.values()):
        axes.plot(seed_shares, [row + 0.25] * len(seed_shares), ".", color=GRAY)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return axes
