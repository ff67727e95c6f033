"""The results of a sweep, summarized by condition."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from bridge.core.errors import BridgeError, create_unknown_name_error
from bridge.core.tables import Table, TextResult, format_share
from bridge.evaluation.comparison import (
    Comparison,
    compare_seeds,
    estimate_share_over_seeds,
    is_repetitive,
    list_seed_shares,
)
from bridge.evaluation.diagnostics import format_diagnostics
from bridge.evaluation.match_result import MatchResult
from bridge.evaluation.stats import Interval
from bridge.studies.learning_curves import CurveSummary
from bridge.studies.sweep_config import DEFAULT_THRESHOLD
from bridge.training.results import REPORT_FILE, EvaluationResult


class ConditionSummary(NamedTuple):
    """A row of results.csv. A share and its interval are None where no test gave a result."""

    condition: str
    opponent: str | None
    seeds: int
    share: float | None
    low: float | None
    high: float | None
    holdout_share: float | None
    holdout_low: float | None
    holdout_high: float | None
    points_won: int
    points_lost: int
    wins: int
    losses: int
    unfinished: int
    failed: int
    diverged: int
    area: float | None
    area_low: float | None
    area_high: float | None
    rallies_to_threshold: float | None
    base_action_rate: float | None


@dataclass(frozen=True)
class SweepResult(TextResult):
    """What `bridge.sweep` returns.

    Attributes:
        folder: The sweep's directory.
        evaluations: For each condition, the result of each seed.
        learning_speed: For each condition with an eval_interval, the summary of its greedy learning curves.
        threshold: The share that those curves are to reach.
        comparisons: Each condition's comparison with the control, if both had the same test.
    """

    folder: Path
    evaluations: dict[str, list[EvaluationResult]]
    learning_speed: dict[str, CurveSummary] = field(default_factory=dict)
    threshold: float = DEFAULT_THRESHOLD
    comparisons: dict[str, Comparison] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        """Whether any trial's test crashed or finished no rally."""
        return any(trial.failed for trials in self.evaluations.values() for trial in trials)

    def list_seed_tests(self, condition: str, opponent: str | None = None) -> list[list[MatchResult]]:
        """Return for each seed of `condition` its tests against all opponents, or against the one called `opponent`.

        A seed whose test failed is left out, and seeds that played identical games count once.
        """
        if condition not in self.evaluations:
            raise create_unknown_name_error("condition", condition, self.evaluations)
        distinct_tests = {
            str([(game.points, game.rally_hashes) for test in trial.opponent_tests for game in test.games]): [
                test for test in trial.opponent_tests if opponent in (None, test.names[1])
            ]
            for trial in self.evaluations[condition]
            if trial.test and not trial.failed
        }
        return list(distinct_tests.values())

    def list_tests(self, condition: str, opponent: str | None = None) -> list[MatchResult]:
        """Return the tests of `list_seed_tests` as one list."""
        return [test for tests in self.list_seed_tests(condition, opponent) for test in tests]

    def list_opponents(self, condition: str) -> list[str]:
        """Return the names of the opponents in the test of `condition`."""
        return [test.names[1] for test in self.evaluations[condition][0].opponent_tests]

    def list_shares(self, condition: str) -> list[float]:
        """Return the share of the rallies that each seed of `condition` took, averaged over the opponents."""
        return list_seed_shares(self.list_seed_tests(condition))

    def share(self, condition: str) -> Interval:
        """Return the mean share of `condition` over its opponents and seeds, with its 95% interval.

        With one seed, or no variance between the seeds, the interval is that of one seed's tests.

        Raises:
            BridgeError: All its tests failed.
        """
        seed_tests = self.list_seed_tests(condition)
        if not seed_tests:
            raise BridgeError(f"no test of {condition} gave a result: " + "; ".join(self.list_diagnostics()))
        return estimate_share_over_seeds(seed_tests)

    def compare_conditions(self, condition: str, control: str) -> Comparison:
        """Compare two conditions that were tested against the same opponents."""
        return compare_seeds(self.list_seed_tests(condition), self.list_seed_tests(control))

    def summarize_condition(self, condition: str, opponent: str | None = None) -> ConditionSummary:
        """Return the totals and the mean shares of `condition`, against all its opponents or against `opponent`."""
        seed_tests = self.list_seed_tests(condition, opponent)
        tests = self.list_tests(condition, opponent)
        trials = self.evaluations[condition]
        share, low, high = _estimate_optional_share(seed_tests)
        holdout_share, holdout_low, holdout_high = _estimate_optional_share(
            [trial.holdouts for trial in trials if trial.holdouts and not trial.failed]
        )
        speed = self.learning_speed.get(condition)
        rates = [trial.training["base_action_rate"] for trial in trials if "base_action_rate" in trial.training]
        return ConditionSummary(
            condition=condition,
            opponent=opponent or " and ".join(self.list_opponents(condition)),
            seeds=len(seed_tests),
            share=share,
            low=low,
            high=high,
            holdout_share=holdout_share,
            holdout_low=holdout_low,
            holdout_high=holdout_high,
            points_won=sum(test.left_points for test in tests),
            points_lost=sum(test.right_points for test in tests),
            wins=sum(test.left_wins for test in tests),
            losses=sum(test.right_wins for test in tests),
            unfinished=sum(len(test.unfinished) for test in tests),
            failed=sum(trial.failed for trial in trials),
            diverged=sum(trial.training.get("outcome") == "diverged" for trial in trials),
            area=speed.area.mean if speed else None,
            area_low=max(speed.area.low, 0) if speed else None,
            area_high=min(speed.area.high, 1) if speed else None,
            rallies_to_threshold=speed.median_amount if speed and speed.median_amount < math.inf else None,
            base_action_rate=fmean(rates) if rates else None,
        )

    def table(self, conditions: list[str] | None = None) -> Table:
        """Return a row for each of `conditions`, by default for all, and one for each of several opponents."""
        summaries = []
        for condition in conditions or self.evaluations:
            summaries.append(self.summarize_condition(condition))
            if len(opponents := self.list_opponents(condition)) > 1:
                summaries += [self.summarize_condition(condition, opponent) for opponent in opponents]
        has_one_opponent = len({summary.opponent for summary in summaries}) == 1
        share_heading = f"share against {summaries[0].opponent} (95%)" if has_one_opponent else "share (95%)"
        header = ["condition", "seeds", share_heading, "points", "games", "unfinished", "diverged"]
        optional_columns: dict[str, Callable[[ConditionSummary], str | None]] = {
            "against the control": self._format_comparison,
            "share against the holdouts": lambda row: _format_optional_share(
                row.holdout_share, row.holdout_low, row.holdout_high, None
            ),
            "area under the curve (95%)": lambda row: _format_optional_share(
                row.area, row.area_low, row.area_high, None
            ),
            f"rallies to {self.threshold:.0%}": self._format_rallies_to_threshold,
            "base action rate": lambda row: None if row.base_action_rate is None else f"{row.base_action_rate:.0%}",
        }
        columns = {
            name: format_cell for name, format_cell in optional_columns.items() if any(map(format_cell, summaries))
        }
        rows = [
            [
                summary.condition if has_one_opponent else f"{summary.condition} against {summary.opponent}",
                summary.seeds,
                _format_optional_share(summary.share, summary.low, summary.high, "no result"),
                f"{summary.points_won}:{summary.points_lost}",
                f"{summary.wins}:{summary.losses}",
                summary.unfinished,
                summary.diverged,
                *(format_cell(summary) or "" for format_cell in columns.values()),
            ]
            for summary in summaries
        ]
        return Table([*header, *columns], rows)

    def _format_comparison(self, summary: ConditionSummary) -> str | None:
        comparison = self.comparisons.get(summary.condition)
        if comparison is None or summary.opponent != " and ".join(self.list_opponents(summary.condition)):
            return None
        return "better" if comparison.is_better else "worse" if comparison.is_worse else "undecided"

    def _format_rallies_to_threshold(self, summary: ConditionSummary) -> str | None:
        if summary.condition not in self.learning_speed:
            return None
        median = "never" if summary.rallies_to_threshold is None else f"{summary.rallies_to_threshold:,.0f}"
        reached_count = self.learning_speed[summary.condition].reached_count
        return f"{median} ({reached_count} of {len(self.evaluations[summary.condition])} seeds)"

    def list_diagnostics(self) -> list[str]:
        """Return a line for each error, failed or repetitive test and duplicate seed, prefixed by its condition."""
        lines = []
        for condition, trials in self.evaluations.items():
            diagnostics = Counter[str]()
            for trial in trials:
                diagnostics.update(trial.troubles)
                for _, test in trial.list_titled_tests():
                    diagnostics.update(test.diagnostics)
            messages = format_diagnostics(diagnostics)
            if failed_count := sum(trial.failed for trial in trials):
                messages.append(
                    f"{failed_count} of {len(trials)} tests crashed or gave no point, and are left out; "
                    "--resume tries again"
                )
            if duplicate_count := len(trials) - failed_count - len(self.list_seed_tests(condition)):
                messages.append(
                    f"{duplicate_count} of {len(trials)} seeds repeated the games of another, which count only once"
                )
            if is_repetitive(tests := self.list_tests(condition)):
                repeated_count = sum(test.repeated_points for test in tests)
                point_count = sum(test.rally_count for test in tests)
                messages.append(
                    f"{repeated_count:,} of the {point_count:,} test points repeated earlier play, so the test "
                    "measures little; use an opponent that draws random numbers"
                )
            lines += [f"{condition}: {message}" for message in messages]
        return lines

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        conditions = {
            condition: [
                {
                    "training": trial.training,
                    "test": trial.test and trial.test.as_dict(),
                    "further_tests": [test.as_dict() for test in trial.further_tests],
                    "failed": trial.failed,
                }
                for trial in trials
            ]
            for condition, trials in self.evaluations.items()
        }
        summaries = [self.summarize_condition(condition)._asdict() for condition in self.evaluations]
        return {
            "folder": str(self.folder),
            "conditions": conditions,
            "summaries": summaries,
            "troubles": self.list_diagnostics(),
        }

    def _repr_html_(self) -> str:
        return self.table()._repr_html_() + "".join(f"<p>{escape(line)}</p>" for line in self.list_diagnostics())

    def __str__(self) -> str:
        return "\n".join([str(self.table()), *self.list_diagnostics(), f"Files: {self.folder} (open {REPORT_FILE})"])


def _estimate_optional_share(seed_tests: list[list[MatchResult]]) -> Interval | tuple[None, None, None]:
    return estimate_share_over_seeds(seed_tests) if seed_tests else (None, None, None)


def _format_optional_share(
    share: float | None, low: float | None, high: float | None, default: str | None
) -> str | None:
    return default if share is None or low is None or high is None else format_share(share, low, high)
