"""How an API function reads its arguments and returns its results: on Lua's stack, or in memory for LuaJIT's FFI."""

from typing import Any, NamedTuple

from bridge.sim.jit import inline
from bridge.sim.lua_c_api import LUAJIT_BUILD, NULL, TOP, LuaThread, push_integer, push_number, to_number


class ApiCall(NamedTuple):
    """A bot's call of an API function.

    Attributes:
        player_state: The bot's PLAYER_STATE record. On LuaJIT, its `ffi_values` hold the arguments, then the results.
        lua: The calling thread. Its build is a constant in each binding, so the functions below do not branch.
    """

    player_state: Any
    lua: LuaThread


@inline
def read_argument(call: ApiCall, position: int) -> float:
    """Return the argument at `position`, from 1, or the last one for TOP. As in the game, a non-number is 0."""
    if call.lua.build == LUAJIT_BUILD:
        return call.player_state.ffi_values[0 if position == TOP else position - 1]
    return to_number(call.lua, (position, NULL))


@inline
def write_result(call: ApiCall, position: int, value: float) -> None:
    """Set the result at `position`, from 1. Read all arguments first, and write the results in order."""
    if call.lua.build == LUAJIT_BUILD:
        call.player_state.ffi_values[position - 1] = value
    else:
        push_number(call.lua, (value,))


@inline
def write_integer_result(call: ApiCall, position: int, value: int) -> None:
    """As `write_result`, for an integer of Lua 5.3."""
    if call.lua.build == LUAJIT_BUILD:
        write_result(call, position, value)
    else:
        push_integer(call.lua, (value,))
