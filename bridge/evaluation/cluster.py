"""Runs tasks on a Dask cluster."""

import gc
import logging
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager
from itertools import islice
from typing import Any

from bridge.core.errors import BridgeError, InputError, require_extra

CONNECT_TIMEOUT_SECONDS = 10
POLL_INTERVAL_SECONDS = 1
MIN_CONCURRENCY = 16  # more workers may join after the client connects
SUBMITTED_TASKS_PER_WORKER = 2  # one running and one queued
_DASK_LOGGER_NAMES = ("distributed", "distributed.client", "asyncio", "tornado.application")


def run_on_cluster[R](tasks: Iterable[Callable[[], R]], address: str) -> Generator[tuple[int, R]]:
    """Run `tasks` under the scheduler at `address`. `bridge.evaluation.workers.run_tasks` documents the interface."""
    require_extra("distributed", "cluster")
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot connect to a Dask scheduler at cluster={address}: {error}") from None
    with _silence_dask_logs(), client:
        try:
            yield from _submit_and_collect(tasks, client)
        except KilledWorker as error:
            raise BridgeError(f"{error}; the completed results are saved") from None
        except CancelledError, ClosedClientError, CommClosedError:
            raise BridgeError(
                f"lost the connection to the Dask scheduler at cluster={address}; the completed results are saved"
            ) from None


@contextmanager
def _silence_dask_logs() -> Iterator[None]:
    """Dask logs a traceback for each failed attempt to reach a lost scheduler."""
    previous_levels = {logger: logger.level for logger in map(logging.getLogger, _DASK_LOGGER_NAMES)}
    for logger in previous_levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        gc.collect()  # asyncio logs a failed task when it is collected
        for logger, level in previous_levels.items():
            logger.setLevel(level)


def _submit_and_collect[R](tasks: Iterable[Callable[[], R]], client: Any) -> Generator[tuple[int, R]]:
    executor = client.get_executor(pure=False)
    capacity = SUBMITTED_TASKS_PER_WORKER * max(sum(client.nthreads().values()), MIN_CONCURRENCY)
    indexed_tasks = enumerate(tasks)
    index_by_future: dict[Future[R], int] = {}
    while True:
        for index, task in islice(indexed_tasks, capacity - len(index_by_future)):
            index_by_future[executor.submit(task)] = index
        if not index_by_future:
            return
        for future in wait(index_by_future, POLL_INTERVAL_SECONDS, FIRST_COMPLETED).done:
            yield index_by_future.pop(future), future.result()
        if client.status != "running":  # the futures of a lost scheduler may never complete
            raise CancelledError
