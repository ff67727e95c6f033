"""Numba decorators, with a cache that is invalidated by a change in any compiled source file."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from bridge.core.files import get_cache_directory

# No fastmath, because every rounding must equal the game's. No reference counting, because kernels allocate nothing.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_INLINE_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cfunc_wrapper": True, "no_cpython_wrapper": True}
_COMPILED_SOURCE_PATTERNS = (
    "core/engine.py",
    "core/events.py",
    "core/versions.py",
    "sim/*.py",
    "policies/spaces.py",
    "policies/observation.py",
    "policies/mlp.py",
    "players/search/*.py",
    "envs/episode_kernel.py",
)


def list_compiled_sources() -> list[Path]:
    """List the files whose content is the cache key.

    Numba checks only a kernel's own file, not the files whose functions and constants are compiled into the kernel.
    """
    package_directory = Path(__file__).parent.parent
    return sorted(path for pattern in _COMPILED_SOURCE_PATTERNS for path in package_directory.glob(pattern))


@cache
def _create_kernel_cache() -> str | None:
    """Create the cache directory for the current sources. Return its path, or None if it cannot be written."""
    digest = sha256(b"".join(path.read_bytes() for path in list_compiled_sources()))
    directory = get_cache_directory() / "numba" / digest.hexdigest()[:16]
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
    return str(directory) if os.access(directory, os.W_OK) else None


@cache
def _log_compilation_once() -> None:
    frequency = "once"
    if not _create_kernel_cache():
        frequency = "at each start, because the cache directory cannot be written (set XDG_CACHE_HOME)"
    message = f"Compiling a part of the simulator. This takes some seconds, and is needed {frequency}."
    logging.getLogger("bridge").warning(message)


class _CompilationListener(event.Listener):
    """Explains the delay of a compilation to the user. Numba sends these events only on a cache miss."""

    def on_start(self, start_event: event.Event) -> None:
        if start_event.data["dispatcher"].py_func.__module__.startswith("bridge."):
            _log_compilation_once()

    def on_end(self, end_event: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationListener())


@contextmanager
def _use_kernel_cache() -> Iterator[None]:
    """Redirect Numba's cache temporarily, so that the user's own Numba functions are not affected."""
    config: Any = numba.config
    previous_directory = config.CACHE_DIR
    config.CACHE_DIR = _create_kernel_cache()
    try:
        yield
    finally:
        config.CACHE_DIR = previous_directory


def kernel(function: Callable[..., Any]) -> Any:
    """Decorate a compiled function that Python calls. It is cached on disk and releases the GIL."""
    with _use_kernel_cache():
        return numba.njit(function, cache=bool(_create_kernel_cache()), nogil=True, **_OPTIONS)


def inline(function: Callable[..., Any]) -> Any:
    """Decorate a compiled function that is inlined into kernels. Python must not call it."""
    return numba.njit(function, forceinline=True, **_INLINE_OPTIONS)


def compile_out_of_line(function: Callable[..., Any]) -> Any:
    """Decorate a compiled function that kernels call out of line, so that it does not slow down their usual path."""
    return numba.njit(function, **_INLINE_OPTIONS)


@cache  # also keeps the machine code alive, since Lua holds only its address
def compile_c_function(function: Callable[..., Any], signature: str) -> Any:
    """Compile `function` as a C function with the Numba `signature`. Its pointer is the result's `address`."""
    with _use_kernel_cache():
        return numba.cfunc(signature, cache=bool(_create_kernel_cache()), **_OPTIONS)(function)
