"""`make soak`: a training whose processes are killed at random must give the same result as an uninterrupted one."""

import contextlib
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bridge.training.tabular.checkpoint import TABLE_CHECKPOINT_FILE, Checkpoint
from experiments.processes import ProcessKind, find_processes

MIN_LAUNCH_COUNT = 300
CONCURRENT_TRAINING_COUNT = 6
FAULT_INTERVAL_SECONDS = (0.5, 6)  # the range of a uniform distribution
POLL_INTERVAL_SECONDS = 0.1
EXIT_GRACE_SECONDS = 0.5

CONFIG = "points: 24\npoints_per_game: 2\ntest_games: 0\nseed: 1\n"
COMMAND = [sys.executable, "-m", "bridge", "train", "pure", "--config", "short.yaml", "--out", "run", "--resume"]
FAULTS: list[tuple[ProcessKind, signal.Signals]] = [
    ("python", signal.SIGKILL),
    ("python", signal.SIGINT),
    ("game", signal.SIGKILL),
    ("Xvfb", signal.SIGKILL),
]
FAILURE_COUNTERS = ("processes left", "saved games lost", "results that differ")


class TrainingResult(NamedTuple):
    counters: Counter[str]
    output: bytes  # points.csv and bot.lua


def count_saved_games(directory: Path) -> int:
    path = directory / "run" / TABLE_CHECKPOINT_FILE
    return len(Checkpoint.model_validate_json(path.read_bytes()).games) if path.exists() else 0


def inject_fault(processes: dict[int, ProcessKind], rng: random.Random, counters: Counter[str]) -> None:
    """Send a random signal to all `processes` of a random kind."""
    target_kind, signal_number = rng.choice(FAULTS)
    for pid, kind in processes.items():
        if kind == target_kind:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal_number)
                counters[f"{signal_number.name} to {kind}"] += 1


def run_command_once(directory: Path, rng: random.Random | None, counters: Counter[str]) -> int:
    """Run COMMAND until it exits, with faults unless `rng` is None. Update `counters`, and return the exit status."""
    saved_game_count = count_saved_games(directory)
    next_fault_time = time.monotonic() + rng.uniform(*FAULT_INTERVAL_SECONDS) if rng else 0.0
    xvfb_pids = set()  # each launch of the game has its own Xvfb
    process = subprocess.Popen(
        COMMAND,
        cwd=directory,
        env=os.environ | {"TMPDIR": str(directory)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while process.poll() is None:
        processes = find_processes(directory)
        xvfb_pids |= {pid for pid, kind in processes.items() if kind == "Xvfb"}
        if rng and time.monotonic() > next_fault_time:
            inject_fault(processes, rng, counters)
            next_fault_time = time.monotonic() + rng.uniform(*FAULT_INTERVAL_SECONDS)
        time.sleep(POLL_INTERVAL_SECONDS)
    time.sleep(EXIT_GRACE_SECONDS)
    counters["launches"] += len(xvfb_pids)
    counters["processes left"] += len(find_processes(directory))
    counters["saved games lost"] += max(0, saved_game_count - count_saved_games(directory))
    return process.returncode


def run_training(fault_seed: int | None) -> TrainingResult:
    """Resume one training until it completes. If `fault_seed` is None, no process is killed."""
    rng = None if fault_seed is None else random.Random(fault_seed)
    counters = Counter[str]()
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        run_directory = directory / "run"
        run_directory.mkdir()  # so that the first command can have --resume too
        (directory / "short.yaml").write_text(CONFIG)
        while run_command_once(directory, rng, counters) != 0:
            pass
        output = (run_directory / "points.csv").read_bytes() + (run_directory / "bot.lua").read_bytes()
    return TrainingResult(counters, output)


def main() -> None:
    totals = Counter[str]()
    with ThreadPoolExecutor(CONCURRENT_TRAINING_COUNT + 1) as executor:
        reference = executor.submit(run_training, None)
        while totals["launches"] < MIN_LAUNCH_COUNT:
            seeds = range(totals["trainings"], totals["trainings"] + CONCURRENT_TRAINING_COUNT)
            for result in executor.map(run_training, seeds):
                totals.update(result.counters)
                totals["trainings"] += 1
                totals["results that differ"] += result.output != reference.result().output
    print("\n".join(f"{name}: {count}" for name, count in sorted(totals.items())))
    sys.exit(any(totals[name] for name in FAILURE_COUNTERS))


if __name__ == "__main__":
    main()
