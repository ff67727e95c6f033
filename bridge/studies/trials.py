"""A sweep's trials. Each is a training job for one condition and one seed."""

import re
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bridge.core.config import validate_config
from bridge.core.errors import InputError
from bridge.core.files import OptionalPath
from bridge.core.processes import open_temporary_directory
from bridge.core.progress import open_progress_bar
from bridge.core.runs import RunDirectory, StoredModel
from bridge.evaluation.workers import get_default_job_count, run_tasks
from bridge.studies.sweep_config import DEFAULT_THRESHOLD, SweepConfig
from bridge.training.config import TrainingConfig
from bridge.training.job import TrainingJob
from bridge.training.job_runner import load_job
from bridge.training.manifest import TrainingManifest
from bridge.training.registry import get_agent_name
from bridge.training.results import RESULT_FILE, EvaluationResult

SWEEP_MANIFEST_FILE = "sweep.json"
MAX_DIRECTORY_NAME_LENGTH = 60


class SweepManifest(StoredModel):
    """The manifest of each trial, by its directory relative to the sweep's."""

    trials: dict[str, TrainingManifest] = {}

    @classmethod
    def migrate_from_format_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        trials = {}
        for directory, settings in stored["trials"].items():
            trials[directory] = {
                "format": 2,
                "bridge_version": "0.1.0",
                "bots": {digest: {"name": "of this trial", "sha256": digest} for digest in settings.pop("sha256")},
                "game_version": settings.pop("game_version"),
                "untrained": settings.pop("untrained"),
                "settings": settings,
            }
        return {"trials": trials}


@dataclass(frozen=True)
class Trial:
    """One seed of one condition.

    Attributes:
        condition: The condition's name.
        number: Counts the condition's trials, from 1.
        job: What to train and test.
        is_control: Whether the other conditions are compared with this one.
        threshold: The share that its greedy learning curve is to reach.
    """

    condition: str
    number: int
    job: TrainingJob
    is_control: bool
    threshold: float


def create_trials(
    values: Mapping[str, Any],
    game: OptionalPath,
    overrides: Mapping[str, Any] | None = None,
    resumed_run: RunDirectory | None = None,
) -> list[Trial]:
    """Validate a sweep and return its trials.

    Args:
        values: The content of the sweep's file.
        game: The installation. None is the default one.
        overrides: Config keys that replace the file's shared ones. No condition may set them.
        resumed_run: The sweep's directory, if it exists.
    """
    overrides = dict(overrides or {})
    sweep = validate_config(SweepConfig, values)
    for condition in sweep.conditions:
        if conflicting_keys := set(condition.settings) & set(overrides):
            raise InputError(
                f"{conflicting_keys.pop()} cannot be set for all conditions, since {condition.name} has its own"
            )
    sweep = validate_config(SweepConfig, dict(sweep), {"settings": sweep.settings | overrides})
    configs = sweep.build_configs(game, _read_earlier_configs(resumed_run) if resumed_run else {})
    control_name = sweep.get_control_name()
    threshold = DEFAULT_THRESHOLD if sweep.threshold is None else sweep.threshold
    trials = []
    for condition in sweep.conditions:
        job = load_job(get_agent_name(condition.agent or "control"), configs[condition.name], game)
        job.validate_inputs()
        for number in range(1, (condition.seeds or sweep.seeds) + 1):
            config = job.config.model_copy(update={"seed": sweep.derive_trial_seed(condition, number)})
            seeded_job = replace(job, config=config, untrained=condition.untrained)
            trials.append(Trial(condition.name, number, seeded_job, condition.name == control_name, threshold))
    return trials


