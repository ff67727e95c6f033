"""The report of a training run, built from its directory alone."""

from importlib import import_module
from pathlib import Path

from bridge.core.runs import RunDirectory
from bridge.core.tables import Table
from bridge.evaluation.comparison import Tests, estimate_share
from bridge.evaluation.diagnostics import format_diagnostics
from bridge.reporting import plots
from bridge.reporting.matches import create_match_section
from bridge.reporting.page import Section, render_page
from bridge.training.controls import UNTRAINED
from bridge.training.manifest import MANIFEST_FILE, TrainingManifest
from bridge.training.registry import get_learner_package
from bridge.training.results import REPLAY_FILE, REPORT_FILE, RESULT_FILE, EvaluationResult


def write_report(run: RunDirectory) -> Path:
    """Write report.html into `run`, which may be unfinished, and return its path."""
    manifest = run.read(MANIFEST_FILE, TrainingManifest)
    sections = _create_result_sections(run) if run.has_file(RESULT_FILE) else []
    if not manifest.is_control:
        learner_report = import_module(f"{get_learner_package(manifest.settings)}.report")
        sections += learner_report.create_report_sections(run, manifest)
    rows = [[key, _format_setting(value)] for key, value in manifest.settings.items() if value not in (None, [], {})]
    sections.append(Section("Settings", f"Game {manifest.game_version}", Table(["setting", "value"], rows)))
    run.write(REPORT_FILE, render_page(f"Training run of {manifest.agent}", sections))
    return run.path / REPORT_FILE


def _format_setting(value: object) -> str:
    if isinstance(value, dict):
        return (
            "(" + ", ".join(f"{key}: {_format_setting(item)}" for key, item in value.items() if item is not None) + ")"
        )
    if isinstance(value, list):
        return ", ".join(map(_format_setting, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _create_result_sections(run: RunDirectory) -> list[Section]:
    result = run.read(RESULT_FILE, EvaluationResult)
    sections = [_create_verdict_section(result)] if UNTRAINED in result.controls else []
    if result.gauntlet:
        sections.append(Section("Gauntlet", result.gauntlet.summarize_comparison()))
    for title, test in result.list_titled_tests():
        sections.append(create_match_section(title, test))
    if run.has_file(REPLAY_FILE):
        sections.append(Section("Replay", "The beginning of the test, frame by frame.", link=REPLAY_FILE))
    metrics = Table(["figure", "value"], [[key.replace("_", " "), value] for key, value in result.training.items()])
    sections.append(Section("Training", "\n".join(format_diagnostics(result.troubles)), metrics))
    return sections


def _create_verdict_section(result: EvaluationResult) -> Section:
    trained_tests: Tests = result.rejected or [test for _, test in result.list_titled_tests()]
    opponent_count = len(result.controls[UNTRAINED])
    shares = {
        name: ((), estimate_share(tests[:opponent_count]))
        for name, tests in [("trained", trained_tests), *result.controls.items()]
    }
    return Section("Did learning help?", result.verdict, image=plots.render_png(plots.plot_shares_by_seed(shares)))
