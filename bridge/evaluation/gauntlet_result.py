"""The result of a gauntlet, with its text and JSON forms."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from bridge.core.engine import format_strength
from bridge.core.events import LEFT, RIGHT
from bridge.core.tables import Table, TextResult, format_share
from bridge.evaluation.comparison import Comparison, compare_tests, estimate_share
from bridge.evaluation.diagnostics import collect_diagnostics, describe_lua_runtimes, format_diagnostics
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.match_result import MatchResult, collect_lua_runtimes
from bridge.evaluation.stats import Interval

MAX_PRINTED_OPPONENTS = 8


@dataclass(frozen=True)
class GauntletResult(TextResult):
    """The result of one bot against all built-in bots.

    Attributes:
        name: The name of the tested bot.
        matches_by_opponent: Its match against each opponent, with the tested bot as left, the lowest share first.
        cannot_play: The built-in bots that fail to load or never serve. No bot is rated on them.
        settings: The config of each match.
        game_version: The version of the game that was played or simulated.
        control: The result of the bot to compare with, on the same opponents and seeds.
    """

    name: str
    matches_by_opponent: dict[str, MatchResult]
    cannot_play: list[str]
    settings: MatchConfig
    game_version: str
    control: GauntletResult | None = None

    @property
    def matches(self) -> list[MatchResult]:
        """The matches, the lowest share first."""
        return list(self.matches_by_opponent.values())

    @property
    def undecided(self) -> list[str]:
        """The opponents against which no rally finished. Each counts as 50%."""
        return sorted(name for name, match in self.matches_by_opponent.items() if match.left_share is None)

    @property
    def share(self) -> Interval:
        """The tested bot's share of the points, averaged over the opponents, with its 95% interval."""
        return estimate_share(self.matches)

    @property
    def comparison(self) -> Comparison | None:
        """The comparison with `control`. None without one, or if a bot hung and so did not meet all opponents."""
        if not self.control or set(self.control.matches_by_opponent) != set(self.matches_by_opponent):
            return None
        return compare_tests(
            self.matches, [self.control.matches_by_opponent[name] for name in self.matches_by_opponent]
        )

    @property
    def failed(self) -> bool:
        """Whether a bot hung or a game crashed."""
        return any(match.failed for match in self.matches) or bool(self.control and self.control.failed)

    def as_dict(self) -> dict[str, Any]:
        """Return the object that `gauntlet --json` prints."""
        share = self.share
        return {
            "bot": self.name,
            "share": share.mean,
            "interval": [share.low, share.high],
            "seed": self.settings.seed,
            "cannot_play": self.cannot_play,
            "undecided": self.undecided,
            "game_version": self.game_version,
            "lua_runtime": collect_lua_runtimes(self.matches),
            "matches": [match.as_dict() for match in self.matches],
            "control": self.control and self.control.as_dict(),
            "comparison": self.comparison and self.comparison.as_dict(),
        }

    def __str__(self) -> str:
        if not self.control:
            return self._format_rating()
        return f"{self._format_rating()}\n\n{self.control}\n\n{self._describe_comparison(self.control.name)}"

    def summarize_comparison(self) -> str:
        """Return one line with the shares of the control and of the tested bot, and their difference."""
        assert self.control
        return (
            f"Gauntlet of {len(self.matches)} built-in bots on {self.settings.engine} {self.game_version}: "
            f"{format_share(*self.control.share)} before, {format_share(*self.share)} after "
            f"({self.comparison or 'not compared, because a bot hung'})."
        )

    def _describe_comparison(self, control_name: str) -> str:
        comparison = self.comparison
        if comparison is None:
            return f"{self.name} and {control_name} are not compared, because a bot hung."
        if comparison.is_better or comparison.is_worse:
            relation = "better than" if comparison.is_better else "worse than"
        else:
            relation = "not measurably different from"
        return f"{self.name} is {relation} {control_name}: {comparison}."

    def _format_rating(self) -> str:
        config = self.settings
        verdict_counts = Counter(match.verdict for match in self.matches)
        table = Table(
            ["worst opponents", "points", "share (95%)", "mostly lost by"],
            [_format_opponent_row(match) for match in self.matches[:MAX_PRINTED_OPPONENTS]],
        )
        lines = [
            f"{self.name} takes {format_share(*self.share)} of the {self.matches[0].share_unit}, "
            f"on average over {len(self.matches)} bots.",
            f"It is significantly better than {verdict_counts['left is better']} of them, "
            f"and significantly worse than {verdict_counts['right is better']}.",
            "",
            str(table),
            "",
            *format_diagnostics(self._collect_diagnostics()),
        ]
        if self.cannot_play:
            lines.append(f"Excluded because they fail to load or never serve: {', '.join(self.cannot_play)}")
        if self.undecided:
            lines.append(
                f"No rally finished within {self._count_undecided_frames():,} frames, so these count as 50%: "
                + ", ".join(self.undecided)
            )
        games = [game for match in self.matches for game in match.games]
        if stopped_count := sum(game.outcome == "stopped" and game.frames == config.frame_limit for game in games):
            lines.append(f"{stopped_count} of {len(games)} games stopped at frame_limit={config.frame_limit}")
        if config.jit:
            lines.append(describe_lua_runtimes(collect_lua_runtimes(self.matches)))
        lines.append(
            f"engine {config.engine}, version {self.game_version}, "
            f"strength {format_strength(config.strength)}, seed {config.seed}"
            + (f", rules {self.matches[0].rules}" if self.matches[0].rules else "")
        )
        return "\n".join(lines)

    def _count_undecided_frames(self) -> int:
        return min(self.matches_by_opponent[name].frames for name in self.undecided)

    def _collect_diagnostics(self) -> Counter[str]:
        """Omit the opponents' runtime errors: many built-in bots raise them, and the user cannot fix those."""
        diagnostics = Counter[str]()
        for match in self.matches:
            for game in match.games:
                tested_bot_errors = [error for error in game.errors if error.side == LEFT]
                diagnostics += collect_diagnostics(game.model_copy(update={"errors": tested_bot_errors}), match.names)
        return diagnostics


def _format_opponent_row(match: MatchResult) -> list[str]:
    loss_causes = Counter(rally.description for game in match.games for rally in game.rallies if rally.winner == RIGHT)
    return [
        match.names[RIGHT],
        f"{match.left_points}:{match.right_points}",
        format_share(*estimate_share([match])),
        max(loss_causes, key=loss_causes.__getitem__, default=""),
    ]
