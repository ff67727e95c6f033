"""Runs tasks in worker processes on this machine."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from multiprocessing.connection import Connection, Pipe, wait

import cloudpickle

from bridge.core.errors import BridgeError
from bridge.core.processes import defer_interrupts, hold_resource
from bridge.evaluation import worker_processes
from bridge.evaluation.fork_server import get_fork_server


class _LocalPool:
    """Worker processes, each started when a task needs it. A process with threads leaves that to the fork server."""

    def __init__(self) -> None:
        has_threads = len(os.listdir("/proc/self/task")) > 1
        self._server = get_fork_server() if has_threads else None
        self._pids: dict[Connection, int] = {}

    def send_task(self, task: Callable[[], object], idle_worker: Connection | None = None) -> Connection:
        """Send `task` to `idle_worker`, or else to a new worker. Return that worker's connection."""
        pickled_task = cloudpickle.dumps(task)
        with _report_killed_worker():
            connection = idle_worker or self._start_worker(pickled_task)
            connection.send_bytes(pickled_task)
        return connection

    def stop_workers(self) -> None:
        """Stop all workers, busy or not."""
        (self._server or worker_processes).stop_workers(self._pids.values())
        for connection in self._pids:
            connection.close()

    def _start_worker(self, pickled_task: bytes) -> Connection:
        connection, worker_connection = Pipe()
        with worker_connection, defer_interrupts():
            if self._server:
                self._pids[connection] = self._server.fork_worker(worker_connection.fileno(), pickled_task)
            else:
                self._pids[connection] = worker_processes.fork_worker(worker_connection.fileno())
        return connection


def run_in_local_pool[R](tasks: Iterable[Callable[[], R]], jobs: int) -> Generator[tuple[int, R]]:
    """Run `tasks` in up to `jobs` worker processes. `bridge.evaluation.workers.run_tasks` documents the interface."""
    indexed_tasks = enumerate(tasks)
    with hold_resource(_LocalPool, _LocalPool.stop_workers) as pool:
        index_by_worker = {pool.send_task(task): index for index, task in islice(indexed_tasks, jobs)}
        while index_by_worker:
            worker = wait(list(index_by_worker))[0]
            assert isinstance(worker, Connection)
            with _report_killed_worker():
                outcome: worker_processes.TaskOutcome = worker.recv()
            if outcome.error:
                raise outcome.error
            finished_index = index_by_worker.pop(worker)
            for index, task in islice(indexed_tasks, 1):  # before the yield, so that the worker is not idle
                index_by_worker[pool.send_task(task, worker)] = index
            yield finished_index, outcome.result


@contextmanager
def _report_killed_worker() -> Iterator[None]:
    try:
        yield
    except EOFError, ConnectionError:
        raise BridgeError("a worker process was killed; the completed results are saved") from None
