"""The result of `improve`: a tuning run, presented as changes to a bot."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from bridge.core.tables import Table, TextResult, format_share
from bridge.evaluation.comparison import Comparison, compare_tests
from bridge.evaluation.diagnostics import format_diagnostics
from bridge.evaluation.match_result import MatchResult
from bridge.training.controls import BASE
from bridge.training.results import BOT_FILE, REPORT_FILE, EvaluationResult
from bridge.training.tuning.parameter_space import ParameterChange, tabulate_changes


@dataclass(frozen=True)
class Improvement:
    """What tuning changed.

    Attributes:
        bot: The name of the original bot.
        improved: Whether the final test confirmed the changes of the latest training.
        changes: The changes that bot.lua has. After a rejection, these are those confirmed before the resume.
    """

    bot: str
    improved: bool
    changes: list[ParameterChange]


class OpponentTests(NamedTuple):
    """The final tests against one opponent.

    Attributes:
        candidate: The test of the bot with the changes.
        original: The test of the original bot. None if it is the opponent itself.
        is_holdout: Whether the opponent was left out of the training.
    """

    candidate: MatchResult
    original: MatchResult | None
    is_holdout: bool

    @property
    def comparison(self) -> Comparison:
        """The bot with the changes against the original."""
        return compare_tests([self.candidate], [self.original])


@dataclass(frozen=True)
class ImproveResult(TextResult):
    """What `bridge.improve` returns.

    Attributes:
        folder: The run directory.
        record: The changes, and whether they were kept.
        evaluation: The content of the run's result.json.
    """

    folder: Path
    record: Improvement
    evaluation: EvaluationResult

    @property
    def bot(self) -> Path:
        """The improved bot, or a copy of the original if no gain was confirmed."""
        return self.folder / BOT_FILE

    @property
    def failed(self) -> bool:
        """Whether a test crashed or finished no rally."""
        return self.evaluation.failed

    def list_opponent_tests(self) -> list[OpponentTests]:
        """Return the tests against each opponent, and then against each holdout."""
        candidate_tests = self.evaluation.rejected or [test for _, test in self.evaluation.list_titled_tests()]
        original_tests = self.evaluation.controls.get(BASE, [])
        opponent_count = len(candidate_tests) - len(self.evaluation.holdouts)
        return [
            OpponentTests(candidate, original, is_holdout=index >= opponent_count)
            for index, (candidate, original) in enumerate(zip(candidate_tests, original_tests, strict=True))
        ]

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return self.evaluation.training | {
            "bot": self.record.bot,
            "improved": self.record.improved,
            "changes": [change._asdict() for change in self.record.changes],
            "lua_runtime": self.evaluation.lua_runtime,
            "gauntlet": self.evaluation.gauntlet and self.evaluation.gauntlet.as_dict(),
            "folder": str(self.folder),
            "tests": [
                {
                    "candidate": tests.candidate.as_dict(),
                    "original": tests.original and tests.original.as_dict(),
                    "held_out": tests.is_holdout,
                    "comparison": tests.comparison.as_dict(),
                }
                for tests in self.list_opponent_tests()
            ],
        }

    def __str__(self) -> str:
        paragraphs = self._describe_changes()
        opponent_tests = self.list_opponent_tests()
        if opponent_tests:
            paragraphs.append(str(_tabulate_tests(opponent_tests, bool(self.evaluation.rejected))))
        if self.evaluation.gauntlet:
            paragraphs.append(self.evaluation.gauntlet.summarize_comparison())
        diagnostics = sum((tests.candidate.diagnostics for tests in opponent_tests), Counter[str]())
        lines = [
            *self.evaluation.describe_jit_use(),
            *format_diagnostics(diagnostics),
            f"Bot:   {self.bot}",
            f"Files: {self.folder} (open {REPORT_FILE})",
        ]
        return "\n\n".join([*paragraphs, "\n".join(lines)])

    def _describe_changes(self) -> list[str]:
        name = self.record.bot
        change_table = str(tabulate_changes(self.record.changes))
        if not self.record.improved:
            if self.record.changes:
                return [f"Nothing better was found; {BOT_FILE} keeps the changes from before the resume.", change_table]
            return [f"Nothing better was found; {name} is kept as it was."]
        metrics = self.evaluation.training
        counts = f"{metrics['changed']} of {metrics['choices']} choices changed in {metrics['rallies']:,} rallies"
        if "deviation_cost" in metrics:
            counts += f", and shots override it in {1 - metrics['base_action_rate']:.0%} of the decisions"
        regressions = [
            f"{_get_opponent_label(tests)} ({tests.comparison})"
            for tests in self.list_opponent_tests()
            if tests.comparison.is_worse
        ]
        if regressions:
            headline = f"{name} gained on average in training, but got worse against {' and '.join(regressions)}"
        else:
            headline = f"{name} is improved"
        return [f"{headline}: {counts}.", *([change_table] if self.record.changes else [])]


def _get_opponent_label(tests: OpponentTests) -> str:
    _, opponent_name = tests.candidate.names
    return f"the holdout {opponent_name}" if tests.is_holdout else opponent_name


def _tabulate_tests(opponent_tests: list[OpponentTests], is_rejected: bool) -> Table:
    rows = []
    for tests in opponent_tests:
        _, opponent_name = tests.candidate.names
        label = f"{opponent_name} (left out)" if tests.is_holdout else opponent_name
        rows.append([label, _format_test(tests.candidate), _format_test(tests.original)])
    first_test = opponent_tests[0].candidate
    opponent_heading = f"against, on {first_test.settings.engine} {first_test.game_version}"
    candidate_heading = "with the rejected changes" if is_rejected else "with the changes"
    return Table([opponent_heading, candidate_heading, "the original"], rows)


def _format_test(test: MatchResult | None) -> str:
    if test is None:
        return "50% by symmetry"
    return f"{test.left_points}:{test.right_points}, {format_share(test.left_share or 0, *test.interval)}"
