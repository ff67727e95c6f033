"""What a bot and a rules script in the simulator share: a sandbox with the compiled API, and a thread to run on."""

from collections.abc import Callable
from ctypes import c_void_p
from functools import cache
from typing import Any

import numpy as np

from bridge.core.errors import InputError
from bridge.lua.error_messages import parse_error_message
from bridge.lua.luajit_sandbox import LuaJitSandbox, LuaJitState
from bridge.lua.sandbox import Sandbox
from bridge.lua.templates import render_template
from bridge.sim.bot_calls import STACK_SIZE
from bridge.sim.c_binding import bind_c_functions
from bridge.sim.ffi_binding import bind_ffi_functions
from bridge.sim.lua_c_api import LUPA_MODULES, get_lua_function
from bridge.sim.simulated_version import SimulatedVersion

_MAX_ERROR_BYTES = 1_000
_RESERVED_STACK_SLOTS = 20


class LuaScript:
    """A sandbox that compiled code can call. Keep a reference for as long as its record is used.

    Args:
        name: The script's name, for error messages.
        simulated_version: The game version whose API it gets.
        record: A view whose first item is the script's PLAYER_STATE record.
        jit_state: The LuaJIT state to use. With None, it gets a new state of the game's Lua version.

    Attributes:
        thread_address: The address of the lua_State on which compiled code calls the script.
    """

    def __init__(
        self, name: str, simulated_version: SimulatedVersion, record: np.ndarray, jit_state: LuaJitState | None
    ) -> None:
        api_version = simulated_version.api_version
        self._name = name
        self._simulated_version = simulated_version
        self._sandbox = LuaJitSandbox(api_version, jit_state) if jit_state else Sandbox(api_version)
        self.thread_address = _create_thread(self._sandbox)
        if jit_state:
            bind_ffi_functions(api_version, self._sandbox, record.ctypes.data)
        else:
            bind_c_functions(api_version, self.thread_address, record.ctypes.data)
            self._sandbox.run_trusted(_render_sim_template("timeout_hook"))

    def attach_to(self, record: Any) -> None:
        """Make compiled code call this script, and not another one that was loaded for the same `record` since."""
        record["lua_thread"] = self.thread_address
        record["lua_build"] = LUPA_MODULES.index(self._sandbox.state.lupa_module)

    def save_variables(self) -> Callable[[], None]:
        """Copy the script's globals, upvalues and tables, and return a function that restores them."""
        return self._sandbox.run_trusted(_render_sim_template("snapshot"))

    def raise_if_interrupted(self) -> None:
        """After a failed call, raise the Python exception that stopped the script. After a timeout there is none."""
        self._sandbox.box[b"raise_python_exception"]()

    def _install_api(
        self, on_print: Callable[[Any], None], on_error: Callable[[bytes], None], side: int, strength: int, points: int
    ) -> None:
        """Add the Lua part of the functions that the game's program gives a bot."""
        source = _render_sim_template("api_1_1" if self._simulated_version.is_v1_1 else "api_1_0")
        self._sandbox.run_trusted(source, on_print, on_error, side, strength, points)

    def _run_api_scripts(self, kind: str) -> None:
        for name, source in self._simulated_version.read_api_scripts(kind).items():
            self._run_script(source, name)

    def _run_script(self, source: bytes, chunk_name: str) -> None:
        if error_message := self._sandbox.run_script(source, chunk_name):
            raise InputError(f"{self._name} does not load: {error_message}")


def parse_runtime_error(text: bytes, chunk_name: str) -> tuple[int | None, str]:
    """Return the line of the Lua error `text`, or None if it is not in the chunk `chunk_name`, and its message."""
    error = parse_error_message(text[:_MAX_ERROR_BYTES].decode(errors="replace"))
    return error.line if error.chunk_name == chunk_name else None, error.message


def _create_thread(sandbox: Sandbox) -> int:
    """Create the Lua thread for `call_bot`, and return its address."""
    thread_address = int(sandbox.run_trusted(_render_sim_template("thread")), 16)
    thread = c_void_p(thread_address)
    check_stack = get_lua_function(sandbox.state.lupa_module, "lua_checkstack")
    protected_call = get_lua_function(sandbox.state.lupa_module, "lua_pcallk")
    # The results of the thread's function stay on its stack.
    if not check_stack(thread, _RESERVED_STACK_SLOTS) or protected_call(thread, 0, STACK_SIZE, 0, None, None):
        raise MemoryError("cannot initialize the stack of a Lua thread")
    return thread_address


@cache
def _render_sim_template(name: str) -> bytes:
    return render_template(f"sim/{name}")
