"""Writes a sweep's CSV files, figures and report."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from matplotlib.ticker import PercentFormatter

from bridge.core.runs import RunDirectory
from bridge.core.tables import Table
from bridge.evaluation.comparison import Comparison, estimate_share
from bridge.reporting import plots
from bridge.reporting.page import Section, render_page
from bridge.studies.learning_curves import (
    GREEDY_UNIT,
    LearningCurve,
    plot_learning_curves,
    read_learning_curve,
    summarize_curves,
)
from bridge.studies.sweeps import ConditionSummary, SweepResult
from bridge.studies.trials import Trial
from bridge.training.config_builder import PARAMETER_PREFIX
from bridge.training.results import REPORT_FILE, RESULT_FILE, EvaluationResult


def write_sweep_report(name: str, result: SweepResult, trials: Mapping[str, Trial], run: RunDirectory) -> SweepResult:
    """Write results.csv, results.tex, trials.csv, curves.csv, figures/ and report.html.

    Args:
        name: The sweep's name, for the title.
        result: Its results.
        trials: Its trials, by directory relative to `run`.
        run: Its directory.

    Returns:
        `result` with the comparisons and the summaries of the greedy learning curves.
    """
    curves = {
        directory: curve for directory in trials if (curve := read_learning_curve(RunDirectory(run.path / directory)))
    }
    curves_by_unit: dict[str, dict[str, list[LearningCurve]]] = {}
    for directory, curve in curves.items():
        curves_by_unit.setdefault(curve.unit, {}).setdefault(trials[directory].condition, []).append(curve)
    threshold = next(iter(trials.values())).threshold
    result = replace(
        result,
        learning_speed=summarize_curves(curves_by_unit.get(GREEDY_UNIT, {}), threshold),
        threshold=threshold,
        comparisons=_compare_with_control(result, trials),
    )
    run.write("results.tex", result.table().format_latex())
    run.write_csv("results.csv", ConditionSummary._fields, map(result.summarize_condition, result.evaluations))
    _write_trials_csv(trials, run)
    _write_curves_csv(trials, curves, run)
    sections = [
        Section("Results", "\n".join(result.list_diagnostics()), result.table()),
        *_create_share_sections(result, run),
        *_create_difference_sections(result, trials, run),
        *_create_curve_sections(result, trials, curves_by_unit, run),
    ]
    run.write(REPORT_FILE, render_page(f"Sweep {name}", sections))
    return result


def _write_trials_csv(trials: Mapping[str, Trial], run: RunDirectory) -> None:
    configs = {
        directory: trial.job.config.model_dump(exclude={"seed", "learner", "bot", "parameters"})
        | {PARAMETER_PREFIX + name: value for name, value in getattr(trial.job.config, "parameters", {}).items()}
        for directory, trial in trials.items()
    }
    all_keys = dict.fromkeys(key for values in configs.values() for key in values)
    varying_keys = [
        key for key in all_keys if len({str(values[key]) for values in configs.values() if key in values}) > 1
    ]
    rows = []
    for directory, trial in trials.items():
        evaluation = run.read(f"{directory}/{RESULT_FILE}", EvaluationResult)
        tests = evaluation.opponent_tests
        rows.append(
            {
                "condition": trial.condition,
                "seed": trial.job.config.seed,
                **{key: _format_config_value(configs[directory].get(key)) for key in varying_keys},
                "share": None if evaluation.failed else estimate_share(tests).mean,
                "points_won": sum(test.left_points for test in tests),
                "points_lost": sum(test.right_points for test in tests),
                "wins": sum(test.left_wins for test in tests),
                "losses": sum(test.right_wins for test in tests),
                "base_action_rate": evaluation.training.get("base_action_rate"),
                "folder": directory,
            }
        )
    run.write_csv("trials.csv", list(rows[0]), (list(row.values()) for row in rows))


def _format_config_value(value: object) -> object:
    return " ".join(map(str, value)) if isinstance(value, list) else value


def _write_curves_csv(trials: Mapping[str, Trial], curves: Mapping[str, LearningCurve], run: RunDirectory) -> None:
    rows = (
        [trials[directory].condition, trials[directory].job.config.seed, curve.unit, amount, share]
        for directory, curve in curves.items()
        for amount, share in zip(curve.amounts, curve.shares, strict=True)
    )
    run.write_csv("curves.csv", ["condition", "seed", "unit", "amount", "share"], rows)


def _create_share_sections(result: SweepResult, run: RunDirectory) -> list[Section]:
    conditions = [condition for condition in result.evaluations if result.list_tests(condition)]
    if not conditions:
        return []
    axes = plots.plot_shares_by_seed({name: (result.list_shares(name), result.share(name)) for name in conditions})
    return [_save_figure(run, "shares", axes, "Tests", "Each grey dot is one seed.")]


def _get_control(trials: Mapping[str, Trial]) -> str:
    return next(trial.condition for trial in trials.values() if trial.is_control)


def _compare_with_control(result: SweepResult, trials: Mapping[str, Trial]) -> dict[str, Comparison]:
    """Compare each condition with the control, unless it was tested against other opponents or at another strength."""
    control = _get_control(trials)
    jobs = {trial.condition: trial.job for trial in trials.values()}
    test_setups = {
        name: ({opponent.fingerprint for opponent in job.list_test_opponents()}, job.config.strength)
        for name, job in jobs.items()
        if result.list_tests(name)
    }
    names = (name for name, setup in test_setups.items() if name != control and setup == test_setups.get(control))
    return {name: result.compare_conditions(name, control) for name in names}


def _create_difference_sections(result: SweepResult, trials: Mapping[str, Trial], run: RunDirectory) -> list[Section]:
    control = _get_control(trials)
    comparisons = result.comparisons
    names = [name for name in result.evaluations if name != control and result.list_tests(name)]
    if not (names and result.list_tests(control)):
        return []
    heading = f"Difference from {control}"
    caption = "An interval that excludes 0 shows a difference."
    if other_names := [name for name in names if name not in comparisons]:
        caption += f" Not compared, because the test had other opponents or another strength: {', '.join(other_names)}."
    if not comparisons:
        return [Section(heading, caption)]
    differences = {name: comparison.difference for name, comparison in comparisons.items()}
    axes = plots.plot_intervals(differences, f"share of the rallies less that of {control}, with its 95% interval", 0)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    rows = [
        [name, "{:+.1%} ({:+.1%} to {:+.1%})".format(*comparison.difference), comparison.independent_rallies]
        for name, comparison in comparisons.items()
    ]
    table = Table(["condition", "difference (95%)", "independent rallies"], rows)
    return [_save_figure(run, "differences", axes, heading, caption, table)]


def _create_curve_sections(
    result: SweepResult,
    trials: Mapping[str, Trial],
    curves_by_unit: Mapping[str, Mapping[str, list[LearningCurve]]],
    run: RunDirectory,
) -> list[Section]:
    controls = {
        trial.condition for trial in trials.values() if trial.job.is_control and result.list_tests(trial.condition)
    }
    control_shares = {condition: result.share(condition).mean for condition in sorted(controls)}
    sections = []
    for unit, curves in curves_by_unit.items():
        policy = "of the greedy policy" if unit == GREEDY_UNIT else "during exploration"
        caption = "The mean over the seeds, with its 95% band, over the range that all seeds cover."
        axes = plot_learning_curves(curves, unit, control_shares)
        sections.append(_save_figure(run, f"curves-{unit}", axes, f"Learning curves {policy}, by {unit}", caption))
    return sections


def _save_figure(
    run: RunDirectory, stem: str, axes: Any, heading: str, caption: str, table: Table | None = None
) -> Section:
    """Write `axes` to figures/ as PNG and PDF, and return a report section that shows them."""
    for extension in ("png", "pdf"):
        run.write(f"figures/{stem}.{extension}", plots.render_figure(axes, extension))
    image = run.read_bytes(f"figures/{stem}.png")
    return Section(heading, f"{caption} Also in figures/{stem}.png and .pdf.", table, image)
