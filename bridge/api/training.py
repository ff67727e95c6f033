"""`generate`, `train` and `report`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bridge.core.config import normalize_options
from bridge.core.errors import InputError
from bridge.core.files import OptionalPath
from bridge.core.runs import RunDirectory
from bridge.players.resolver import PlayerLike, read_config_file
from bridge.studies.trials import SWEEP_MANIFEST_FILE
from bridge.training.job_runner import JobRequest, create_job, run_training
from bridge.training.manifest import MANIFEST_FILE
from bridge.training.results import TrainResult

BotList = PlayerLike | Sequence[PlayerLike] | None


def generate(agent: str | Path, *, config: OptionalPath = None, game: OptionalPath = None, **settings: Any) -> bytes:
    """Return the agent's untrained Lua script.

    Args:
        agent: A name from configs/, such as "deferred", or a YAML file.
        config: A YAML file with config keys to override.
        game: The program, directory or version of a game other than the system's.
        **settings: Any of the agent's config keys, such as `gamma=0.9`.
    """
    return create_job(_create_request(agent, config, settings, game)).generate_script()


def train(
    agent: str | Path,
    *,
    config: OptionalPath = None,
    engine: str | None = None,
    opponent: BotList = None,
    holdout: BotList = None,
    strength: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    out: OptionalPath = None,
    resume: bool = False,
    game: OptionalPath = None,
    progress: bool = False,
    **settings: Any,
) -> TrainResult:
    """Train an agent into a run directory, and test it. Defaults come from its config, or from the resumed run.

    Args:
        agent: A name from configs/, such as "deferred", or a YAML file.
        config: A YAML file with config keys to override.
        engine: The engine to train on: "game" or "sim".
        opponent: One or more bots to train against.
        holdout: Bots to test against, but not to train against.
        strength: Both bots' handicap, from 0 (none) to 25.
        minutes: A budget. Like `points` and `steps`, it replaces the config's own.
        seed: Reproduces a result. By default a new one is drawn, and shown in the result.
        out: The run directory. By default, a new one under runs/.
        resume: Continue `out`, or the latest run of this agent.
        game: The program, directory or version of a game other than the system's.
        progress: Show a progress bar on stderr.
        **settings: Any other of the agent's config keys, such as `points=20`.
    """
    settings |= dict(engine=engine, opponent=opponent, holdout=holdout, strength=strength, minutes=minutes, seed=seed)
    request = _create_request(agent, config, settings, game)
    return run_training(request, output_directory=out, resume=resume, show_progress=progress)


def report(run: str | Path) -> Path:
    """Write a training's report.html, and return its path.

    Args:
        run: A training's run directory, such as a sweep's trial or a run that was interrupted.
    """
    from bridge.training.report import write_report  # Matplotlib is slow to import

    directory = RunDirectory(run)
    if not directory.has_file(MANIFEST_FILE):
        if directory.has_file(SWEEP_MANIFEST_FILE):
            raise InputError(
                f"{directory.path} is a sweep, which writes its own report when it has finished; "
                f"run its command again with --resume --out {directory.path}, or name one of its trials"
            )
        raise InputError(f"{directory.path} is not a training's run directory: it has no {MANIFEST_FILE}")
    return write_report(directory)


def _create_request(
    agent: str | Path, config_file: OptionalPath, options: Mapping[str, Any], game: OptionalPath
) -> JobRequest:
    file_values = read_config_file(config_file, game) if config_file else {}
    return JobRequest(str(agent), file_values | normalize_options(options), game)
