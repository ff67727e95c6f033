"""The result of a match, with its statistics and its text and JSON forms."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypedDict

from bridge.core.engine import format_strength
from bridge.core.events import LEFT, RIGHT, SIDE_NAMES, LuaRuntime, TerminationReason
from bridge.core.rallies import summarize_rallies
from bridge.core.tables import TextResult
from bridge.evaluation.diagnostics import (
    FAILURE_OUTCOMES,
    collect_diagnostics,
    describe_lua_runtimes,
    describe_termination,
    format_diagnostics,
)
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.stats import (
    Interval,
    compute_anytime_interval,
    compute_effective_sample_size,
    compute_wilson_interval,
    count_repeated_tail,
)

EVEN_SHARE = 0.5
EQUIVALENCE_MARGIN = 0.03  # two bots are equal if the whole interval is this close to EVEN_SHARE

Verdict = Literal["left is better", "right is better", "equal", "undecided"]


class EffectiveSample(NamedTuple):
    """The left bot's share of the points in the distinct games, and the number of independent points behind it."""

    share: float
    size: float


class UnfinishedGame(TypedDict):
    """An entry of `MatchResult.unfinished`. `game` counts from 1, and `bot` names the bot that forfeited, if any."""

    game: int
    outcome: TerminationReason
    bot: str | None
    message: str


class ErrorSummary(TypedDict):
    """An entry of `MatchResult.errors`. `bot` is None for the rules, or if Lua names no script."""

    bot: str | None
    line: int | None
    message: str
    count: int


class RallySummary(TypedDict):
    """An entry of `MatchResult.rallies`.

    Attributes:
        game: The game's number, from 1.
        frames: The number of frames since the previous point.
        server: "left" or "right".
        winner: "left" or "right".
        cause: "ground", the touch that was one too many, such as "fourth touch", "serve never crossed" or "rules".
        x: The ball's position, from 0 at the loser's back wall to 400 at the net.
        touched: Whether the loser touched the ball after the winner's last touch.
    """

    game: int
    frames: int
    server: str
    winner: str
    cause: str
    x: int
    touched: bool


