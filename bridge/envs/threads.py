"""Splits a kernel's loop over the environments of a batch among several cores."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

# For each thread and step. Fewer frames take less time than waking the thread.
_MIN_FRAMES = 4_096
_MIN_FRAMES_WITH_LUA = 192


@cache
def _get_executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_name_prefix="blobby-bridge")


os.register_at_fork(after_in_child=_get_executor.cache_clear)  # a child has none of the threads


def select_task_size(env_count: int, frame_skip: int, runs_lua: bool) -> int:
    """Return the number of environments for each thread. It is `env_count` if one thread is fastest."""
    useful_thread_count = env_count * frame_skip // (_MIN_FRAMES_WITH_LUA if runs_lua else _MIN_FRAMES)
    return math.ceil(env_count / max(1, min(useful_thread_count, os.process_cpu_count() or 1)))


def run_in_threads[R](function: Callable[[int, int], R], count: int, task_size: int) -> list[R]:
    """Call `function(start, stop)` concurrently for each `task_size` items of `range(count)`. Return the results.

    `function` must release the GIL. The calling thread runs the first task.
    """
    first_task, *other_tasks = ((start, min(start + task_size, count)) for start in range(0, count, task_size))
    futures = [_get_executor().submit(function, *task) for task in other_tasks]
    try:
        return [function(*first_task), *(future.result() for future in futures)]
    except KeyboardInterrupt:
        wait(futures)  # they write to the caller's arrays
        raise
