"""Child processes and temporary directories that are released however this process ends."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bridge.core.errors import BridgeError

INTERRUPT_SIGNALS = {signal.SIGINT, signal.SIGTERM}

_release_callbacks: list[Callable[[], object]] = []
os.register_at_fork(after_in_child=_release_callbacks.clear)  # the resources stay the parent's


@contextmanager
def defer_interrupts() -> Iterator[None]:
    """Deliver SIGINT and SIGTERM only after the block.

    This replaces the handlers. A signal mask would cover one thread, and another thread would receive the signal.
    """
    received_signals: list[int] = []
    is_main_thread = threading.current_thread() is threading.main_thread()
    previous_handlers = {
        number: signal.signal(number, lambda received, frame: received_signals.append(received))
        for number in INTERRUPT_SIGNALS
        if is_main_thread and callable(signal.getsignal(number))
    }
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
        if received_signals:
            signal.raise_signal(received_signals[0])


@contextmanager
def hold_resource[ResourceT](
    acquire: Callable[[], ResourceT], release: Callable[[ResourceT], object]
) -> Iterator[ResourceT]:
    """Yield the result of `acquire`, and pass it to `release` after the block or in `release_all_resources`."""
    with ExitStack() as stack:
        with defer_interrupts():
            resource = acquire()
            callback = partial(release, resource)
            _release_callbacks.append(callback)
            stack.callback(_run_release_callback, callback)
        yield resource


def release_all_resources() -> None:
    """Release everything that `hold_resource` holds. Call it only to exit without unwinding the stack."""
    while _release_callbacks:
        _release_callbacks.pop()()


def _run_release_callback(callback: Callable[[], object]) -> None:
    with defer_interrupts():
        _release_callbacks.remove(callback)
        callback()


def open_temporary_directory() -> AbstractContextManager[Path]:
    """Return a context manager that creates a private directory, and removes it afterward."""
    return hold_resource(
        lambda: Path(tempfile.mkdtemp(prefix="blobby-bridge-")), partial(shutil.rmtree, ignore_errors=True)
    )


def start_child_process(
    command: Sequence[str], environment: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    """Start `command` in a new session. The kernel kills it when the calling thread exits, even by SIGKILL.

    util-linux's setpriv requests that, so no Python code runs after the fork, which would be unsafe with threads.

    Args:
        command: The program and its arguments.
        environment: All its environment variables.
        options: Passed to `subprocess.Popen`.
    """
    setpriv_path = shutil.which("setpriv") or shutil.which("setpriv", path=os.defpath)
    if setpriv_path is None:
        raise BridgeError("setpriv is not installed; it is part of the package util-linux")
    # The dynamic linker's variables are set last, so that they do not apply to setpriv itself.
    linker_names = [name for name in ("LD_PRELOAD", "LD_LIBRARY_PATH") if name in environment]
    exports = "".join(f"export {name}={shlex.quote(environment[name])}; " for name in linker_names)
    return subprocess.Popen(
        [setpriv_path, "--pdeathsig", "KILL", "/bin/sh", "-c", f'{exports}exec "$@"', "sh", *command],
        env={name: value for name, value in environment.items() if name not in linker_names},
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        **options,
    )


def kill_child_process(process: subprocess.Popen[bytes]) -> None:
    """Kill `process`, close its pipes, and wait until it has exited."""
    with process:
        process.kill()
