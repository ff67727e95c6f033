"""Forks worker processes that run tasks, and stops them. Only a process with a single thread may do so."""

import ctypes
import os
import pickle
import signal
import time
import traceback
from collections.abc import Collection
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, NoReturn

import cloudpickle

from bridge.core.errors import BridgeError
from bridge.core.processes import INTERRUPT_SIGNALS, release_all_resources

STOP_TIMEOUT_SECONDS = 3.0  # after SIGTERM; then a worker gets SIGKILL
_POLL_INTERVAL_SECONDS = 0.001
_PR_SET_PDEATHSIG = 1  # from linux/prctl.h


class TaskOutcome(NamedTuple):
    """A worker's reply: what the task returned, or else what it raised."""

    result: Any
    error: BaseException | None


def fork_worker(connection_descriptor: int) -> int:
    """Fork a worker that receives pickled tasks on a socket and replies with their `TaskOutcome`. Return its PID."""
    parent_pid = os.getpid()
    # Python discards a KeyboardInterrupt raised in its fork hooks. With a single thread, a mask prevents that.
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPT_SIGNALS)
    try:
        pid = os.fork()
        if pid == 0:
            _run_worker(Connection(connection_descriptor), parent_pid)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
    return pid


def stop_workers(pids: Collection[int]) -> None:
    """Terminate the workers `pids` of `fork_worker`, and wait until they have exited."""
    for pid in pids:
        os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + STOP_TIMEOUT_SECONDS
    for pid in pids:
        while os.waitpid(pid, os.WNOHANG)[0] == 0:
            if time.monotonic() > deadline:
                os.kill(pid, signal.SIGKILL)
            time.sleep(_POLL_INTERVAL_SECONDS)


def _run_worker(connection: Connection, parent_pid: int) -> NoReturn:
    try:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and stops its workers
        signal.signal(signal.SIGTERM, _exit_worker)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, INTERRUPT_SIGNALS)
        while os.getppid() == parent_pid:  # it may have exited before the call of prctl
            connection.send_bytes(_run_task(connection.recv_bytes()))
    finally:
        _exit_worker()


def _exit_worker(*_: object) -> NoReturn:
    """Exit without an exception, which a Lua `pcall`, a callback or a finalizer could swallow."""
    try:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        release_all_resources()
    finally:
        os._exit(0)


def _run_task(pickled_task: bytes) -> bytes:
    try:
        return cloudpickle.dumps(TaskOutcome(pickle.loads(pickled_task)(), None))
    except Exception as error:
        if not isinstance(error, BridgeError):
            error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        return cloudpickle.dumps(TaskOutcome(None, error))
