"""The simulator's calls into a Lua bot or a rules script, which are the same on every Lua runtime."""

from typing import Any

from bridge.sim.intrinsics import scatter
from bridge.sim.jit import inline
from bridge.sim.lua_c_api import (
    NULL,
    TOP,
    LuaThread,
    protected_call,
    push_boolean,
    push_value,
    raw_get,
    set_top,
    to_number,
)
from bridge.sim.perception import Perception
from bridge.sim.physics import ZERO

CALL_FAILED = -1  # returned by call_bot instead of a key mask

# The values that stay on the stack of a bot's thread, in the order in which sim/thread.lua.j2 returns them.
STACK_SIZE = 8
GLOBALS, _ON_ERROR, _ON_SERVE, _ON_OPPONENT_SERVE, _ON_GAME, _ON_BOUNCE, _ON_STEP, _GET_KEYS = range(1, STACK_SIZE + 1)


@inline
def call_bot(player_state: Any, is_v1_1: bool, perception: Perception, is_own_serve: bool) -> int:
    """Call a Lua bot's entry points for one frame.

    Returns:
        The key mask that it presses, in its own directions, or CALL_FAILED if it was stopped.
    """
    lua = LuaThread(player_state.lua_thread, player_state.lua_build)
    scatter(player_state.perception, 0, 1, perception)
    player_state.lua_keys = 0
    player_state.call_count += 1
    player_state.tick_count = 0
    if is_v1_1:
        return _call_on_step(lua)

    entry_point = _ON_SERVE if is_own_serve else _ON_OPPONENT_SERVE
    if perception.running > ZERO:
        entry_point = _ON_GAME
        if player_state.has_on_bounce and perception.ball_vx != player_state.bounce_vx:
            player_state.bounce_vx = perception.ball_vx
            if not _call_entry_point(lua, _ON_BOUNCE):
                return CALL_FAILED
    return player_state.lua_keys if _call_entry_point(lua, entry_point) else CALL_FAILED


@inline
def call_rules(script_state: Any) -> bool:
    """Call `box.on_step` of the rules script with the PLAYER_STATE record `script_state`. False if it was stopped."""
    script_state.call_count += 1
    script_state.tick_count = 0
    return _call_on_step(LuaThread(script_state.lua_thread, script_state.lua_build)) != CALL_FAILED


@inline
def _call_top_function(lua: LuaThread, argument_count: int, result_count: int) -> bool:
    """Run `lua_pcall` with no message handler. Return False after an error, whose value is then on the stack."""
    return not protected_call(lua, (argument_count, result_count, 0, NULL, NULL))


@inline
def _call_entry_point(lua: LuaThread, name_index: int) -> bool:
    """Game 1.0: call the global whose name is at stack index `name_index`. Return False after a fatal error."""
    push_value(lua, (name_index,))
    raw_get(lua, (GLOBALS,))
    argument_count = 0
    if name_index == _ON_SERVE:
        push_boolean(lua, (1,))  # under the default rules, a waiting ball is always ready
        argument_count = 1
    return _call_top_function(lua, argument_count, 0) or _handle_error(lua)


@inline
def _call_on_step(lua: LuaThread) -> int:
    """Game 1.1.x: call the bot. Return its key mask, which after an error has the keys so far, or CALL_FAILED."""
    push_value(lua, (_ON_STEP,))
    has_keys = _call_top_function(lua, 0, 1)
    if not has_keys and _handle_error(lua):
        push_value(lua, (_GET_KEYS,))
        has_keys = _call_top_function(lua, 0, 1)
    keys = int(to_number(lua, (TOP, NULL))) if has_keys else CALL_FAILED
    set_top(lua, (STACK_SIZE,))
    return keys


@inline
def _handle_error(lua: LuaThread) -> bool:
    """Pop the error on the stack and report it. Return False if it is fatal, since the handler then raises it again."""
    push_value(lua, (_ON_ERROR,))
    push_value(lua, (TOP - 1,))
    is_handled = _call_top_function(lua, 1, 0)
    set_top(lua, (STACK_SIZE,))
    return is_handled
