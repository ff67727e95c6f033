"""The speed of Lua bots on one core: in the real game, on the simulator, and on the simulator with LuaJIT."""

from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any

import bridge
from bridge.core.engine import UNLIMITED_POINTS, Engine, GameSetup
from bridge.evaluation.engines import open_engine
from bridge.evaluation.runner import play_game
from bridge.players.resolver import load_player
from experiments.bench import print_cell, print_row

SEED = 12
PAIRS = (("reduced", "reduced"), ("gintonicV9", "com_11"), ("Union", "hyp014"))
AGENTS = ("pure", "deferred", "standard")
EXACT_FRAMES = 100_000
JIT_FRAMES = 1_500_000  # so that each measurement takes about as long


def measure_match_rate(engine: Engine, pair: tuple[str, str], frame_count: int) -> float:
    """Return the frames per second of a game of `frame_count` frames, with LuaJIT's compilation but no start-up."""
    left, right = (load_player(name, engine) for name in pair)
    result = play_game(engine, GameSetup(left, right, UNLIMITED_POINTS, seed=SEED, frame_limit=frame_count))
    return result.frames / result.seconds


def measure_training_rate(agent: str, jit: bool) -> float:
    """Return the frames per second of one learner, including its checkpoints."""
    frames = JIT_FRAMES // 2 if jit else EXACT_FRAMES
    with TemporaryDirectory() as directory:
        options: dict[str, Any] = {"learners": 1, "frames": frames, "test_games": 0}
        metrics = bridge.train(agent, engine="sim", jit=jit, seed=SEED, out=directory, **options).training
    return metrics["frames"] / metrics["seconds"]


def main() -> None:
    real_game, exact_sim, jit_sim = open_engine("game"), open_engine("sim"), open_engine("sim", jit=True)
    speedups = []
    for pair in PAIRS:
        label = "`{}` against `{}`".format(*pair)
        exact_rate = measure_match_rate(exact_sim, pair, EXACT_FRAMES)
        jit_rate = measure_match_rate(jit_sim, pair, JIT_FRAMES)
        print_row(f"{label}, real game", measure_match_rate(real_game, pair, EXACT_FRAMES // 2), "frames/s")
        print_row(f"{label}, `sim` (baseline)", exact_rate, "frames/s")
        print_row(f"{label}, `sim` with LuaJIT", jit_rate, "frames/s", exact_rate)
        speedups.append(jit_rate / exact_rate)
    print_cell("geometric mean of the three ratios", f"{geometric_mean(speedups):.1f}x")
    for agent in AGENTS:
        exact_rate = measure_training_rate(agent, jit=False)
        print_row(
            f"`{agent}` learning with LuaJIT, against `--no-jit`",
            measure_training_rate(agent, True),
            "frames/s",
            exact_rate,
        )
