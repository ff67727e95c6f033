"""The training loop around every algorithm: the budget, logging, checkpoints and export."""

import time
from contextlib import closing
from functools import partial
from pathlib import Path

import torch

from bridge.core.arrays import ARRAY_CHECKPOINT_FILE
from bridge.core.processes import defer_interrupts
from bridge.core.progress import open_progress_bar
from bridge.core.runs import RunDirectory
from bridge.core.seeds import derive_seed
from bridge.policies.layer_extraction import extract_layers
from bridge.policies.lua_export import render_network_bot
from bridge.policies.spaces import ACTIONS, FEATURES
from bridge.policies.spec import ExportConfig
from bridge.training.learner import Learner, Metrics, Players, TrainingContext
from bridge.training.neural.algorithm import Algorithm, Scalars
from bridge.training.neural.checkpoints import (
    TrainingProgress,
    load_checkpoint,
    load_initial_weights,
    read_initial_layers,
    save_checkpoint,
)
from bridge.training.neural.collector import RolloutCollector
from bridge.training.neural.config import NeuralConfig
from bridge.training.neural.opponent_pool import OpponentPool
from bridge.training.neural.pool_config import SELF_NAME
from bridge.training.neural.threads import use_one_torch_thread
from bridge.training.results import BOT_FILE, CURVE_FILE, SHARE_COLUMN_PREFIX

CHECKPOINT_INTERVAL_SECONDS = 15
MIN_CHECKPOINT_COUNT = 20  # each adds a row to the curve, which a short training needs too
FINAL_LEARNING_RATE_FRACTION = 0.05  # the learning rate falls linearly to this fraction of its initial value
TENSORBOARD_DIRECTORY = "tensorboard"


def create_learner(config_class: type[NeuralConfig], algorithm_class: type[Algorithm]) -> Learner:
    """Return the learner that trains `algorithm_class` with the keys of `config_class`."""
    return Learner(
        config_class, partial(_generate_untrained_bot, algorithm_class), partial(_train_algorithm, algorithm_class)
    )


def create_algorithm(algorithm_class: type[Algorithm], config: NeuralConfig, players: Players) -> Algorithm:
    """Return the algorithm with seeded random weights, and with the layer sizes of `start_from` if that is set."""
    hidden_sizes = config.hidden_sizes
    if config.start_from:
        hidden_sizes = [len(layer.biases) for layer in read_initial_layers(players[config.start_from])[:-1]]
    torch.manual_seed(derive_seed(config.seed, "network"))
    return algorithm_class(config, [len(FEATURES), *hidden_sizes, len(ACTIONS)])


def _create_initial_algorithm(algorithm_class: type[Algorithm], config: NeuralConfig, players: Players) -> Algorithm:
    algorithm = create_algorithm(algorithm_class, config, players)
    if config.start_from:
        load_initial_weights(players[config.start_from], algorithm)
    return algorithm


def _generate_untrained_bot(
    algorithm_class: type[Algorithm], config: NeuralConfig, players: Players, game_version: str
) -> bytes:
    return _render_bot(_create_initial_algorithm(algorithm_class, config, players), config, sample_count=0)


@use_one_torch_thread()
def _train_algorithm(algorithm_class: type[Algorithm], config: NeuralConfig, context: TrainingContext) -> Metrics:
    run = context.run
    if run.has_file(ARRAY_CHECKPOINT_FILE) or run.has_file(CURVE_FILE):
        algorithm = create_algorithm(algorithm_class, config, context.players)
        snapshots, progress = load_checkpoint(run, algorithm)
    else:
        algorithm = _create_initial_algorithm(algorithm_class, config, context.players)
        snapshots = []
        progress = TrainingProgress()
        save_checkpoint(run, algorithm, snapshots, progress)  # the run has no other copy of the critic of start_from

    seed = derive_seed(config.seed, "play", progress.steps)
    torch.manual_seed(seed)
    pool = OpponentPool(config, config.create_pool_config(context), context, seed)
    for snapshot in snapshots:
        pool.add_snapshot(snapshot)
    with closing(RolloutCollector(pool, config.rollout)) as collector:
        _run_iterations(algorithm, collector, progress, config, context)
    _write_bot_and_curve(run, algorithm, config, progress)
    return {
        "outcome": "trained",
        "samples": progress.steps,
        "seconds": round(progress.seconds, 1),
        "per_second": round(progress.steps / progress.seconds),
    }


