"""Binds the compiled bot API to Lua 5.2 and 5.3, through Lua's C API.

All functions of one API version are closures of one C function. Its two upvalues are the address of the bot's
PLAYER_STATE record and an id: a FunctionId, or for a getter a negative index into the table of that version's getters.
"""

from ctypes import c_double, c_void_p

import numpy as np

from bridge.core.versions import ApiVersion
from bridge.sim.api_calls import ApiCall, read_argument
from bridge.sim.api_functions import API_1_0, API_1_1, BotApi, ResultType
from bridge.sim.bot_api import run_function_1_0, run_function_1_1
from bridge.sim.bot_calls import GLOBALS
from bridge.sim.game_state import get_player_state
from bridge.sim.jit import compile_c_function, inline
from bridge.sim.lua_c_api import (
    LUA_1_0_BUILD,
    LUA_1_1_BUILD,
    NULL,
    REGISTRY_INDEX,
    TOP,
    LuaThread,
    load_lua_library,
    push_boolean,
    push_integer,
    push_number,
    to_address,
    to_number,
)

_UPVALUE_COUNT = 2
_PLAYER_STATE_UPVALUE = REGISTRY_INDEX - 1
_ID_UPVALUE = REGISTRY_INDEX - 2
_INDEX, _OPPONENT_INDEX, _RESULT_COUNT, _RESULT_TYPE = range(4)  # the columns of a getter table


def _create_getter_table(api: BotApi) -> np.ndarray:
    getters = api.getters.values()
    return np.array([(item.field_index, item.opponent_index, item.result_count, item.result_type) for item in getters])


_GETTERS_1_0 = _create_getter_table(API_1_0)
_GETTERS_1_1 = _create_getter_table(API_1_1)


def compile_c_binding(api_version: ApiVersion) -> int:
    """Compile the lua_CFunction of `api_version`, or load it from the cache. Return its address."""
    return compile_c_function(_dispatch_1_1 if api_version.is_v1_1 else _dispatch_1_0, "intc(intp)").address


def bind_c_functions(api_version: ApiVersion, thread_address: int, player_state_address: int) -> None:
    """Add the compiled API to the globals of the bot that runs on the Lua thread at `thread_address`."""
    api = API_1_1 if api_version.is_v1_1 else API_1_0
    ids = {name: index - len(api.getters) for index, name in enumerate(api.getters)}
    ids |= {function.name: function.value for function in api.functions}
    lua = load_lua_library(api_version.lupa_module)
    thread = c_void_p(thread_address)
    dispatch_function = c_void_p(compile_c_binding(api_version))
    for name, function_id in ids.items():
        lua.lua_pushlightuserdata(thread, c_void_p(player_state_address))
        lua.lua_pushnumber(thread, c_double(function_id))
        lua.lua_pushcclosure(thread, dispatch_function, _UPVALUE_COUNT)
        lua.lua_setfield(thread, GLOBALS, name.encode())


def _dispatch_1_0(thread_address: int) -> int:
    lua = LuaThread(thread_address, LUA_1_0_BUILD)
    call = ApiCall(get_player_state(to_address(lua, (_PLAYER_STATE_UPVALUE,))), lua)
    function_id = int(to_number(lua, (_ID_UPVALUE, NULL)))
    return _run_getter(call, _GETTERS_1_0, function_id) if function_id < 0 else run_function_1_0(call, function_id)


def _dispatch_1_1(thread_address: int) -> int:
    lua = LuaThread(thread_address, LUA_1_1_BUILD)
    call = ApiCall(get_player_state(to_address(lua, (_PLAYER_STATE_UPVALUE,))), lua)
    function_id = int(to_number(lua, (_ID_UPVALUE, NULL)))
    return _run_getter(call, _GETTERS_1_1, function_id) if function_id < 0 else run_function_1_1(call, function_id)


@inline
def _run_getter(call: ApiCall, getters: np.ndarray, row: int) -> int:
    """Push the results of the getter in `row` of the table `getters`, and return their number."""
    index = getters[row, _INDEX]
    if getters[row, _OPPONENT_INDEX] != index and read_argument(call, TOP) >= 0.5:
        index = getters[row, _OPPONENT_INDEX]
    for offset in range(getters[row, _RESULT_COUNT]):
        value = call.player_state.perception[index + offset]
        if getters[row, _RESULT_TYPE] == ResultType.NUMBER:
            push_number(call.lua, (value,))
        elif getters[row, _RESULT_TYPE] == ResultType.INTEGER:
            push_integer(call.lua, (value,))
        else:
            push_boolean(call.lua, (value,))
    return getters[row, _RESULT_COUNT]