@dataclass(frozen=True)
class MatchResult(TextResult):
    """The result of a match. Left and right mean the bots that were passed as `left` and `right`, in either court.

    Attributes:
        names: The names of the left and the right bot.
        games: The games in order. Side 0 is the left bot in each.
        settings: The config of the match.
        game_version: The version of the game that was played or simulated.
    """

    names: tuple[str, str]
    games: list[GameResult]
    settings: MatchConfig
    game_version: str

    @property
    def left_points(self) -> int:
        """The left bot's points in all games, including those awarded for a forfeit."""
        return sum(game.score[LEFT] for game in self.games)

    @property
    def right_points(self) -> int:
        """The right bot's points in all games, including those awarded for a forfeit."""
        return sum(game.score[RIGHT] for game in self.games)

    @property
    def left_rallies(self) -> int:
        """The number of rallies that the left bot won, including those that a forfeit awarded."""
        return sum(game.point_winners.count(LEFT) for game in self.games)

    @property
    def right_rallies(self) -> int:
        """The same for the right bot."""
        return sum(game.point_winners.count(RIGHT) for game in self.games)

    @property
    def rally_count(self) -> int:
        """The sum of `left_rallies` and `right_rallies`."""
        return self.left_rallies + self.right_rallies

    @property
    def rules(self) -> str | None:
        """The name or path of the rules, or None for the default ones."""
        return next((game.rules for game in self.games if game.rules), None)

    @property
    def share_unit(self) -> str:
        """What text calls the unit of `left_share`. Under the default rules each rally is a point."""
        return "rallies" if self.rules else "points"

    @property
    def left_wins(self) -> int:
        """The number of games that the left bot won."""
        return sum(game.winner == LEFT for game in self.games)

    @property
    def right_wins(self) -> int:
        """The number of games that the right bot won."""
        return sum(game.winner == RIGHT for game in self.games)

    @property
    def frames(self) -> int:
        """The number of frames in all games."""
        return sum(game.frames for game in self.games)

    @property
    def seconds(self) -> float:
        """The wall time of play summed over all games, without start-up."""
        return sum(game.seconds for game in self.games)

    @property
    def lua_runtime(self) -> dict[str, LuaRuntime | None]:
        """The runtime of "left" and of "right": "luajit" if any game used it, else "lua"; None if it is not Lua."""
        return {
            side_name: max(filter(None, (game.lua_runtimes[side] for game in self.games)), default=None)
            for side, side_name in enumerate(SIDE_NAMES)
        }

    @property
    def left_share(self) -> float | None:
        """The fraction of all rallies that the left bot won. None if no rally finished."""
        return self.left_rallies / self.rally_count if self.rally_count else None

    @property
    def distinct_games(self) -> list[GameResult]:
        """The games without duplicates, which occur if neither bot draws random numbers."""
        games_by_content = {
            (*game.points, *game.rally_hashes, game.forfeiting_side): game for game in reversed(self.games)
        }
        return list(games_by_content.values())[::-1]

    @property
    def repeated_points(self) -> int:
        """The number of points in duplicate games, and in repetitions of a cycle of rallies within a game."""
        point_count = sum(len(game.point_winners) for game in self.games)
        distinct_point_count = sum(
            len(game.point_winners) - count_repeated_tail(game.rally_hashes) for game in self.distinct_games
        )
        return point_count - distinct_point_count

    @property
    def effective_sample(self) -> EffectiveSample:
        """The sample behind `interval`. Repeated play counts once."""
        games = self.distinct_games
        winners_by_game = [game.point_winners for game in games]
        point_count = sum(map(len, winners_by_game))
        repeated_fraction = sum(count_repeated_tail(game.rally_hashes) for game in games) / max(point_count, 1)
        return EffectiveSample(
            share=sum(winners.count(LEFT) for winners in winners_by_game) / max(point_count, 1),
            size=compute_effective_sample_size(winners_by_game) * (1 - repeated_fraction),
        )

    @property
    def interval(self) -> tuple[float, float]:
        """The lower and upper bound of the 95% interval of `left_share`. It is anytime-valid in a sequential match."""
        sample = self.effective_sample
        if self.settings.sequential:
            return compute_anytime_interval(sample.share, sample.size)
        return compute_wilson_interval(sample.share, sample.size)

    @property
    def share_estimate(self) -> Interval:
        """The share of `effective_sample` together with `interval`."""
        return Interval(self.effective_sample.share, *self.interval)

    @property
    def verdict(self) -> Verdict:
        """Which bot is better according to `interval`."""
        low, high = self.interval
        if low > EVEN_SHARE:
            return "left is better"
        if high < EVEN_SHARE:
            return "right is better"
        return "equal" if max(EVEN_SHARE - low, high - EVEN_SHARE) <= EQUIVALENCE_MARGIN else "undecided"

    @property
    def failed(self) -> bool:
        """Whether a bot hung or a game crashed."""
        return any(game.outcome in FAILURE_OUTCOMES for game in self.games)

    @property
    def diagnostics(self) -> Counter[str]:
        """The count of each message about an abnormal termination or a runtime error."""
        return sum((collect_diagnostics(game, self.names) for game in self.games), Counter())

    @property
    def unfinished(self) -> list[UnfinishedGame]:
        """The games whose outcome is not "finished"."""
        return [
            UnfinishedGame(
                game=game_number,
                outcome=game.outcome,
                bot=self._get_name(game.forfeiting_side),
                message=describe_termination(game, self.names) or self._describe_frame_limit(),
            )
            for game_number, game in enumerate(self.games, start=1)
            if game.outcome != "finished"
        ]

    @property
    def errors(self) -> list[ErrorSummary]:
        """The distinct runtime errors, with their counts over all games."""
        counts = Counter[tuple[int | None, int | None, str]]()
        for game in self.games:
            for error in game.errors:
                counts[error.side, error.line, error.message] += error.count
        return [
            ErrorSummary(bot=self._get_name(side), line=line, message=message, count=count)
            for (side, line, message), count in counts.items()
        ]

    @property
    def rallies(self) -> list[RallySummary]:
        """The rallies of all games, in order."""
        return [
            RallySummary(
                game=game_number,
                frames=rally.frames,
                server=SIDE_NAMES[rally.server],
                winner=SIDE_NAMES[rally.winner],
                cause=rally.cause,
                x=rally.x,
                touched=rally.touched,
            )
            for game_number, game in enumerate(self.games, start=1)
            for rally in game.rallies
        ]

    def as_dict(self) -> dict[str, Any]:
        """Return the object that `match --json` prints."""
        return {
            "left": self.names[LEFT],
            "right": self.names[RIGHT],
            "left_points": self.left_points,
            "right_points": self.right_points,
            "left_rallies": self.left_rallies,
            "right_rallies": self.right_rallies,
            "rules": self.rules,
            "left_wins": self.left_wins,
            "right_wins": self.right_wins,
            "left_share": self.left_share,
            "interval": self.interval,
            "verdict": self.verdict,
            "frames": self.frames,
            "seconds": self.seconds,
            "game_version": self.game_version,
            "lua_runtime": self.lua_runtime,
            "repeated_points": self.repeated_points,
            "unfinished": self.unfinished,
            "errors": self.errors,
            **self.settings.model_dump(include={"engine", "points", "strength", "seed"}),
            "games": len(self.games),
            "scores": [game.score for game in self.games],
            "rallies": self.rallies,
            "output": {
                side_name: [line for game in self.games for line in game.output[side]]
                for side, side_name in enumerate(SIDE_NAMES)
            },
        }

    def __str__(self) -> str:
        left, right = self.names
        config = self.settings
        lines = [
            f"{left} {self.left_points}:{self.right_points} {right} in points, "
            + (f"{self.left_rallies}:{self.right_rallies} in rallies, " if self.rules else "")
            + f"{self.left_wins}:{self.right_wins} in games"
        ]
        if self.left_share is not None:
            low, high = self.interval
            lines.append(
                f"{left} took {self.left_share:.1%} of the {self.share_unit} (95% interval {low:.1%} to {high:.1%})"
            )
        lines += summarize_rallies([rally for game in self.games for rally in game.rallies], self.names)
        if config.sequential:
            named_verdicts = {"left is better": f"{left} is better", "right is better": f"{right} is better"}
            lines.append(f"after {len(self.games)} games: {named_verdicts.get(self.verdict, self.verdict)}")
        if repeated_points := self.repeated_points:
            lines.append(
                f"{repeated_points:,} of the {self.share_unit} repeated earlier play, "
                "which the interval counts only once"
            )
        if config.frame_limit and (stopped_count := sum(game.outcome == "stopped" for game in self.games)):
            lines.append(f"{stopped_count} of {len(self.games)} games {self._describe_frame_limit()}")
        lines += format_diagnostics(self.diagnostics)
        if config.jit:
            lines.append(describe_lua_runtimes(collect_lua_runtimes([self])))
        lines.append(
            f"{self.frames:,} frames in {self.seconds:.1f} s; engine {config.engine}, version {self.game_version}, "
            f"strength {format_strength(config.strength)}, seed {config.seed}"
            + (f", rules {self.rules}" if self.rules else "")
        )
        return "\n".join(lines)

    def _describe_frame_limit(self) -> str:
        return f"stopped at frame_limit={self.settings.frame_limit}"

    def _get_name(self, side: int | None) -> str | None:
        return None if side is None else self.names[side]


def collect_lua_runtimes(matches: Iterable[MatchResult]) -> dict[str, LuaRuntime]:
    """Return the runtime of each Lua bot in `matches`, by name."""
    return {
        name: runtime
        for match in matches
        for name, runtime in zip(match.names, match.lua_runtime.values(), strict=True)
        if runtime
    }