def _run_iterations(
    algorithm: Algorithm,
    collector: RolloutCollector,
    progress: TrainingProgress,
    config: NeuralConfig,
    context: TrainingContext,
) -> None:
    """Train until the budget is used, and update `progress`. The last iteration always saves a checkpoint."""
    from torch.utils.tensorboard import SummaryWriter  # slow to import

    run = context.run
    initial_steps = progress.steps
    used_fraction = _compute_used_fraction(config, progress)
    checkpoint_fraction = used_fraction
    checkpoint_seconds = progress.seconds
    share_summary = ""
    with (
        closing(SummaryWriter(str(run.path / TENSORBOARD_DIRECTORY), purge_step=progress.steps + 1)) as writer,
        open_progress_bar(f"training {config.learner}", 1, context.show_progress) as progress_callback,
    ):
        while used_fraction < 1:
            start_time = time.perf_counter()
            for group in algorithm.optimizer.param_groups:
                group["lr"] = config.learning_rate * (1 - (1 - FINAL_LEARNING_RATE_FRACTION) * used_fraction)
            with defer_interrupts():  # a KeyboardInterrupt inside concurrent.futures can leave a lock held
                algorithm.update_pool(collector.pool, used_fraction)
                scalars = algorithm.train_iteration(collector, used_fraction)
            progress.steps = initial_steps + collector.sample_count
            progress.seconds += time.perf_counter() - start_time
            used_fraction = _compute_used_fraction(config, progress)

            is_overdue = progress.seconds - checkpoint_seconds > CHECKPOINT_INTERVAL_SECONDS
            if is_overdue or used_fraction >= min(checkpoint_fraction + 1 / MIN_CHECKPOINT_COUNT, 1):
                scalars |= _pop_result_scalars(collector.pool, config.frame_skip)
                for name, value in scalars.items():
                    writer.add_scalar(name, value, progress.steps)
                progress.curve.append({"steps": progress.steps, "seconds": round(progress.seconds, 1), **scalars})
                save_checkpoint(run, algorithm, collector.pool.snapshot_networks, progress)
                _write_bot_and_curve(run, algorithm, config, progress)
                checkpoint_fraction = used_fraction
                checkpoint_seconds = progress.seconds
                share_summary = _format_shares(scalars)
            progress_callback(used_fraction, f"{progress.steps / 1e6:.1f} M samples{share_summary}")


def _compute_used_fraction(config: NeuralConfig, progress: TrainingProgress) -> float:
    """Return the used fraction of `minutes` or of `steps`, whichever is larger."""
    time_fraction = progress.seconds / 60 / config.minutes if config.minutes else 0
    step_fraction = progress.steps / config.steps if config.steps else 0
    return max(time_fraction, step_fraction)


def _pop_result_scalars(pool: OpponentPool, frame_skip: int) -> Scalars:
    """Return the share of points and the mean rally length against each opponent, since the last call."""
    scalars = {}
    for name, counts in pool.pop_results().items():
        if rally_count := counts.won + counts.lost:
            scalars[SHARE_COLUMN_PREFIX + name] = counts.won / rally_count
            scalars[f"rally_frames/{name}"] = counts.steps * frame_skip / rally_count
    return scalars


def _format_shares(scalars: Scalars) -> str:
    return "".join(
        f", {name.removeprefix(SHARE_COLUMN_PREFIX)} {value:.0%}"
        for name, value in scalars.items()
        if name.startswith(SHARE_COLUMN_PREFIX)
    )


def _render_bot(algorithm: Algorithm, config: NeuralConfig, sample_count: int) -> bytes:
    header_keys = {"learner", "seed", "self_play", "strengths"}
    header = {key: value for key, value in config.dump_active_values().items() if key in header_keys}
    opponent_names = dict.fromkeys(Path(reference).stem for reference in config.list_training_opponents())
    header |= {"opponents": ", ".join(opponent_names) or SELF_NAME, "samples": f"{sample_count:,}"}
    export_config = ExportConfig(
        frame_skip=config.frame_skip, temperature=config.temperature, tracks_ball=config.tracks_ball
    )
    return render_network_bot(extract_layers(algorithm.policy), export_config, header)


def _write_bot_and_curve(
    run: RunDirectory, algorithm: Algorithm, config: NeuralConfig, progress: TrainingProgress
) -> None:
    run.write(BOT_FILE, _render_bot(algorithm, config, progress.steps))
    columns = list(dict.fromkeys(name for row in progress.curve for name in row))
    run.write_csv(CURVE_FILE, columns, ([row.get(name, "") for name in columns] for row in progress.curve))
