"""The throughput of the physics and the environments, compared with slimevolleygym."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

import bridge
from bridge.players.resolver import find_player
from bridge.policies.spaces import ACTIONS
from bridge.sim.simulated_version import SimulatedVersion
from experiments.bench import print_row

_TIMED_RUNS = 3
_BATCH_SIZE = 4096
_VECTOR_SIZE = 1024


def measure_rate(run_workload: Callable[[], int]) -> float:
    """Return the best rate per second of `run_workload`, which returns its count of operations, after one warm-up."""
    run_workload()
    rates = []
    for _ in range(_TIMED_RUNS):
        start_time = time.perf_counter()
        operation_count = run_workload()
        rates.append(operation_count / (time.perf_counter() - start_time))
    return max(rates)


def _measure_single_env(env: Any, actions: list[Any], done_flags: slice) -> float:
    """Return the steps per second. `done_flags` selects the items of a step's result that require a reset."""

    def run_steps() -> int:
        env.reset()
        for action in actions:
            if any(env.step(action)[done_flags]):
                env.reset()
        return len(actions)

    return measure_rate(run_steps)


def _measure_vector_env(env: Any, step_count: int, rng: np.random.Generator) -> float:
    """Return the steps per second, summed over the environments."""
    action_batches = list(rng.integers(0, len(ACTIONS), (step_count, env.num_envs)))

    def run_steps() -> int:
        env.reset()
        for actions in action_batches:
            env.step(actions)
        return step_count * env.num_envs

    return measure_rate(run_steps)


def _benchmark_physics(rng: np.random.Generator) -> None:
    keys = rng.integers(0, 8, (500, 2, _BATCH_SIZE), np.uint8).repeat(8, axis=0)
    batches = [bridge.Batch(_BATCH_SIZE, SimulatedVersion.find_for_game().version) for _ in range(2)]

    def step_batches(thread_count: int) -> int:
        with ThreadPoolExecutor(thread_count) as pool:
            list(pool.map(bridge.Batch.step, batches[:thread_count], [keys] * thread_count))
        return thread_count * len(keys) * _BATCH_SIZE

    one_core_rate = measure_rate(lambda: step_batches(1))
    two_core_rate = measure_rate(lambda: step_batches(2))
    print_row("batched physics, one core (baseline)", one_core_rate, "frames/s")
    print_row("batched physics, two cores", two_core_rate, "frames/s", one_core_rate)


def _benchmark_environments(rng: np.random.Generator) -> None:
    from slimevolleygym import SlimeVolleyEnv

    slime_actions = rng.integers(0, 2, (20_000, 3)).tolist()
    slime_rate = _measure_single_env(SlimeVolleyEnv(), slime_actions, done_flags=slice(2, 3))
    print_row("slimevolleygym (baseline)", slime_rate, "steps/s")
    actions = rng.integers(0, len(ACTIONS), 200_000).tolist()
    single_rate = _measure_single_env(bridge.BlobbyEnv(frame_skip=1), actions, done_flags=slice(2, 4))
    print_row("`BlobbyEnv`, frame skip 1", single_rate, "steps/s", slime_rate)
    pixel_env = bridge.BlobbyEnv(frame_skip=1, obs_type="pixels")
    pixel_rate = _measure_single_env(pixel_env, actions, done_flags=slice(2, 4))
    print_row("`BlobbyEnv` with pixels, frame skip 1", pixel_rate, "steps/s", slime_rate)
    vector_rate = _measure_vector_env(bridge.BlobbyVectorEnv(_VECTOR_SIZE, frame_skip=1), 3000, rng)
    print_row("`BlobbyVectorEnv`, 1,024 games, frame skip 1", vector_rate, "steps/s", slime_rate)
    large_rate = _measure_vector_env(bridge.BlobbyVectorEnv(10 * _VECTOR_SIZE, frame_skip=1), 500, rng)
    print_row("`BlobbyVectorEnv`, 10,240 games on all cores, frame skip 1", large_rate, "steps/s", slime_rate)


def _benchmark_network_opponent(rng: np.random.Generator) -> None:
    champion = find_player("champion", {})
    edited_champion = replace(champion, source=champion.source + b"local edited")  # an edited bot plays as Lua
    lua_env = bridge.BlobbyVectorEnv(16, edited_champion)
    native_env = bridge.BlobbyVectorEnv(_VECTOR_SIZE, "champion")
    lua_rate = _measure_vector_env(lua_env, 300, rng)
    native_rate = _measure_vector_env(native_env, 500, rng)
    assert lua_env.lua_runtime and not native_env.lua_runtime
    print_row("16 games against `champion` in Lua (baseline)", lua_rate, "steps/s")
    print_row("1,024 games against `champion`", native_rate, "steps/s", lua_rate)


def _benchmark_lua_opponent(rng: np.random.Generator) -> None:
    exact_rate = _measure_vector_env(bridge.BlobbyVectorEnv(_VECTOR_SIZE, "reduced", jit=False), 30, rng)
    jit_rate = _measure_vector_env(bridge.BlobbyVectorEnv(_VECTOR_SIZE, "reduced"), 300, rng)
    print_row("1,024 games against `reduced`, `jit=False` (baseline)", exact_rate, "steps/s")
    print_row("1,024 games against `reduced`", jit_rate, "steps/s", exact_rate)


def main() -> None:
    """Print a table row for each measurement."""
    rng = np.random.default_rng(7)
    _benchmark_physics(rng)
    _benchmark_environments(rng)
    _benchmark_network_opponent(rng)
    _benchmark_lua_opponent(rng)
