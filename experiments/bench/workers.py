"""The throughput of a tournament and of a training, on one worker and on several."""

import math
import time
from tempfile import TemporaryDirectory
from typing import Any

import bridge
from experiments.bench import print_row

SEED = 13
BOTS = ["reduced", "com_11", "gintonicV9", "Union"]
TOURNAMENT_OPTIONS: dict[str, dict[str, Any]] = {
    "game": {"games": 2, "points": 3},
    "sim": {"games": 8, "points": 15, "jit": True},
}
TRAINING_FRAMES_BY_ENGINE = {"game": 400_000, "sim": 10_000_000}


def measure_tournament_rate(engine: str, jobs: int | None) -> float:
    """Return the games per minute of a tournament among BOTS. `jobs` None uses all cores."""
    with TemporaryDirectory() as run_directory:
        start_time = time.perf_counter()
        bridge.tournament(BOTS, engine=engine, jobs=jobs, seed=SEED, out=run_directory, **TOURNAMENT_OPTIONS[engine])
        minutes = (time.perf_counter() - start_time) / 60
    return math.comb(len(BOTS), 2) * TOURNAMENT_OPTIONS[engine]["games"] / minutes


def measure_training_rate(engine: str, learner_count: int) -> float:
    """Return the frames per second of `deferred` with `learner_count` parallel learners."""
    with TemporaryDirectory() as run_directory:
        metrics = bridge.train(
            "deferred",
            engine=engine,
            learners=learner_count,
            frames=TRAINING_FRAMES_BY_ENGINE[engine],
            test_games=0,
            seed=SEED,
            out=run_directory,
        ).training
    return metrics["frames"] / metrics["seconds"]


def main() -> None:
    bridge.match("reduced", "Union", engine="sim", points=1)  # loads the compiled kernels before any timing
    for engine in TRAINING_FRAMES_BY_ENGINE:
        baseline = measure_tournament_rate(engine, jobs=1)
        print_row(f"{engine}: tournament on one worker (baseline)", baseline, "games/min")
        print_row(f"{engine}: default workers", measure_tournament_rate(engine, jobs=None), "games/min", baseline)
    for engine in TRAINING_FRAMES_BY_ENGINE:
        baseline = measure_training_rate(engine, learner_count=1)
        print_row(f"{engine}: deferred with one learner (baseline)", baseline, "frames/s")
        parallel_rate = measure_training_rate(engine, learner_count=2)
        print_row(f"{engine}: two learners sharing the table", parallel_rate, "frames/s", baseline)
