"""The result of a tournament: standings, the cross table, and their text and JSON forms."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict

import numpy as np

from bridge.core.tables import Table, TextResult
from bridge.evaluation.diagnostics import describe_lua_runtimes, format_diagnostics
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.match_result import MatchResult, collect_lua_runtimes
from bridge.evaluation.ratings import RatingFit, fit_bradley_terry

RATING_DECIMALS = 3  # without rounding, floating-point error would decide the order of equal ratings

_CountColumn = Literal["wins", "losses", "errors", "stalls", "hangs", "endless", "crashes"]
_COUNT_COLUMNS: tuple[_CountColumn, ...] = ("wins", "losses", "errors", "stalls", "hangs", "endless", "crashes")
_COLUMN_BY_OUTCOME: dict[str, _CountColumn] = {
    "stalled": "stalls",
    "hung": "hangs",
    "endless": "endless",
    "tied": "endless",
}


class Standing(TypedDict):
    """One bot's row in the standings.

    Attributes:
        bot: The bot's name.
        rating: Its Bradley-Terry rating on the Elo scale. The mean over all bots is 0.
        margin: The half-width of the rating's 95% interval.
        wins: The number of games that it won.
        losses: The number of games that it lost.
        errors: The number of runtime errors that it raised.
        stalls: The number of games in which it did not serve.
        hangs: The number of games in which it hung.
        endless: The number of its games with the outcome "endless" or "tied".
        crashes: The number of its games that did not finish for any other reason.
    """

    bot: str
    rating: float
    margin: float
    wins: int
    losses: int
    errors: int
    stalls: int
    hangs: int
    endless: int
    crashes: int


@dataclass(frozen=True)
class TournamentResult(TextResult):
    """The result of a round-robin tournament.

    Attributes:
        folder: The run directory.
        names: The names of the bots.
        matches: The match of each pairing, by the indices in `names` of its left and its right bot.
    """

    folder: Path
    names: list[str]
    matches: dict[tuple[int, int], MatchResult]

    @property
    def failed(self) -> bool:
        """Whether a game crashed."""
        return any(game.outcome == "crashed" for match in self.matches.values() for game in match.games)

    @property
    def conditions(self) -> str:
        """A description of the tournament's config, and of the number of repeated points."""
        first_match = next(iter(self.matches.values()))
        config = first_match.settings
        text = (
            f"{config.games} games to {config.points} points for each pairing; engine {config.engine}, "
            f"version {first_match.game_version}, strength {config.strength}, seed {config.seed}. Margins are 95%."
        )
        if config.jit:
            text += f" Runtime: {describe_lua_runtimes(collect_lua_runtimes(self.matches.values()))}."
        if repeated_points := sum(match.repeated_points for match in self.matches.values()):
            text += f" {repeated_points:,} points repeated earlier play, which the ratings count only once."
        return text

    def standings(self) -> list[Standing]:
        """Return one row for each bot, in descending order of rating. Equal ratings are ordered by name."""
        fit = self._fit_ratings()
        rows = [
            Standing(
                bot=name,
                rating=round(float(rating), RATING_DECIMALS) + 0.0,  # adding 0.0 converts -0.0 to 0.0
                margin=round(float(margin), RATING_DECIMALS),
                wins=0,
                losses=0,
                errors=0,
                stalls=0,
                hangs=0,
                endless=0,
                crashes=0,
            )
            for name, rating, margin in zip(self.names, fit.ratings, fit.margins, strict=True)
        ]
        for bot_indices, match in self.matches.items():
            for game in match.games:
                for side, bot_index in enumerate(bot_indices):
                    _add_game_counts(rows[bot_index], game, side)
        return sorted(rows, key=lambda row: (-row["rating"], row["bot"]))

    def ladder(self) -> Table:
        """Return the standings as a printable table."""
        rows = [
            [row["bot"], f"{row['rating']:+.0f} ± {row['margin']:.0f}", *(row[column] for column in _COUNT_COLUMNS)]
            for row in self.standings()
        ]
        return Table(["bot", "rating", *_COUNT_COLUMNS], rows)

    def cross_table(self) -> Table:
        """Return a table of each pairing's points, those of the row's bot first."""
        cells = {}
        for (left_index, right_index), match in self.matches.items():
            left_name = self.names[left_index]
            right_name = self.names[right_index]
            cells[left_name, right_name] = f"{match.left_points}:{match.right_points}"
            cells[right_name, left_name] = f"{match.right_points}:{match.left_points}"
        ranked_names = [row["bot"] for row in self.standings()]
        rows = [[name, *(cells.get((name, opponent), "") for opponent in ranked_names)] for name in ranked_names]
        return Table(["points", *ranked_names], rows)

    def as_dict(self) -> dict[str, Any]:
        """Return the object that `tournament --json` prints."""
        return {
            "folder": str(self.folder),
            "standings": self.standings(),
            "lua_runtime": collect_lua_runtimes(self.matches.values()),
            "matches": [match.as_dict() for match in self.matches.values()],
        }

    def __str__(self) -> str:
        diagnostics = sum((match.diagnostics for match in self.matches.values()), Counter())
        lines = [
            str(self.ladder()),
            "",
            str(self.cross_table()),
            "",
            *format_diagnostics(diagnostics),
            self.conditions,
            f"Files: {self.folder} (open report.html)",
        ]
        return "\n".join(lines)

    def _fit_ratings(self) -> RatingFit:
        points_won = np.zeros((len(self.names), len(self.names)))
        for (left_index, right_index), match in self.matches.items():
            sample = match.effective_sample
            points_won[left_index, right_index] = sample.size * sample.share
            points_won[right_index, left_index] = sample.size * (1 - sample.share)
        return fit_bradley_terry(points_won)


def _add_game_counts(row: Standing, game: GameResult, side: int) -> None:
    """Add `game` to the row of the bot on `side`. An unfinished game counts for the forfeiting bot, or for both."""
    row["errors"] += game.count_errors(side)
    if game.winner == side:
        row["wins"] += 1
    elif game.winner is not None:
        row["losses"] += 1
    if game.outcome != "finished" and game.forfeiting_side in (side, None):
        row[_COLUMN_BY_OUTCOME.get(game.outcome, "crashes")] += 1
