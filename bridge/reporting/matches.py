"""The report sections that describe a match."""

from collections import Counter

from bridge.core.engine import format_strength
from bridge.core.events import LEFT, RIGHT
from bridge.core.tables import Table, format_share
from bridge.evaluation.diagnostics import format_diagnostics
from bridge.evaluation.match_result import MatchResult
from bridge.reporting import plots
from bridge.reporting.page import Section


def create_match_section(heading: str, match: MatchResult, has_plot: bool = True) -> Section:
    """Return a section with a table of both bots' results and, if `has_plot`, the score difference over time."""
    config = match.settings
    lines = [
        f"Engine {config.engine}, game {match.game_version}, strength {format_strength(config.strength)}, "
        f"rules {match.rules or 'default'}, seed {config.seed}; {match.frames:,} frames."
    ]
    if match.repeated_points:
        lines.append(f"{match.repeated_points:,} rallies repeated earlier play, which the interval counts only once.")
    lines += format_diagnostics(match.diagnostics)
    return Section(
        heading, "\n".join(lines), _tabulate_match(match), plots.plot_score_difference(match) if has_plot else None
    )


def _tabulate_match(match: MatchResult) -> Table:
    rows: list[list[object]] = [
        ["games", match.left_wins, match.right_wins],
        ["points", match.left_points, match.right_points],
    ]
    if match.rules:
        rows.append(["rallies", match.left_rallies, match.right_rallies])
    if (share := match.left_share) is not None:
        low, high = match.interval
        rows.append(
            ["share of the rallies (95%)", format_share(share, low, high), format_share(1 - share, 1 - high, 1 - low)]
        )
    rallies = [rally for game in match.games for rally in game.rallies]
    if rallies:
        serve_wins = [[rally.winner == side for rally in rallies if rally.server == side] for side in (LEFT, RIGHT)]
        rows.append(["won on serve", *(f"{sum(wins)} of {len(wins)}" for wins in serve_wins)])
    losses = Counter((rally.description, 1 - rally.winner) for rally in rallies)
    for cause, _ in Counter(rally.description for rally in rallies).most_common():
        rows.append([f"lost by {cause}", losses[cause, LEFT], losses[cause, RIGHT]])
    return Table(["", *match.names], rows)
