"""Accelerates the game's clock with libfaketime, to shorten the first 1.5 s, in which the game ignores the server."""

import re
import subprocess
from functools import cache
from pathlib import Path

from bridge.core.engine import GameSetup

SPEED_FACTOR = 100
_LIBRARY_DIRECTORY_PATTERNS = ("usr/lib/*-linux-gnu", "usr/lib64", "usr/lib", "usr/local/lib")
_PRELOAD_ERROR = re.compile(rb"libfaketime[^\n]*cannot be preloaded")
_PROBE_YEAR = "2001"
_CLOCK_CALL_IN_BOT = re.compile(rb"\bgetGameTime\b")
_CLOCK_CALL_IN_RULES = re.compile(rb"\btime\s*\(")


@cache
def find_faketime_library() -> Path | None:
    """Return the path of libfaketime, or None if it is not installed or does not work."""
    patterns = (f"{directory}/*faketime/libfaketime.so.1" for directory in _LIBRARY_DIRECTORY_PATTERNS)
    return next((path for pattern in patterns for path in Path("/").glob(pattern) if changes_clock(path)), None)


def changes_clock(library: Path) -> bool:
    """Return whether preloading `library` changes a program's clock. One for another architecture does not."""
    environment = {"LD_PRELOAD": str(library), "FAKETIME": f"@{_PROBE_YEAR}-06-01 00:00:00"}
    probe = subprocess.run(["date", "+%Y"], env=environment, capture_output=True)
    return probe.stdout.strip() == _PROBE_YEAR.encode()


def has_preload_failed(game_output: bytearray) -> bool:
    """Return whether the dynamic linker reported in `game_output` that the game runs without libfaketime."""
    return bool(_PRELOAD_ERROR.search(game_output))


def get_faketime_environment(game: GameSetup) -> dict[str, str]:
    """Return the variables that accelerate the clock. There are none without libfaketime, or if a script reads it."""
    if _is_clock_read(game) or not find_faketime_library():
        return {}
    return {
        "LD_PRELOAD": str(find_faketime_library()),
        "FAKETIME": f"+0 x{SPEED_FACTOR}",
        "FAKETIME_CACHE_DURATION": "1000000",
    }


def _is_clock_read(game: GameSetup) -> bool:
    if game.rules and _CLOCK_CALL_IN_RULES.search(game.rules.source):
        return True
    return any(_CLOCK_CALL_IN_BOT.search(bot.source) for bot in game.bots)


def remove_faketime_files(pid: int) -> None:
    """Unlink the shared-memory files of libfaketime, which a killed process would leak. A running one has them open."""
    for name in (f"sem.faketime_sem_{pid}", f"faketime_shm_{pid}"):
        Path("/dev/shm", name).unlink(missing_ok=True)
