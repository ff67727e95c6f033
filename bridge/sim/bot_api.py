"""The compiled functions of the bot API, other than getters. lua_templates/sim/ implements the rest in Lua."""

import numpy as np
from numpy import float32 as f32

from bridge.core.engine import KEY_JUMP, KEY_LEFT, KEY_RIGHT
from bridge.core.events import RIGHT
from bridge.sim import estimators
from bridge.sim.api_calls import ApiCall, read_argument, write_integer_result, write_result
from bridge.sim.api_functions import FunctionId
from bridge.sim.game_state import GAME_STATE
from bridge.sim.intrinsics import create_gather, create_record_reader
from bridge.sim.jit import inline
from bridge.sim.lua_c_api import TOP
from bridge.sim.perception import Perception
from bridge.sim.physics import HEIGHT, STANDING_Y, WIDTH, ZERO, Float
from bridge.sim.randomness import next_random, seed_rand

_MOVETO_TOLERANCE = f32(2)

_get_game_state = create_record_reader(GAME_STATE)
_gather_perception = create_gather(Perception)


@inline
def run_function_1_0(call: ApiCall, function: int) -> int:
    """Run the function of game 1.0 with the FunctionId `function`. Return the number of its results."""
    if function <= FunctionId.get_call_count:
        return _run_internal_function(call, function)

    player_state = call.player_state
    argument = read_argument(call, TOP)
    perception = _gather_perception(player_state.perception, 0, 1)
    if function == FunctionId.left:
        player_state.lua_keys |= KEY_LEFT
    elif function == FunctionId.right:
        player_state.lua_keys |= KEY_RIGHT
    elif function == FunctionId.jump:
        player_state.lua_keys |= KEY_JUMP
    elif function == FunctionId.moveto:
        if perception.own_x > f32(argument) + _MOVETO_TOLERANCE:
            player_state.lua_keys |= KEY_LEFT
        if perception.own_x < f32(argument) - _MOVETO_TOLERANCE:
            player_state.lua_keys |= KEY_RIGHT
    elif function == FunctionId.launched:
        write_result(call, 1, perception.own_y > HEIGHT - STANDING_Y)
        return 1
    else:
        estimate, has_bounce = _run_estimator(perception, player_state.side == RIGHT, function, argument)
        write_result(call, 1, estimate)
        if function < FunctionId.predictx:
            return 1
        write_result(call, 2, has_bounce)
        return 2
    return 0


@inline
def _run_estimator(perception: Perception, is_right: bool, function: int, argument: float) -> tuple[Float, bool]:
    """Return the result of an estimator of game 1.0 in the bot's coordinates, and whether the ball bounces."""

    def mirror_x(x: Float) -> Float:
        return WIDTH - x if is_right else x

    vx = -perception.ball_vx if is_right else perception.ball_vx
    ball = (perception.court_ball_x, perception.court_ball_y, vx, -perception.ball_vy)
    if function == FunctionId.estimx or function == FunctionId.estimy:
        # The game rounds to a 32-bit integer, half away from zero.
        frames = f32(np.trunc(argument + np.copysign(0.5, argument)) if abs(argument) < 2**31 else 0)
        if function == FunctionId.estimx:
            return mirror_x(perception.court_ball_x + frames * vx), False
        return HEIGHT - estimators.predict_y(ball, frames), False
    if function == FunctionId.estimate:
        return mirror_x(estimators.predict_landing_x(ball)), False
    if function == FunctionId.nextevent:
        return estimators.predict_next_event(ball)

    # The others first determine a time, and then return it or the ball's x or y at that time.
    frames = f32(argument)
    has_bounce = False
    if function == FunctionId.timetox or function == FunctionId.yatx:
        frames, has_bounce = estimators.predict_frames_to_x(ball, mirror_x(f32(argument)))
    elif function == FunctionId.timetoy or function == FunctionId.xaty:
        frames = estimators.predict_frames_to_y(ball, HEIGHT - f32(argument))
    if function == FunctionId.predictx or function == FunctionId.xaty:
        return mirror_x(estimators.predict_x(ball, frames)), has_bounce
    if function == FunctionId.predicty or function == FunctionId.yatx:
        return HEIGHT - estimators.predict_y(ball, frames), has_bounce
    return frames, has_bounce


@inline
def run_function_1_1(call: ApiCall, function: int) -> int:
    """Run the function of game 1.1.x with the FunctionId `function`. Return the number of its results.

    The signatures are `simulate(x, y, vx, vy, frames)` and `simulate_until(x, y, vx, vy, is_x_axis, target)`.
    """
    if function <= FunctionId.get_call_count:
        return _run_internal_function(call, function)

    def read_float(position: int) -> Float:
        return f32(read_argument(call, position))

    x, height = read_float(1), read_float(2)
    ball = (x, HEIGHT - height, read_float(3), -read_float(4))
    result_count = 0
    if function == FunctionId.simulate_until:
        is_x_axis = read_float(5) > ZERO
        ball, frames = estimators.simulate_ball_until(ball, is_x_axis, x if is_x_axis else height, read_float(6))
        write_integer_result(call, 1, frames)
        result_count = 1
    else:
        ball = estimators.simulate_ball(ball, int(read_float(5)))
    x, y, vx, vy = ball
    write_result(call, result_count + 1, x)
    write_result(call, result_count + 2, HEIGHT - y)
    write_result(call, result_count + 3, vx)
    write_result(call, result_count + 4, -vy)
    return result_count + 4


@inline
def _run_internal_function(call: ApiCall, function: int) -> int:
    player_state = call.player_state
    game_state = _get_game_state(player_state.game_state_address)
    if function == FunctionId.read_rules_value:
        write_result(call, 1, game_state.rules_values[int(read_argument(call, 1))])
        return 1
    if function == FunctionId.write_rules_value:
        game_state.rules_values[int(read_argument(call, 1))] = read_argument(call, 2)
        return 0
    if function == FunctionId.seed_random:
        seed_rand(game_state, int(read_argument(call, 1)))
        return 0
    if function == FunctionId.record_target:
        player_state.moveto_target = read_argument(call, TOP)
        return 0
    write_result(call, 1, next_random(game_state) if function == FunctionId.next_random else player_state.call_count)
    return 1
