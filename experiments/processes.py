"""Finds the processes that a command started, to measure or kill them."""

import contextlib
import resource
from pathlib import Path
from typing import Literal

ProcessKind = Literal["game", "Xvfb", "python"]


def find_processes(temporary_directory: Path) -> dict[int, ProcessKind]:
    """Return the kind of each process, by PID, whose environment names `temporary_directory`, as TMPDIR or HOME do."""
    kinds = {}
    for process_directory in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # the process has exited, or belongs to another user
            if bytes(temporary_directory) in (process_directory / "environ").read_bytes():
                command_name = (process_directory / "comm").read_text().strip()
                kinds[int(process_directory.name)] = _classify_process(command_name)
    return kinds


def _classify_process(command_name: str) -> ProcessKind:
    if command_name == "Xvfb":
        return "Xvfb"
    # A game in another system's root runs through that system's loader.
    return "game" if command_name.startswith(("blobby", "ld-linux")) else "python"


def get_resident_megabytes(pid: int) -> float:
    """Return the resident set size of process `pid`, or 0 if it has exited."""
    try:
        _, resident_pages, *_ = Path(f"/proc/{pid}/statm").read_text().split()
    except OSError:
        return 0.0
    return int(resident_pages) * resource.getpagesize() / 1e6
