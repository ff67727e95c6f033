"""The real game's speed, beside the thesis's set-up. A rate includes start-up unless its label says otherwise."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from experiments.bench import print_cell, print_row
from experiments.processes import find_processes, get_resident_megabytes

SEED = 11
MEMORY_POLL_SECONDS = 0.5
THESIS_FPS = 1000
THESIS_AGENTS = ("deferred", "standard", "pure")
MATCH_POINTS = 20
TRAINING_FRAMES = 150_000


class Measurement(NamedTuple):
    """One run of a command.

    Attributes:
        output: What it printed with `--json`.
        seconds: Its wall time.
        peak_megabytes: The peak resident memory of one game process plus one Xvfb.
    """

    output: dict[str, Any]
    seconds: float
    peak_megabytes: float

    @property
    def training_frame_rate(self) -> float:
        return self.output["training"]["frames"] / self.output["training"]["seconds"]


def measure_command(*arguments: object) -> Measurement:
    """Run `blobby-bridge` with `arguments`, in a temporary directory."""
    all_arguments = [*arguments, "--seed", SEED, "--json"]
    command = [sys.executable, "-m", "bridge", *map(str, all_arguments)]
    peak_megabytes = 0.0
    with TemporaryDirectory() as directory, Path(directory, "out").open("w+") as output_file:
        start_time = time.perf_counter()
        environment = os.environ | {"TMPDIR": directory}
        process = subprocess.Popen(
            command, cwd=directory, env=environment, stdout=output_file, stderr=subprocess.DEVNULL
        )
        while True:
            try:
                process.wait(MEMORY_POLL_SECONDS)
                break
            except subprocess.TimeoutExpired:
                peak_megabytes = max(peak_megabytes, _measure_game_megabytes(Path(directory)))
        seconds = time.perf_counter() - start_time
        output_file.seek(0)
        return Measurement(json.load(output_file), seconds, peak_megabytes)


def _measure_game_megabytes(directory: Path) -> float:
    """Return the resident memory of the largest game plus that of the largest Xvfb that run under `directory`."""
    kinds_by_pid = find_processes(directory)
    total_megabytes = 0.0
    for kind in ("game", "Xvfb"):
        sizes = [get_resident_megabytes(pid) for pid, process_kind in kinds_by_pid.items() if process_kind == kind]
        total_megabytes += max(sizes, default=0)
    return total_megabytes


def benchmark_matches() -> float:
    """Print the frame rates of matches. Return the baseline: the frame rate in the thesis's set-up."""
    thesis = measure_command("match", "reduced", "reduced", "--fps", THESIS_FPS, "--rally-limit", 4_000, "--points", 1)
    baseline = thesis.output["frames"] / thesis.output["seconds"]
    print_row("match in the thesis's set-up, in play only (baseline)", baseline, "frames/s")

    uncapped = measure_command("match", "reduced", "reduced", "--points", MATCH_POINTS)
    frames = uncapped.output["frames"]
    print_row(f"match to {MATCH_POINTS} points", frames / uncapped.seconds, "frames/s", baseline)
    print_row("the same, in play only", frames / uncapped.output["seconds"], "frames/s", baseline)
    return baseline


def benchmark_training(baseline: float) -> None:
    """Print the frame rates and the memory of the thesis's agents while they learn."""
    budgets = [(agent, TRAINING_FRAMES) for agent in THESIS_AGENTS] + [("deferred", 10 * TRAINING_FRAMES)]
    for agent, frames in budgets:
        training = measure_command("train", agent, "--set", f"frames={frames}", "--set", "test_games=0")
        rate = training.training_frame_rate
        text = f"{rate:,.0f} frames/s ({rate / baseline:,.0f}x), {training.peak_megabytes:.0f} MB"
        print_cell(f"`{agent}` learning for {frames:,} frames", text)


def main() -> None:
    benchmark_training(benchmark_matches())