def run_trials(
    trials: list[Trial], run: RunDirectory, jobs: int | None, cluster: str | None, show_progress: bool
) -> dict[str, list[EvaluationResult]]:
    """Run the trials that `run` lacks or whose test failed.

    Args:
        trials: All trials of the sweep.
        run: The sweep's directory.
        jobs: The number of trials to run at once. None uses all cores.
        cluster: The address of a Dask scheduler.
        show_progress: Whether to show a progress bar on stderr.

    Returns:
        The results of all trials, by condition.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}")
    trials_by_directory = assign_trial_directories(trials, run)
    pending = _register_trials(trials_by_directory, run)
    # The longest first, so that none of them runs alone at the end.
    pending.sort(key=lambda directory: -(getattr(trials_by_directory[directory].job.config, "points", 0) or 0))
    tasks = (
        partial(_run_trial, trials_by_directory[directory].job, _read_finished_trial(run.path / directory))
        for directory in pending
    )
    outputs = run_tasks(tasks, jobs or get_default_job_count(trials[0].job.engine.name), cluster)
    with open_progress_bar("trials", len(trials), show_progress) as report_progress, closing(outputs):
        for finished_count, (index, files) in enumerate(outputs, start=len(trials) - len(pending) + 1):
            for name in sorted(files, key=RESULT_FILE.__eq__):  # RESULT_FILE last: it marks the trial as finished
                run.write(f"{pending[index]}/{name}", files[name])
            report_progress(finished_count, f"{finished_count} of {len(trials)}")
    results: dict[str, list[EvaluationResult]] = {}
    for directory, trial in trials_by_directory.items():
        results.setdefault(trial.condition, []).append(run.read(f"{directory}/{RESULT_FILE}", EvaluationResult))
    return results


def assign_trial_directories(trials: list[Trial], run: RunDirectory) -> dict[str, Trial]:
    """Return `trials` by their directories relative to `run`. A stored trial is found by its seed."""
    stored = {manifest.settings["seed"]: directory for directory, manifest in _read_manifest(run).trials.items()}
    used_directories = {stored.get(trial.job.config.seed) for trial in trials}
    trials_by_directory: dict[str, Trial] = {}
    for trial in trials:
        directory = stored.get(trial.job.config.seed, "")
        if not directory:
            stem = re.sub(r"[^\w=.-]+", "_", trial.condition)[:MAX_DIRECTORY_NAME_LENGTH]
            while (directory := f"trials/{stem}-{trial.number}") in used_directories:
                stem += "_"
        used_directories.add(directory)
        trials_by_directory[directory] = trial
    return trials_by_directory


def _read_manifest(run: RunDirectory) -> SweepManifest:
    return run.read(SWEEP_MANIFEST_FILE, SweepManifest) if run.has_file(SWEEP_MANIFEST_FILE) else SweepManifest()


def _read_earlier_configs(run: RunDirectory) -> dict[int, TrainingConfig]:
    """Return the configs of the trials that an earlier release ran, by seed."""
    manifests = _read_manifest(run).trials.values()
    earlier_manifests = (manifest for manifest in manifests if manifest.bridge_version != version("blobby-bridge"))
    return {manifest.settings["seed"]: manifest.load_config() for manifest in earlier_manifests}


def _register_trials(trials_by_directory: Mapping[str, Trial], run: RunDirectory) -> list[str]:
    """Check finished trials against the manifest and add the others. Return the directories of those to run."""
    manifest = _read_manifest(run)
    pending = []
    for directory, trial in trials_by_directory.items():
        result_file = f"{directory}/{RESULT_FILE}"
        is_finished = run.has_file(result_file)
        if is_finished and directory in manifest.trials:
            manifest.trials[directory].require_resumable_as(trial.job.create_manifest(), run.path / directory)
        else:
            manifest.trials[directory] = trial.job.create_manifest()
        if not is_finished or run.read(result_file, EvaluationResult).failed:
            pending.append(directory)
    run.write(SWEEP_MANIFEST_FILE, manifest)
    return pending


def _read_finished_trial(directory: Path) -> dict[str, bytes]:
    """Return the files of a trial by relative path, or none if it has no result."""
    if not (directory / RESULT_FILE).exists():
        return {}
    return {str(file.relative_to(directory)): file.read_bytes() for file in directory.rglob("*") if file.is_file()}


def _run_trial(job: TrainingJob, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Continue from `files` and return the new ones, so that a worker needs no shared file system."""
    with open_temporary_directory() as directory:
        run = RunDirectory(directory)
        for name, content in files.items():
            run.write(name, content)
        job.train_and_evaluate(run, jobs=1, with_controls=False)
        return _read_finished_trial(run.path)
