"""The training loop of behaviour cloning, DAgger (Ross et al. 2011) and offline Q-learning.

Each round records games, labels their decisions with the teacher's actions, adds them to the dataset, and fits the
student to it.
"""

import time
from collections.abc import Sequence

import numpy as np

from bridge.core.arrays import ARRAY_CHECKPOINT_FILE, read_arrays, serialize_arrays
from bridge.core.errors import require_extra
from bridge.core.progress import ProgressCallback, open_progress_bar
from bridge.replays.files import load_recording
from bridge.training.imitation.config import (
    ImitationConfig,
    NearestPrototypeConfig,
    NetworkConfig,
    OfflineQLearningConfig,
    TreeConfig,
)
from bridge.training.imitation.curve import RoundResult, read_curve, write_curve
from bridge.training.imitation.datasets import (
    collect_round_dataset,
    has_round_dataset,
    read_round_dataset,
    split_dataset,
    write_round_dataset,
)
from bridge.training.imitation.demonstrations import concatenate_demonstrations
from bridge.training.imitation.nearest import NearestPrototypeStudent
from bridge.training.imitation.student import Student
from bridge.training.learner import Learner, Metrics, Players, TrainingContext
from bridge.training.results import BOT_FILE

ROUND_PHASES = ("recording", "labelling", "fitting")
HEADER_KEYS = {"learn_from", "rounds", "seed"}


def create_student(config: ImitationConfig) -> Student:
    """Return the untrained student for `config`. PyTorch and scikit-learn are imported only if it needs them."""
    if isinstance(config, NearestPrototypeConfig):
        return NearestPrototypeStudent(config)
    if isinstance(config, TreeConfig):
        from bridge.training.imitation.tree import TreeStudent

        return TreeStudent(config)
    assert isinstance(config, NetworkConfig)
    require_extra("torch", "neural")
    from bridge.training.imitation.network import NetworkStudent, OfflineQStudent

    return OfflineQStudent(config) if isinstance(config, OfflineQLearningConfig) else NetworkStudent(config)


def generate_untrained_bot(config: ImitationConfig, players: Players, game_version: str) -> bytes:
    """Return the Lua source of the student before its first fit."""
    return create_student(config).render_bot({})


def generate_script(config: ImitationConfig, players: Players, game_version: str) -> bytes:
    """As `generate_untrained_bot`, but raise InputError if `config.recording` is unreadable."""
    if config.recording:
        load_recording(config.recording)
    return generate_untrained_bot(config, players, game_version)


def train_student(config: ImitationConfig, context: TrainingContext) -> Metrics:
    """Run rounds until the budget is spent, and write bot.lua after each.

    A round is finished once curve.csv has its row. A resumed run continues with the next round, and reuses that
    round's dataset if it is already stored.
    """
    run = context.run
    student = create_student(config)
    if run.has_file(ARRAY_CHECKPOINT_FILE):
        student.load_checkpoint(read_arrays(run))
    header = _create_header(config, context.players)
    curve = read_curve(run)
    round_datasets = [read_round_dataset(run, round_index) for round_index in range(len(curve))]
    start_time = time.monotonic() - (curve[-1].seconds if curve else 0)

    progress_total = config.max_rounds or 1
    with open_progress_bar("imitating", progress_total, context.show_progress) as report_progress:
        while not _is_budget_spent(config, curve):
            round_index = len(curve)
            callbacks = {
                phase: _create_phase_callback(report_progress, config, round_index, phase) for phase in ROUND_PHASES
            }
            if not has_round_dataset(run, round_index):
                collected = collect_round_dataset(
                    config, context, round_index, callbacks["recording"], callbacks["labelling"]
                )
                write_round_dataset(run, round_index, collected)
            round_datasets.append(read_round_dataset(run, round_index))

            training, held_out = split_dataset(concatenate_demonstrations(round_datasets))
            student.fit(training, callbacks["fitting"])
            curve.append(
                RoundResult(
                    round=round_index + 1,
                    steps=len(training.observations) + len(held_out.observations),
                    agreement=float(np.mean(student.predict_actions(held_out.observations) == held_out.advice)),
                    seconds=round(time.monotonic() - start_time, 1),
                )
            )

            run.write(BOT_FILE, student.render_bot(header))
            if checkpoint := student.get_checkpoint():
                run.write(ARRAY_CHECKPOINT_FILE, serialize_arrays(checkpoint))
            write_curve(run, curve)
        report_progress(progress_total, f"agreement {curve[-1].agreement:.1%}")

    last_round = curve[-1]
    held_out = split_dataset(concatenate_demonstrations(round_datasets)).held_out
    return {
        "outcome": "trained",
        "rounds": last_round.round,
        "decisions": last_round.steps,
        "held_out_rallies": int(held_out.last.sum()),
        "agreement": round(last_round.agreement, 4),
        "seconds": round(last_round.seconds),
    }


def _is_budget_spent(config: ImitationConfig, curve: Sequence[RoundResult]) -> bool:
    if not curve:
        return False
    if config.max_rounds and len(curve) >= config.max_rounds:
        return True
    return config.minutes is not None and curve[-1].seconds >= config.minutes * 60


def _create_header(config: ImitationConfig, players: Players) -> dict[str, object]:
    teacher_name = players[config.teacher].name if config.teacher and config.uses_teacher else "a recording"
    return config.model_dump(include=HEADER_KEYS, exclude_none=True) | {"teacher": teacher_name}


def _create_phase_callback(
    report_progress: ProgressCallback, config: ImitationConfig, round_index: int, phase: str
) -> ProgressCallback:
    """Return a callback that maps the finished fraction of one phase to the progress bar, which counts rounds."""
    finished_rounds = round_index if config.max_rounds else 0  # with a budget in minutes, the bar shows one round

    def report_phase_progress(phase_fraction: float, status: str) -> None:
        round_fraction = (ROUND_PHASES.index(phase) + phase_fraction) / len(ROUND_PHASES)
        report_progress(finished_rounds + round_fraction, f"round {round_index + 1}, {phase}: {status}")

    return report_phase_progress


LEARNER = Learner(
    config_class=ImitationConfig,
    generate_script=generate_script,
    train=train_student,
    generate_untrained_bot=generate_untrained_bot,
)
