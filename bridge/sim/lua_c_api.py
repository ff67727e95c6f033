"""Lua's C API for @inline functions, bound to three of the Lua builds that lupa ships.

A call between a bot and the simulator that went through Python would take longer than most bots do.
Each function is called as `function(lua, arguments)`, where `arguments` is the tuple of the C function's arguments
after its lua_State. The Lua reference manual documents them.
"""

import ctypes
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bridge.core.versions import LUAJIT_MODULE, V1_0, V1_1

REGISTRY_INDEX = -1_001_000  # LUA_REGISTRYINDEX; upvalue n of a C function has the index REGISTRY_INDEX - n
TOP = -1  # the index of the top of the stack
NULL = 0

LUPA_MODULES = (V1_0.lupa_module, V1_1.lupa_module, LUAJIT_MODULE)
LUA_1_0_BUILD, LUA_1_1_BUILD, LUAJIT_BUILD = range(len(LUPA_MODULES))
_LUAJIT_NAMES = {"lua_pcallk": "lua_pcall"}  # it has no continuation, and ignores the last two arguments


class LuaThread(NamedTuple):
    """The address of a lua_State, and the index of its build in LUPA_MODULES."""

    address: int
    build: int


@cache
def load_lua_library(module_name: str) -> ctypes.PyDLL:
    """Load the shared library of the lupa module `module_name`, such as "lua52"."""
    return ctypes.PyDLL(import_module(f"lupa.{module_name}").__file__)


def get_lua_function(module_name: str, function_name: str) -> Any:
    """Return the ctypes function of the lupa module `module_name` that Lua 5.3 calls `function_name`."""
    renames = _LUAJIT_NAMES if module_name == LUAJIT_MODULE else {}
    return load_lua_library(module_name)[renames.get(function_name, function_name)]


def _register_symbol(module_name: str, function_name: str) -> str:
    """Make a C function linkable and return its symbol. Linking by name, not by address, keeps kernels cacheable."""
    symbol = f"bridge_{module_name}_{function_name}"
    binding.add_symbol(symbol, ctypes.cast(get_lua_function(module_name, function_name), ctypes.c_void_p).value)
    return symbol


def _bind_function(name: str, return_type: Any, *parameter_types: Any) -> Any:
    """Create the intrinsic `function(lua, arguments)` that calls the C function `name` in the build of `lua`."""
    symbols = [_register_symbol(module_name, name) for module_name in LUPA_MODULES]

    @intrinsic
    def call_function(typing_context: Any, lua: Any, arguments: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            lua_value, arguments_value = values
            address, build = cgutils.unpack_tuple(builder, lua_value, len(LuaThread._fields))
            llvm_return_type = ir.VoidType() if return_type is types.none else context.get_value_type(return_type)
            llvm_parameter_types = [address.type, *map(context.get_value_type, parameter_types)]
            function_type = ir.FunctionType(llvm_return_type, llvm_parameter_types)
            functions = [cgutils.get_or_insert_function(builder.module, function_type, symbol) for symbol in symbols]
            function = functions[0]
            for index, candidate in enumerate(functions[1:], start=1):
                function = builder.select(builder.icmp_signed("==", build, build.type(index)), candidate, function)
            cast_arguments = [
                context.cast(builder, builder.extract_value(arguments_value, index), arguments[index], parameter_type)
                for index, parameter_type in enumerate(parameter_types)
            ]
            result = builder.call(function, [address, *cast_arguments])
            return context.get_dummy_value() if return_type is types.none else result

        return return_type(lua, arguments), generate_code

    return call_function


push_value = _bind_function("lua_pushvalue", types.none, types.intc)
push_number = _bind_function("lua_pushnumber", types.none, types.float64)
push_integer = _bind_function("lua_pushinteger", types.none, types.int64)
push_boolean = _bind_function("lua_pushboolean", types.none, types.intc)
raw_get = _bind_function("lua_rawget", types.none, types.intc)
set_top = _bind_function("lua_settop", types.none, types.intc)
to_number = _bind_function("lua_tonumberx", types.float64, types.intc, types.intp)
to_address = _bind_function("lua_touserdata", types.intp, types.intc)
protected_call = _bind_function("lua_pcallk", types.intc, types.intc, types.intc, types.intc, types.intp, types.intp)
