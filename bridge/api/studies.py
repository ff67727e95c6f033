"""`sweep` and `thesis`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bridge.core.config import normalize_options
from bridge.core.files import OptionalPath, expand_path
from bridge.core.options import reject_jobs_with_cluster
from bridge.core.runs import find_run_to_resume, open_run
from bridge.players.resolver import read_config_file
from bridge.studies.sweep_report import write_sweep_report
from bridge.studies.sweeps import SweepResult
from bridge.studies.thesis import ThesisResult, run_thesis
from bridge.studies.trials import SWEEP_MANIFEST_FILE, assign_trial_directories, create_trials, run_trials


def sweep(
    file: str | Path | Mapping[str, Any],
    *,
    settings: Mapping[str, Any] | None = None,
    out: OptionalPath = None,
    resume: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    game: OptionalPath = None,
    progress: bool = False,
) -> SweepResult:
    """Train and test every condition of a sweep on each of its seeds.

    Args:
        file: The sweep's YAML file, or a dict with the same keys.
        settings: Config keys for the conditions that have them. They replace the file's shared ones, and no condition
            may set them.
        out: The run directory. By default, a new one under runs/.
        resume: Run only the trials that are missing or failed, in `out` or in the latest run of this sweep.
        jobs: The number of trials to run at once. By default, enough to use every core.
        cluster: The address of a Dask scheduler to run the trials on.
        game: The program, directory or version of a game other than the system's.
        progress: Show a progress bar on stderr.
    """
    reject_jobs_with_cluster(jobs, cluster)
    name = "sweep" if isinstance(file, Mapping) else Path(file).stem
    resumed_run = find_run_to_resume(name, out, SWEEP_MANIFEST_FILE) if resume else None
    values = normalize_options(file) if isinstance(file, Mapping) else read_config_file(file, game)
    trials = create_trials(values, game, normalize_options(settings or {}), resumed_run)
    with open_run(name, out, resumed_run) as run:
        result = SweepResult(run.path, run_trials(trials, run, jobs, cluster, progress))
        return write_sweep_report(name, result, assign_trial_directories(trials, run), run)


def thesis(
    *,
    full: bool = False,
    out: OptionalPath = None,
    jobs: int | None = None,
    cluster: str | None = None,
    game: OptionalPath = None,
    progress: bool = False,
) -> ThesisResult:
    """Rerun the thesis in the real game, and decide its claims.

    Args:
        full: Add more seeds, other readings of the text, and controls.
        out: The run directory, by default runs/thesis. Finished trials in it are reused, so this also resumes.
        jobs: The number of trials to run at once. By default, enough to use every core.
        cluster: The address of a Dask scheduler to run the trials on.
        game: The program, directory or version of a game other than the system's.
        progress: Show a progress bar on stderr.
    """
    reject_jobs_with_cluster(jobs, cluster)
    return run_thesis(full, expand_path(out or "runs/thesis"), jobs, cluster, game, progress)
