"""Collects, stores and splits the dataset of imitation learning."""

from typing import NamedTuple

import numpy as np

from bridge.core.arrays import read_arrays, serialize_arrays
from bridge.core.errors import InputError
from bridge.core.players import Player, Script, SearchPlayer
from bridge.core.progress import ProgressCallback
from bridge.core.runs import RunDirectory
from bridge.core.seeds import derive_seed
from bridge.evaluation.workers import get_cpu_count
from bridge.replays.files import load_recording
from bridge.replays.recorder import record_player
from bridge.sim.simulated_version import SimulatedVersion
from bridge.training.imitation.config import ImitationConfig
from bridge.training.imitation.demonstrations import Demonstration, extract_demonstration
from bridge.training.learner import TrainingContext
from bridge.training.results import BOT_FILE

HELD_OUT_INTERVAL = 8  # in rallies
FIRST_HELD_OUT_RALLY = 1  # so that two rallies give one for training and one for validation


class DatasetSplit(NamedTuple):
    """A dataset, split by rally, since the decisions within a rally are correlated."""

    training: Demonstration
    held_out: Demonstration


def split_dataset(dataset: Demonstration) -> DatasetSplit:
    """Hold out one rally in HELD_OUT_INTERVAL.

    Raises:
        InputError: `dataset` has fewer than two rallies.
    """
    rally_indices = np.cumsum(dataset.last) - dataset.last
    is_held_out = rally_indices % HELD_OUT_INTERVAL == FIRST_HELD_OUT_RALLY
    if not is_held_out.any():
        raise InputError(
            f"the dataset needs at least two rallies, one to fit and one to hold out, but has {dataset.last.sum()}; "
            "increase `frames`, or give a longer recording"
        )
    return DatasetSplit(
        training=Demonstration(*(column[~is_held_out] for column in dataset)),
        held_out=Demonstration(*(column[is_held_out] for column in dataset)),
    )


def collect_round_dataset(
    config: ImitationConfig,
    context: TrainingContext,
    round_index: int,
    report_recording_progress: ProgressCallback,
    report_labelling_progress: ProgressCallback,
) -> Demonstration:
    """Record the games of one round, and label each decision with the teacher's action.

    In round 0 the teacher plays, or `config.recording` is read. In a later round the run's bot.lua plays.

    Args:
        config: The learner's config.
        context: Gives the players and the engine, and receives the games' diagnostics.
        round_index: The round, from 0.
        report_recording_progress: Takes the finished fraction of the games, and a status.
        report_labelling_progress: The same, for the labelling.
    """
    seed = derive_seed(config.seed, round_index)
    job_count = context.jobs or get_cpu_count()
    labeller: Player | None = None  # None makes the recorded actions the labels
    if round_index == 0 and config.recording:
        recording = load_recording(config.recording)
    else:
        assert config.teacher
        teacher = context.prepare_player(context.players[config.teacher])
        player = teacher if round_index == 0 else Script("the student", context.run.read_bytes(BOT_FILE))
        opponents = [context.prepare_player(context.players[key]) for key in config.opponent]
        recording, diagnostics = record_player(
            context.engine,
            context.prepare_player(player),
            opponents,
            config.frames,
            config.strength,
            seed,
            job_count,
            report_recording_progress,
            context.rules,
        )
        context.diagnostics.update(diagnostics)
        # A search would repeat its own recorded actions. A Lua bot is queried again, since its handicap is random.
        if round_index > 0 or not isinstance(teacher, SearchPlayer):
            labeller = teacher
    version = SimulatedVersion.find_for_game(context.engine.binary_path)
    return extract_demonstration(
        recording, version, labeller, config.frame_skip, seed, job_count, report_labelling_progress
    )


def has_round_dataset(run: RunDirectory, round_index: int) -> bool:
    """Return whether `run` stores the dataset of this round."""
    return run.has_file(_get_file_name(round_index))


def read_round_dataset(run: RunDirectory, round_index: int) -> Demonstration:
    """Return the stored dataset of this round alone."""
    return Demonstration(**read_arrays(run, file=_get_file_name(round_index)))


def write_round_dataset(run: RunDirectory, round_index: int, dataset: Demonstration) -> None:
    """Store the dataset of this round alone."""
    run.write(_get_file_name(round_index), serialize_arrays(dataset._asdict()))


def _get_file_name(round_index: int) -> str:
    return f"lessons/round-{round_index + 1}.npz"
