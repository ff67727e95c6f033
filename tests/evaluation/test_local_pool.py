"""Local workers are stopped whatever they do, and are never forked from a process with threads."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from bridge.core.processes import open_temporary_directory
from bridge.evaluation.workers import run_tasks
from tests.helpers import wait_until


def swallow_all_exceptions():
    with open_temporary_directory() as directory:
        Path("state.partial").write_text(f"{os.getpid()} {directory}")
        Path("state.partial").rename("state")
        while True:
            with suppress(BaseException):
                time.sleep(1)


def ignore_sigterm():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    swallow_all_exceptions()


def stop_pool_while_running(task):
    """Return the PID of the worker that ran `task`, and the temporary directory that it had."""
    with closing(run_tasks([int, task], jobs=2)) as results:
        next(results)
        wait_until(Path("state").exists)
    pid, directory = Path("state").read_text().split()
    return pid, Path(directory)


def test_worker_that_swallows_exceptions_stops_and_cleans_up(capfd):
    pid, directory = stop_pool_while_running(swallow_all_exceptions)
    assert not Path("/proc", pid).exists()
    assert not directory.exists()
    assert capfd.readouterr().err == ""


def test_worker_that_ignores_sigterm_is_killed():
    pid, directory = stop_pool_while_running(ignore_sigterm)
    directory.rmdir()
    assert not Path("/proc", pid).exists()


def test_exception_of_a_task_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(run_tasks([lambda: 1 / 0], jobs=2))


def test_script_with_threads_does_not_fork_and_runs_once():
    Path("script.py").write_text("""
import os, threading
from bridge.evaluation.workers import run_tasks
print("started")
threading.Thread(target=threading.Event().wait, daemon=True).start()
for value in ("first", "second"):
    os.environ["VALUE"] = value
    [(_, (parent_pid, seen_value))] = run_tasks([lambda: (os.getppid(), os.getenv("VALUE"))], jobs=2)
    print(parent_pid != os.getpid(), seen_value)
""")
    process = subprocess.run([sys.executable, "-W", "error", "script.py"], capture_output=True, text=True, timeout=60)
    assert (process.stdout, process.stderr) == ("started\nTrue first\nTrue second\n", "")
