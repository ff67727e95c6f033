"""The shared libraries that a binary of the game loads."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

_LOADER_TIMEOUT_SECONDS = 10


def get_library_environment() -> dict[str, str]:
    """Return the part of the user's environment that the game needs to find its libraries."""
    library_path = _get_library_path()
    return {"LD_LIBRARY_PATH": library_path} if library_path else {}


def build_launch_command(binary: Path) -> list[str]:
    """Return the command that runs `binary`. In another system's root, it uses that system's loader and libraries."""
    prefix = binary.parent.parent
    loaders = sorted(prefix.glob("lib/*/ld-linux*.so.*")) if prefix != Path("/usr") else []
    if not loaders:
        return [str(binary)]
    loader = loaders[0]
    directories = filter(None, [_get_library_path(), str(loader.parent), f"{loader.parent}/pulseaudio"])
    return [str(loader), "--library-path", ":".join(directories), str(binary)]


def read_linked_library(binary: Path, name_prefix: str) -> bytes | None:
    """Return the content of the library that `binary` would load, such as "libSDL2", or None if it loads none."""
    return _read_linked_library(binary, name_prefix, _get_library_path())


def _get_library_path() -> str:
    return os.environ.get("LD_LIBRARY_PATH", "")


@cache
def _read_linked_library(binary: Path, name_prefix: str, library_path: str) -> bytes | None:
    match = re.search(rf"^\s*{name_prefix}\S* => (/.*) \(", _list_linked_libraries(binary, library_path), re.MULTILINE)
    return Path(match[1]).read_bytes() if match else None


@cache
def _list_linked_libraries(binary: Path, library_path: str) -> str:
    """Return the output of `ldd`, for which the loader exits before the game starts. `library_path` is a cache key."""
    environment = get_library_environment() | {"LD_TRACE_LOADED_OBJECTS": "1"}
    command = build_launch_command(binary)
    try:
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=_LOADER_TIMEOUT_SECONDS
        )
    except OSError, subprocess.TimeoutExpired:  # a launch reports the error
        return ""
    return result.stdout
