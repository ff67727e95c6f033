"""Prints matches as a Markdown table, each row as soon as its match finishes."""

from collections.abc import Iterable

from bridge.core.tables import format_share
from bridge.evaluation.match_result import MatchResult

COLUMNS = (
    "player",
    "opponent",
    "game",
    "strength",
    "points",
    "share (95%)",
    "frames a point",
    "ms a frame",
    "unfinished",
)


def print_match_table(matches: Iterable[MatchResult]) -> None:
    """Print the header, and then one row for each of `matches`."""
    _print_row(COLUMNS)
    print("|---" * len(COLUMNS) + "|")
    for match in matches:
        point_count = match.left_points + match.right_points
        _print_row(
            [
                *match.names,
                match.game_version,
                match.settings.strength,
                f"{match.left_points}:{match.right_points}",
                format_share(match.left_share or 0, *match.interval),
                f"{match.frames // max(point_count, 1):,}",
                f"{1000 * match.seconds / match.frames:.2f}",
                len(match.unfinished),
            ]
        )


def _print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
