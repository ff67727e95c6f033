"""Runs independent tasks in local worker processes or on a Dask cluster."""

import os
from collections.abc import Callable, Generator, Iterable

from bridge.game.clock import find_faketime_library


def get_cpu_count() -> int:
    """Return the number of cores that this process may use."""
    return os.process_cpu_count() or 1


def get_default_job_count(engine_name: str) -> int:
    """Return the number of concurrent games that uses all cores on the engine "game" or "sim"."""
    # Without libfaketime the real game sleeps for 1.5 s at each launch, so one core can run two games.
    jobs_per_core = 2 if engine_name == "game" and not find_faketime_library() else 1
    return get_cpu_count() * jobs_per_core


def run_tasks[R](tasks: Iterable[Callable[[], R]], jobs: int, cluster: str | None = None) -> Generator[tuple[int, R]]:
    """Yield each task's index and result in order of completion. Closing the generator stops the running tasks.

    Args:
        tasks: Picklable functions without parameters. The iterable is consumed lazily.
        jobs: The number of local worker processes. With 1, the tasks run in this process.
        cluster: The address of a Dask scheduler, which replaces the local workers.

    Raises:
        InputError: The connection to `cluster` failed.
        BridgeError: A worker was killed or the scheduler was lost, so a task could not be completed.
    """
    # Importing multiprocessing and concurrent.futures is slow.
    if cluster:
        from bridge.evaluation.cluster import run_on_cluster

        yield from run_on_cluster(tasks, cluster)
    elif jobs > 1:
        from bridge.evaluation.local_pool import run_in_local_pool

        yield from run_in_local_pool(tasks, jobs)
    else:
        yield from enumerate(task() for task in tasks)


def order_results[R](indexed_results: Iterable[tuple[int, R]]) -> Generator[R]:
    """Yield the results of `run_tasks` in task order, which does not depend on the workers' timing."""
    buffered_results: dict[int, R] = {}
    next_index = 0
    for index, result in indexed_results:
        buffered_results[index] = result
        while next_index in buffered_results:
            yield buffered_results.pop(next_index)
            next_index += 1
