"""Binds the compiled bot API to LuaJIT, through its FFI. Unlike a lua_CFunction, an FFI call does not end a trace."""

from functools import cache

from bridge.core.versions import ApiVersion
from bridge.lua.sandbox import Sandbox
from bridge.lua.templates import render_template
from bridge.sim.api_calls import ApiCall
from bridge.sim.api_functions import API_1_0, API_1_1, LAST_ARGUMENT, ResultType
from bridge.sim.bot_api import run_function_1_0, run_function_1_1
from bridge.sim.game_state import PLAYER_STATE, get_player_state
from bridge.sim.jit import compile_c_function
from bridge.sim.lua_c_api import LUAJIT_BUILD, NULL, LuaThread


def compile_ffi_binding(api_version: ApiVersion) -> int:
    """Compile the C function behind the API of `api_version`, or load it from the cache. Return its address."""
    return compile_c_function(_dispatch_1_1 if api_version.is_v1_1 else _dispatch_1_0, "void(intp, intc)").address


def bind_ffi_functions(api_version: ApiVersion, sandbox: Sandbox, player_state_address: int) -> None:
    """Add the compiled API to the globals of the bot in `sandbox`. The bot gets Lua closures, and no FFI object."""
    sandbox.run_trusted(_render_binding(api_version), compile_ffi_binding(api_version), player_state_address)


@cache
def _render_binding(api_version: ApiVersion) -> bytes:
    assert PLAYER_STATE.fields
    return render_template(
        "sim/ffi_binding",
        api=API_1_1 if api_version.is_v1_1 else API_1_0,
        offsets={name: field[1] for name, field in PLAYER_STATE.fields.items()},
        LAST_ARGUMENT=LAST_ARGUMENT,
        BOOLEAN=ResultType.BOOLEAN,
    )


def _dispatch_1_0(player_state_address: int, function_id: int) -> None:
    run_function_1_0(ApiCall(get_player_state(player_state_address), LuaThread(NULL, LUAJIT_BUILD)), function_id)


def _dispatch_1_1(player_state_address: int, function_id: int) -> None:
    run_function_1_1(ApiCall(get_player_state(player_state_address), LuaThread(NULL, LUAJIT_BUILD)), function_id)
