"""The game's process. It runs on a pseudoterminal, so that its output is line-buffered."""

import os
import resource
import select
import subprocess
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from bridge.core.errors import EngineError
from bridge.core.processes import defer_interrupts, hold_resource, kill_child_process, start_child_process
from bridge.game.clock import remove_faketime_files

MAX_MEMORY_BYTES = 2 * 2**30  # a bot that allocates more gets Lua's "not enough memory"
# In the fields of /proc/PID/stat after the command name.
_USER_TICKS_INDEX = 11
_SYSTEM_TICKS_INDEX = 12


class GameClosedError(EngineError):
    """The game exited with status 0, as it does when its window is closed."""


class GameProcess:
    """A running game, whose output arrives on the pseudoterminal `output_descriptor`."""

    def __init__(self, child: subprocess.Popen[bytes], output_descriptor: int) -> None:
        self.pid = child.pid
        self._child = child
        self._output_descriptor = output_descriptor
        self._poller = select.poll()
        self._poller.register(output_descriptor, select.POLLIN)

    def read(self, timeout_seconds: float, max_bytes: int = 2**16) -> bytes:
        """Return the game's next output on stdout and stderr, or b"" after the timeout.

        Raises:
            EngineError: The game has exited. For status 0 this is a GameClosedError.
        """
        if not self._poller.poll(1000 * timeout_seconds):
            return b""
        with suppress(OSError):  # Linux reports the end of a pseudoterminal's output as EIO
            if output := os.read(self._output_descriptor, max_bytes):
                return output
        with defer_interrupts():
            status = self._child.wait()
        if status == 0:
            raise GameClosedError("the game was closed")
        raise EngineError(f"the game ended with {f'signal {-status}' if status < 0 else f'status {status}'}")

    def get_cpu_seconds(self) -> float:
        """Return the user and system CPU time that the game has used."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[_USER_TICKS_INDEX]) + int(fields[_SYSTEM_TICKS_INDEX])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def launch_game(command: list[str], working_directory: Path, environment: dict[str, str]) -> Iterator[GameProcess]:
    """Run the game with only the given `environment`, and kill it when the context or this process exits."""
    with ExitStack() as stack:
        output_descriptor, terminal_descriptor = os.openpty()
        stack.callback(os.close, output_descriptor)
        try:
            tty.setraw(terminal_descriptor)  # pass the output through unchanged
            start_game = partial(
                start_child_process,
                command,
                environment | {"SDL_VIDEODRIVER": "x11"},
                cwd=working_directory,
                stdout=terminal_descriptor,
                stderr=terminal_descriptor,
            )
            child = stack.enter_context(hold_resource(start_game, _kill_game))
        finally:
            os.close(terminal_descriptor)
        _limit_resources(child.pid)  # no bot loads before the click on Start
        yield GameProcess(child, output_descriptor)


def _kill_game(child: subprocess.Popen[bytes]) -> None:
    kill_child_process(child)
    remove_faketime_files(child.pid)


def _limit_resources(pid: int) -> None:
    resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))
    _, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
    if hard_limit == resource.RLIM_INFINITY:
        resource.prlimit(pid, resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
