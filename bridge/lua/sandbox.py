"""A Lua state in this process that exposes only the names of the game's sandbox to a script."""

import math
import time
from functools import cache
from importlib import import_module
from typing import Any, NoReturn

from bridge.core.versions import ApiVersion
from bridge.lua.templates import render_template

MAX_MEMORY_BYTES = 512 * 2**20
CALL_TIMEOUT_SECONDS = 2  # of the calling thread's CPU time, for one call into a script


def _deny_attribute_access(*_: object) -> NoReturn:
    raise AttributeError("Lua has no access to Python objects")


def _call_libm(function_name: bytes, x: float, *extra_arguments: int) -> Any:
    """Call a function of the C math library, for the deprecated functions that lupa's Lua lacks."""
    try:
        return getattr(math, function_name.decode())(x, *extra_arguments)
    except OverflowError:  # C returns infinity
        return math.inf if function_name == b"cosh" else math.copysign(math.inf, x)


class LuaState:
    """A Lua state with a memory limit and no access to Python. Lua strings are `bytes` in Python.

    Args:
        lupa_module: The Lua version, such as "lua54".

    Attributes:
        lupa: The lupa module.
        runtime: The `LuaRuntime`.
    """

    def __init__(self, lupa_module: str) -> None:
        self.lupa_module = lupa_module
        self.lupa = import_module(f"lupa.{lupa_module}")
        self.runtime = self.lupa.LuaRuntime(
            encoding=None,
            register_eval=False,
            register_builtins=False,
            attribute_filter=_deny_attribute_access,
            unpack_returned_tuples=True,
            max_memory=MAX_MEMORY_BYTES,
        )
        self._trusted_chunks: dict[bytes, Any] = {}

    def run_trusted(self, source: bytes, *arguments: Any) -> Any:
        """Run this package's own Lua, which is compiled only once, with `arguments` as `...`. Return its results."""
        if source not in self._trusted_chunks:
            self._trusted_chunks[source] = self.runtime.compile(source)
        return self._trusted_chunks[source](*arguments)


class Sandbox:
    """The globals of one untrusted script in a Lua state, with a timeout.

    Args:
        api_version: The game version whose libraries and constants the script gets. The caller adds the match API.
        state: By default, a new state of the Lua version of `api_version`.

    Attributes:
        box: The table that lua_templates/harness/sandbox.lua.j2 returns.
        env: The script's table of globals.
    """

    def __init__(self, api_version: ApiVersion, state: LuaState | None = None) -> None:
        self.state = state or LuaState(api_version.lupa_module)
        self.box = self.state.run_trusted(_render_sandbox(api_version), _call_libm, time.thread_time)
        self.env = self.box[b"env"]

    def run_trusted(self, source: bytes, *arguments: Any) -> Any:
        """Run this package's own Lua outside the sandbox, with `box` and `arguments` as `...`. Return its results."""
        return self.state.run_trusted(source, self.box, *arguments)

    def run_script(self, source: bytes, chunk_name: str) -> str | None:
        """Load and run `source` inside the sandbox. Return Lua's error message, or None on success."""
        error_message = self.box[b"run_script"](source, chunk_name.encode())
        return None if error_message is None else error_message.decode(errors="replace")


@cache
def _render_sandbox(api_version: ApiVersion) -> bytes:
    return render_template("harness/sandbox", api_version=api_version, timeout_seconds=CALL_TIMEOUT_SECONDS)
