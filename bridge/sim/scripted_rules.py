"""One frame under a rules script: the compiled physics between two calls of lua_templates/sim/rules.lua.j2."""

from typing import Any

import numpy as np

from bridge.core.events import LEFT, RIGHT
from bridge.sim.bot_calls import call_rules
from bridge.sim.game_state import get_player_state
from bridge.sim.intrinsics import scatter
from bridge.sim.jit import compile_out_of_line, inline
from bridge.sim.perception import FRAMES_PER_SECOND
from bridge.sim.physics import (
    NO_CONTACTS,
    NOBODY,
    ONE,
    ZERO,
    State,
    StepResult,
    clamp_blobs,
    collide_ball,
    create_serve_ball,
    damp_dead_ball,
    get_walking_speed,
    is_ready_for_serve,
    load_state,
    move_objects,
    store_state,
)
from bridge.sim.rules_values import RULES_VALUE_COUNT, VIEW_OFFSET, RulesValue

_BALL, _LEFT_BLOB, _RIGHT_BLOB = map(State._fields.index, ("ball_x", "left_x", "right_x"))
_LEFT_COOLDOWN, _RIGHT_COOLDOWN = map(State._fields.index, ("left_cooldown", "right_cooldown"))
_RUNNING, _LIVE = map(State._fields.index, ("running", "live"))


@compile_out_of_line
def step_scripted_rules(game_state: Any, state: State) -> StepResult:
    """Advance `state` by one frame with `game_state.keys`, which the rules may change.

    Sets `game_state.has_winner`, and `game_state.have_rules_hung` if the script was stopped.
    """
    values = game_state.rules_values
    _prepare_frame(game_state, state)
    _call_script(game_state, ZERO)
    if not game_state.replays_keys:
        game_state.keys[LEFT] = int(values[RulesValue.LEFT_KEYS.value])
        game_state.keys[RIGHT] = int(values[RulesValue.RIGHT_KEYS.value])
    left_keys, right_keys = game_state.keys[LEFT], game_state.keys[RIGHT]

    state = load_state(values, 0, 1)
    left, right, ball = move_objects(state, left_keys, right_keys)
    ball, contacts = collide_ball(left, right, ball, left_keys, right_keys, state.live > ZERO, game_state.is_v1_1)
    left, right = clamp_blobs(left, right)
    scatter(values, _BALL, 1, ball)
    scatter(values, _LEFT_BLOB, 1, left)
    scatter(values, _RIGHT_BLOB, 1, right)
    scatter(values, RulesValue.LEFT_VX.value, 1, (get_walking_speed(left_keys), get_walking_speed(right_keys)))
    scatter(values, RulesValue.LEFT_IMPACT.value, 1, contacts)
    if game_state.is_v1_1 or contacts != NO_CONTACTS:  # game 1.0 has called OnGame already
        store_state(values, VIEW_OFFSET, 1, load_state(values, 0, 1))
        _call_script(game_state, ONE)
    game_state.has_winner = values[RulesValue.HAS_WINNER.value] > ZERO

    state = load_state(values, 0, 1)
    x_before_reset, y_before_reset, _, _ = ball
    is_mistake = values[RulesValue.IS_MISTAKE.value] > ZERO
    ball = damp_dead_ball(ball, is_mistake, values[RulesValue.IS_DEAD_BOUNCE.value] > ZERO, game_state.is_v1_1)
    if state.live == ZERO and is_ready_for_serve(ball, left, right, state.server):
        ball = create_serve_ball(state.server)
        values[_RUNNING], values[_LIVE] = ZERO, ONE
    scatter(values, _BALL, 1, ball)
    return StepResult(
        state=load_state(values, 0, 1),
        left_impact=contacts.left_impact,
        right_impact=contacts.right_impact,
        ball_x=x_before_reset,
        ball_y=y_before_reset,
        loser=values[RulesValue.LOSER.value],
        loser_touches=values[RulesValue.LOSER_TOUCHES.value],
        is_lost_by_touch=values[RulesValue.IS_LOST_BY_TOUCH.value] > ZERO,
    )


@inline
def _prepare_frame(game_state: Any, state: State) -> None:
    """Write the inputs of the frame's first call, count the cooldowns down, and clear the previous frame's outputs."""
    values = game_state.rules_values
    store_state(values, 0, 1, state)
    values[RulesValue.SECONDS.value] = game_state.frame // FRAMES_PER_SECOND
    values[RulesValue.LEFT_KEYS.value] = game_state.keys[LEFT]
    values[RulesValue.RIGHT_KEYS.value] = game_state.keys[RIGHT]
    _decrement_cooldown(values, _LEFT_COOLDOWN)
    _decrement_cooldown(values, _RIGHT_COOLDOWN)
    _decrement_cooldown(values, RulesValue.GROUND_COOLDOWN.value)
    _decrement_cooldown(values, RulesValue.OBSTACLE_COOLDOWN.value)
    for index in range(RulesValue.LOSER.value, RULES_VALUE_COUNT):
        values[index] = ZERO
    values[RulesValue.LOSER.value] = NOBODY


@inline
def _decrement_cooldown(values: np.ndarray, index: int) -> None:
    values[index] = max(values[index] - ONE, ZERO)


@inline
def _call_script(game_state: Any, is_after_physics: float) -> None:
    game_state.rules_values[RulesValue.IS_AFTER_PHYSICS.value] = is_after_physics
    if not game_state.have_rules_hung:
        game_state.have_rules_hung = not call_rules(get_player_state(game_state.rules_address))
