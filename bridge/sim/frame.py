"""The frame step: perceive, act, advance. Matches, episodes and demonstrations all play their frames with it.

One frame is:

    for side in (LEFT, RIGHT):
        status, perception = perceive_and_act(game_state, players[side], state, side)
    left_keys = get_pressed_keys(players[LEFT], LEFT)
    right_keys = get_pressed_keys(players[RIGHT], RIGHT)
    state = advance_frame(game_state, state, left_keys, right_keys)

That order must be kept, because the handicap, the bots and the physics draw from one random number generator. An
episode starts the same cycle at `advance_frame`, so that its step ends with the observation for the next action.

`game_state` is a GAME_STATE record and `player_state` a PLAYER_STATE record. The `State` is passed by value, so that
it stays in registers: a kernel loads it from `game_state.state` before its loop and stores it afterward.
"""

from enum import IntEnum
from typing import Any

from numpy import float32 as f32

from bridge.core.engine import UNLIMITED_POINTS
from bridge.core.events import LEFT, RIGHT
from bridge.core.versions import RELEASE_1_1
from bridge.sim.bot_calls import CALL_FAILED, call_bot
from bridge.sim.default_rules import is_game_won, step_with_details
from bridge.sim.game_state import mirror_keys_for_side
from bridge.sim.intrinsics import is_likely
from bridge.sim.jit import inline
from bridge.sim.perception import Perception, is_serving, perceive_state
from bridge.sim.physics import BALL_RADIUS, FLOOR, MIDDLE, NOBODY, ONE, RIGHT_SIDE, ZERO, Float, State
from bridge.sim.randomness import next_random
from bridge.sim.scripted_rules import step_scripted_rules

_FULL_IMPACT = f32(25)  # the relative speed at which a contact emits the most particles
_PARTICLES_AT_FULL_IMPACT = f32(50)  # in addition to the one of every contact
_DRAWS_PER_PARTICLE = 2


class GameStatus(IntEnum):
    """Whether a simulated game continues, or why it ended."""

    PLAYING = 0
    FINISHED = 1  # a player has won
    TIED = 2  # far past the target score, no player leads by two
    ENDLESS = 3  # a rally reached its frame limit
    STALLED = 4  # a player did not serve
    HUNG = 5  # a bot or a rules script was stopped by its timeout or by a Python exception


@inline
def perceive_and_act(game_state: Any, player_state: Any, state: State, side: int) -> tuple[GameStatus, Perception]:
    """Let the player on `side` perceive `state` through its handicap, and call it if it is a Lua bot.

    Sets `player_state.is_polled` and `player_state.lua_keys`. Any other player acts through `player_state.held_keys`.
    The call may be omitted for a player who needs no perception; its `is_polled` must then be True.

    Returns:
        PLAYING or HUNG, and the player's perception.
    """
    player_state.is_polled, perception = perceive_state(player_state, game_state, state, side)
    if player_state.is_polled and player_state.is_lua:
        player_state.lua_keys = call_bot(player_state, game_state.is_v1_1, perception, is_serving(state, side))
        if player_state.lua_keys == CALL_FAILED:
            return GameStatus.HUNG, perception
    return GameStatus.PLAYING, perception


@inline
def get_pressed_keys(player_state: Any, side: int) -> int:
    """Return the player's key mask for the coming frame, in court directions. A skipped player presses nothing."""
    if not player_state.is_polled:
        return 0
    return mirror_keys_for_side(player_state.lua_keys if player_state.is_lua else player_state.held_keys, side)


@inline
def advance_frame(game_state: Any, state: State, left_keys: int, right_keys: int) -> State:
    """Step the physics with key masks in court directions, update `game_state`, and return the next state.

    A rules script may change the keys. `game_state.keys` has those that took effect.
    """
    game_state.keys[LEFT], game_state.keys[RIGHT] = left_keys, right_keys
    if is_likely(game_state.rules_address == 0):
        result = step_with_details(state, left_keys, right_keys, game_state.release)
    else:
        result = step_scripted_rules(game_state, state)
    next_state = result.state
    game_state.frame += 1
    game_state.frames_unserved = 0 if next_state.running > ZERO else game_state.frames_unserved + 1

    # Only game 1.1.x calls the rules after the ball has moved.
    ball_x = result.ball_x if game_state.release == RELEASE_1_1 else state.ball_x
    is_right_serve = state.server == RIGHT_SIDE
    is_on_receiving_side = (ball_x > MIDDLE) != is_right_serve
    game_state.has_crossed_net = state.running > ZERO and (game_state.has_crossed_net or is_on_receiving_side)

    if result.loser != NOBODY:
        game_state.point_frame = game_state.frame
        game_state.point_loser = result.loser
        game_state.point_server = RIGHT if is_right_serve else LEFT
        game_state.point_crossed = game_state.has_crossed_net
        game_state.point_grounded = result.ball_y == FLOOR - BALL_RADIUS
        game_state.point_by_touch = result.is_lost_by_touch and not game_state.point_grounded
        game_state.point_ball_x = result.ball_x
        game_state.point_touches = result.loser_touches

    if not game_state.is_v1_1:
        # Game 1.0 stores only the frame's last impact, and clears it when the ball is reset.
        impact = (result.right_impact if result.right_impact >= ZERO else result.left_impact) * next_state.running
        contact_count = (result.left_impact >= ZERO) + (result.right_impact >= ZERO)
        for _ in range(contact_count):
            _discard_particle_draws(game_state, impact)
    return next_state


@inline
def is_game_over(game_state: Any, state: State, points: int) -> bool:
    """Return whether the rules ended the game in the last frame. The default ones do so at `points` points."""
    if game_state.rules_address == 0:
        return game_state.point_frame == game_state.frame and is_game_won(state, points)
    return game_state.has_winner and points < UNLIMITED_POINTS


@inline
def _discard_particle_draws(game_state: Any, impact: Float) -> None:
    """Draw the random numbers that game 1.0 uses for the particles of a contact, even when it shows none."""
    particle_count = int(min(impact / _FULL_IMPACT, ONE) * _PARTICLES_AT_FULL_IMPACT) + 1
    for _ in range(_DRAWS_PER_PARTICLE * particle_count):
        next_random(game_state)
