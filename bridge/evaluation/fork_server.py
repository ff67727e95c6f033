"""A process with a single thread, which forks the workers of a process that has several.

multiprocessing's fork server would run the user's main script again in each worker, and keep an outdated environment.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle
from typing import NamedTuple

from bridge.core.processes import INTERRUPT_SIGNALS
from bridge.evaluation import worker_processes

_SINGLE_THREAD_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1"}  # or importing NumPy would start threads
_SERVER_CODE = (
    f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import run_server; run_server(int(sys.argv[1]))"
)


class _ForkRequest(NamedTuple):
    """The state that a worker inherits, and its first task, whose modules the server then has for later workers."""

    working_directory: str
    environment: dict[str, str]
    import_path: list[str]
    pickled_task: bytes


class ForkServer:
    """Starts a server, and sends it requests. The server exits with this process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connection, server_connection = Pipe()
        # The server inherits this thread's mask, so Ctrl-C cannot interrupt its imports.
        previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPT_SIGNALS)
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _SERVER_CODE, str(server_connection.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                env=os.environ | _SINGLE_THREAD_ENVIRONMENT,
                pass_fds=[server_connection.fileno()],
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
            server_connection.close()
        atexit.register(self._stop_server)

    def fork_worker(self, connection_descriptor: int, pickled_task: bytes) -> int:
        """Call `worker_processes.fork_worker` in the server, after it has imported what `pickled_task` needs."""
        with self._lock:
            environment = os.environ | _SINGLE_THREAD_ENVIRONMENT
            self._connection.send(_ForkRequest(os.getcwd(), environment, sys.path, pickled_task))
            send_handle(self._connection, connection_descriptor, self.process.pid)
            return self._connection.recv()

    def stop_workers(self, pids: Collection[int]) -> None:
        """Call `worker_processes.stop_workers` in the server. If that was killed, the kernel has killed them too."""
        with self._lock, suppress(EOFError, ConnectionError):
            self._connection.send(list(pids))
            self._connection.recv()

    def _stop_server(self) -> None:
        self._connection.close()
        self.process.kill()
        self.process.wait()


def get_fork_server() -> ForkServer:
    """Return this process's server. Start one if none is running."""
    if _start_fork_server(os.getpid()).process.poll() is not None:
        _start_fork_server.cache_clear()
    return _start_fork_server(os.getpid())


@cache
def _start_fork_server(client_pid: int) -> ForkServer:
    """`client_pid` is the cache's key, so that a forked process does not use its parent's server."""
    return ForkServer()


def run_server(connection_descriptor: int) -> None:
    """Be the server: answer the requests of a `ForkServer` until its process exits, and then stop the workers."""
    connection = Connection(connection_descriptor)
    os.register_at_fork(after_in_child=connection.close)
    worker_pids: set[int] = set()
    with suppress(EOFError, ConnectionError):
        while True:
            request = connection.recv()
            if isinstance(request, _ForkRequest):
                pid = _fork_requested_worker(request, recv_handle(connection))
                worker_pids.add(pid)
                connection.send(pid)
            else:
                worker_processes.stop_workers(request)
                worker_pids -= set(request)
                connection.send(None)
    worker_processes.stop_workers(worker_pids)


def _fork_requested_worker(request: _ForkRequest, connection_descriptor: int) -> int:
    os.chdir(request.working_directory)
    os.environ.clear()
    os.environ.update(request.environment)
    sys.path[:] = request.import_path
    with suppress(Exception):  # the worker reports the same error
        pickle.loads(request.pickled_task)
    pid = worker_processes.fork_worker(connection_descriptor)
    os.close(connection_descriptor)
    return pid
