"""Reruns the thesis's experiment as a sweep."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bridge.core.config import read_yaml
from bridge.core.files import OptionalPath, get_resource_directory
from bridge.core.runs import find_run_to_resume, open_run
from bridge.core.tables import TextResult
from bridge.evaluation.engines import open_engine
from bridge.studies.claims import Claim, decide_claims
from bridge.studies.sweeps import SweepResult
from bridge.studies.thesis_report import write_thesis_report
from bridge.studies.trials import SWEEP_MANIFEST_FILE, create_trials, run_trials
from bridge.training.results import REPORT_FILE


@dataclass(frozen=True)
class ThesisResult(TextResult):
    """What `bridge.thesis` returns.

    Attributes:
        results: The results of all conditions.
        claims: The verdict on each of the thesis's claims.
    """

    results: SweepResult
    claims: list[Claim]

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return self.results.as_dict() | {"claims": [claim._asdict() for claim in self.claims]}

    def __str__(self) -> str:
        lines = [f"{claim.verdict}: {claim.claim}\n    {claim.evidence}" for claim in self.claims]
        lines += self.results.list_diagnostics()
        return "\n".join([*lines, f"Files: {self.results.folder} (open {REPORT_FILE})"])


def read_thesis_studies(full: bool) -> dict[str, dict[str, Any]]:
    """Return the values of the sweep files that make up the rerun, by the file's stem."""
    directory = get_resource_directory("configs") / "studies"
    names = ("thesis", "thesis-full", "readings", "waiting", "ladder") if full else ("thesis",)
    return {name: read_yaml(directory / f"{name}.yaml") for name in names}


def run_thesis(
    full: bool, output_directory: Path, jobs: int | None, cluster: str | None, game: OptionalPath, show_progress: bool
) -> ThesisResult:
    """Run the trials that `output_directory` lacks, decide the claims, and write the report.

    Args:
        full: Add many seeds, other readings of the text, and controls.
        output_directory: The run directory. It is resumed if it exists.
        jobs: The number of trials to run at once. None uses all cores.
        cluster: The address of a Dask scheduler.
        game: The installation. None is the default one.
        show_progress: Whether to show a progress bar on stderr.
    """
    game_version = open_engine("game", game=game).version
    trials_by_study = {name: create_trials(values, game) for name, values in read_thesis_studies(full).items()}
    trials = [trial for study_trials in trials_by_study.values() for trial in study_trials]
    resumed_run = None
    if output_directory.exists():
        resumed_run = find_run_to_resume("thesis", output_directory, SWEEP_MANIFEST_FILE)
    with open_run("thesis", output_directory, resumed_run) as run:
        results = SweepResult(run.path, run_trials(trials, run, jobs, cluster, show_progress))
        claims = decide_claims(results, full)
        write_thesis_report(run, results, claims, trials_by_study, full, game_version)
    return ThesisResult(results, claims)
