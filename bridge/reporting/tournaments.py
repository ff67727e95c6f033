"""Writes the standings and the report of a tournament."""

from bridge.core.runs import RunDirectory
from bridge.evaluation.stats import Interval
from bridge.evaluation.tournament_result import Standing, TournamentResult
from bridge.reporting import plots
from bridge.reporting.matches import create_match_section
from bridge.reporting.page import Section, render_page

MAX_PLOTTED_MATCHES = 15


def write_tournament_files(result: TournamentResult, run: RunDirectory) -> None:
    """Write standings.csv and report.html into `run`."""
    standings = result.standings()
    run.write_csv("standings.csv", list(standings[0]), (list(row.values()) for row in standings))
    sections = [
        Section("Ladder", result.conditions, result.ladder(), _plot_ratings(standings)),
        Section("Cross table", "The row's points come first.", result.cross_table()),
        *_create_match_sections(result, standings),
    ]
    run.write("report.html", render_page("Tournament", sections))


def _plot_ratings(standings: list[Standing]) -> bytes:
    intervals = {
        row["bot"]: Interval(row["rating"], row["rating"] - row["margin"], row["rating"] + row["margin"])
        for row in standings
    }
    return plots.render_png(plots.plot_intervals(intervals, "rating", baseline=0))


def _create_match_sections(result: TournamentResult, standings: list[Standing]) -> list[Section]:
    """Return a section for each match, ordered by the rank of its weaker bot, then by that of its stronger bot."""
    rank_by_name = {row["bot"]: rank for rank, row in enumerate(standings)}
    matches = sorted(
        result.matches.values(), key=lambda match: sorted((rank_by_name[name] for name in match.names), reverse=True)
    )
    sections = []
    for index, match in enumerate(matches):
        sections.append(create_match_section(" against ".join(match.names), match, index < MAX_PLOTTED_MATCHES))
    return sections
