"""The compiled step of an episode: start states, action repeat, rewards, termination and observations."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy import float32 as f32

from bridge.core.events import LEFT, RIGHT
from bridge.policies.observation import OBSERVATION_SIZE, update_history, write_observation
from bridge.policies.spaces import ACTION_KEYS
from bridge.sim.frame import GameStatus, advance_frame, get_pressed_keys, is_game_over, perceive_and_act
from bridge.sim.jit import inline, kernel
from bridge.sim.perception import is_serving, reset_perception
from bridge.sim.physics import (
    HIT_SPEED,
    LEFT_SIDE,
    LEFT_START,
    ONE,
    RIGHT_SIDE,
    RIGHT_START,
    SERVE_Y,
    STANDING_Y,
    STATE_SIZE,
    TWO,
    WALK_SPEED,
    WIDTH,
    ZERO,
    State,
    load_state,
    mirror_state,
    store_state,
)
from bridge.sim.randomness import RAND_RANGE, next_random

AGENT, OPPONENT = 0, 1  # the two roles; either can play on either side
RANDOM_SIDE = 2  # a value of ENV_STATE's `court`, besides LEFT and RIGHT
ACTION_COUNT = len(ACTION_KEYS)
RANDOM_ACTION = ACTION_COUNT  # an opponent's action that the kernel replaces with a random one
MAX_STRENGTH_COUNT = 32

# The result of a kernel that steps environments is one of these, or else the index of the environment whose bot hung.
STATUS_OK = -1
STATUS_INVALID_ACTION = -2

_ACTION_KEY_TABLE = np.array(ACTION_KEYS)  # Numba would compile an index into the tuple as a switch
_MATCH_START = State()

# With random_starts, each blob stands a number of steps from its wall, and the ball starts within these ranges.
_BLOB_POSITION_COUNT = 81
_START_MIN_X, _START_X_RANGE = f32(40), f32(720)
_START_MAX_Y = f32(240)
_START_MIN_VY, _START_VY_RANGE = f32(-11), f32(16)

# A long rally has the game's default strength. Its age is between the first skipped frames and the end of most rallies.
_LONG_RALLY_STRENGTH = 13
_LONG_RALLY_MIN_FRAMES, _LONG_RALLY_MAX_FRAMES = 7_000, 12_500


class PointCause(IntEnum):
    """Why a rally ended in the last step."""

    NO_POINT = 0
    GROUND = 1
    TOO_MANY_TOUCHES = 2
    NO_SERVE = 3
    RULES = 4


ENV_STATE = np.dtype(
    [
        # Configuration. It may differ between environments; EpisodeConfig has most of the meanings.
        ("frame_skip", np.int64),
        ("points", np.int64),  # 0 if an episode is one rally
        ("max_frames", np.int64),
        ("serve_limit", np.int64),
        ("writes_opponent_observations", np.bool_),  # whether the opponent's observations are written
        # Progress.
        ("agent_side", np.int64),
        ("needs_reset", np.bool_),  # whether the next step starts a new episode
        ("was_reset", np.bool_),  # whether the last step did
        ("is_paused", np.bool_),  # while other environments are restarted
        # Configuration that only the start of an episode reads.
        ("court", np.int64),  # LEFT, RIGHT or RANDOM_SIDE
        ("strength_count", np.int64),
        ("strengths", np.int8, MAX_STRENGTH_COUNT),
        ("random_starts", np.float64),
        ("long_rally_probability", np.float64),  # that an episode starts with game 1.1.x's handicap for a long rally
        ("has_start_state", np.bool_),
        ("start_state", np.float32, STATE_SIZE),  # of the next episode, with the agent on the left
        ("tracks_ball", np.uint8, 2),  # by role: whether it reconstructs the true ball, and so gets strength 0
    ],
    align=True,
)


class EnvBuffers(NamedTuple):
    """The arrays of an EpisodeBatch, as compiled code takes them. A role is AGENT or OPPONENT."""

    game_states: np.ndarray  # [env]
    player_states: np.ndarray  # [env, side]
    env_states: np.ndarray  # [env]
    actions: np.ndarray  # [role, env]
    observations: np.ndarray  # [role, env, feature], flattened
    rewards: np.ndarray  # [env], of the agent
    terminated: np.ndarray  # [env]
    truncated: np.ndarray  # [env]
    scores: np.ndarray  # [env, role]
    causes: np.ndarray  # [env], the PointCause of the last step


@kernel
def step_envs(
    game_states: np.ndarray,
    player_states: np.ndarray,
    env_states: np.ndarray,
    actions: np.ndarray,
    observations: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    scores: np.ndarray,
    causes: np.ndarray,
    start: int,
    stop: int,
) -> int:
    """Step the environments from index `start` up to `stop`, unless they are paused.

    The other parameters are the fields of EnvBuffers, because Numba dispatches arrays much faster than a NamedTuple.

    Returns:
        STATUS_OK; STATUS_INVALID_ACTION, before any step, if any action of the batch is invalid;
        or the index of the environment whose Lua bot hung.
    """
    buffers = EnvBuffers(
        game_states, player_states, env_states, actions, observations, rewards, terminated, truncated, scores, causes
    )
    is_valid: Any = True
    for index in range(len(env_states)):
        agent_action, opponent_action = np.uint64(actions[AGENT, index]), np.uint64(actions[OPPONENT, index])
        is_valid &= (agent_action < np.uint64(ACTION_COUNT)) & (opponent_action <= np.uint64(RANDOM_ACTION))
    if not is_valid:
        return STATUS_INVALID_ACTION
    for index in range(np.uint64(start), np.uint64(stop)):  # an unsigned index needs no test for negative values
        if not env_states[index].is_paused and not step_env(buffers, index):
            return np.int64(index)  # type: ignore[return-value]
    return STATUS_OK


@inline
def step_env(buffers: EnvBuffers, index: int) -> bool:
    """Hold the actions of environment `index` for `frame_skip` frames, and write the results to `buffers`.

    If the environment needs a reset, start a new episode instead, and write its first observations.

    Returns:
        False if the environment's Lua bot or rules script was stopped.
    """
    game_state = buffers.game_states[index]
    env_state = buffers.env_states[index]
    left_player, right_player = buffers.player_states[index, LEFT], buffers.player_states[index, RIGHT]
    is_reset = env_state.was_reset = env_state.needs_reset
    buffers.causes[index] = PointCause.NO_POINT.value
    if is_reset:
        state = _start_episode(game_state, env_state, left_player, right_player)
    else:
        state = load_state(game_state.state, 0, 1)
    reward = ZERO
    agent_side = env_state.agent_side

    agent_keys = _ACTION_KEY_TABLE[np.uint64(buffers.actions[AGENT, index])]
    opponent_action = np.uint32(buffers.actions[OPPONENT, index])
    if opponent_action == RANDOM_ACTION:
        opponent_action = np.uint32(np.uint32(next_random(game_state)) % np.uint32(ACTION_COUNT))
    opponent_keys = _ACTION_KEY_TABLE[opponent_action]
    left_player.held_keys = agent_keys if agent_side == LEFT else opponent_keys
    right_player.held_keys = opponent_keys if agent_side == LEFT else agent_keys

    # The players perceive at the end of each frame, because the last perception is this step's observation.
    terminated = truncated = False
    for frame in range(env_state.frame_skip):
        if not is_reset:
            left_keys, right_keys = get_pressed_keys(left_player, LEFT), get_pressed_keys(right_player, RIGHT)
            state = advance_frame(game_state, state, left_keys, right_keys)
            if game_state.frames_unserved >= env_state.serve_limit:
                state = _forfeit_serve(game_state, state)
                buffers.causes[index] = PointCause.NO_SERVE.value
            elif game_state.point_frame == game_state.frame:
                cause = PointCause.TOO_MANY_TOUCHES if game_state.point_by_touch else PointCause.RULES
                buffers.causes[index] = PointCause.GROUND.value if game_state.point_grounded else cause.value
            is_point = game_state.point_frame == game_state.frame
            if is_point:
                reward += -ONE if game_state.point_loser == agent_side else ONE
            if game_state.rules_address != 0 and game_state.have_rules_hung:
                return False
            terminated = is_game_over(game_state, state, env_state.points) if env_state.points else is_point
            truncated = not terminated and game_state.frame >= env_state.max_frames
        is_last_frame = is_reset or terminated or truncated or frame == env_state.frame_skip - 1

        # Two calls rather than a loop, so that each is compiled for its side.
        if not (
            _perceive_side(buffers, index, state, LEFT, is_last_frame)
            and _perceive_side(buffers, index, state, RIGHT, is_last_frame)
        ):
            return False
        if is_last_frame:
            break

    store_state(game_state.state, 0, 1, state)
    buffers.rewards[index] = reward
    buffers.scores[index, AGENT] = state.left_score if agent_side == LEFT else state.right_score
    buffers.scores[index, OPPONENT] = state.right_score if agent_side == LEFT else state.left_score
    buffers.terminated[index] = terminated
    buffers.truncated[index] = truncated
    env_state.needs_reset = terminated or truncated
    return True


@inline
def _perceive_side(buffers: EnvBuffers, index: int, state: State, side: int, writes_observation: bool) -> bool:
    """Let the player on `side` of environment `index` perceive `state`. Return False if its Lua bot was stopped."""
    env_state = buffers.env_states[index]
    player_state = buffers.player_states[index, side]
    role = AGENT if side == env_state.agent_side else OPPONENT
    player_state.is_lua = role == OPPONENT and player_state.lua_thread != 0
    if role == OPPONENT and not player_state.is_lua and not env_state.writes_opponent_observations:
        player_state.is_polled = True  # a random opponent needs no perception, and has no handicap
        return True
    status, perception = perceive_and_act(buffers.game_states[index], player_state, state, side)
    if player_state.is_polled:
        update_history(player_state, perception)
    if writes_observation:
        offset = (role * len(buffers.env_states) + np.int64(index)) * OBSERVATION_SIZE
        write_observation(player_state, perception, is_serving(state, side), buffers.observations, offset)
    return status != GameStatus.HUNG


@inline
def _draw_fraction(game_state: Any) -> Any:
    return f32(next_random(game_state) / RAND_RANGE)


@inline
def _draw_side(game_state: Any) -> int:
    return next_random(game_state) >> 30  # the highest of its 31 bits


@inline
def _start_episode(game_state: Any, env_state: Any, left_player: Any, right_player: Any) -> State:
    """Draw the agent's side, the handicap and the first state, reset the records, and return that state."""
    env_state.agent_side = _draw_side(game_state) if env_state.court == RANDOM_SIDE else env_state.court
    strength = env_state.strengths[next_random(game_state) % env_state.strength_count]
    if env_state.has_start_state:
        state = load_state(env_state.start_state, 0, 1)
        state = mirror_state(state) if env_state.agent_side == RIGHT else state
    elif env_state.points > 0:
        state = _MATCH_START
    else:
        state = _draw_rally_start(game_state, env_state.random_starts)
    game_state.frame = game_state.point_frame = game_state.frames_unserved = 0
    game_state.keys[LEFT] = game_state.keys[RIGHT] = 0

    left_role, right_role = (AGENT, OPPONENT) if env_state.agent_side == LEFT else (OPPONENT, AGENT)
    left_strength = 0 if env_state.tracks_ball[left_role] else strength
    right_strength = 0 if env_state.tracks_ball[right_role] else strength
    rally_age = 0
    if env_state.long_rally_probability > 0 and _draw_fraction(game_state) < env_state.long_rally_probability:
        left_strength = right_strength = _LONG_RALLY_STRENGTH
        rally_age = _LONG_RALLY_MIN_FRAMES + next_random(game_state) % (_LONG_RALLY_MAX_FRAMES - _LONG_RALLY_MIN_FRAMES)
    reset_perception(left_player, state, LEFT, left_strength, rally_age)
    reset_perception(right_player, state, RIGHT, right_strength, rally_age)
    return state


@inline
def _draw_rally_start(game_state: Any, random_starts: float) -> State:
    """Draw a serve by either side or, with probability `random_starts`, a ball in mid-air.

    If `random_starts` is not 0, the blobs' positions are random in both cases.
    """
    server = f32(_draw_side(game_state))
    ball_x = RIGHT_START if server == RIGHT_SIDE else LEFT_START
    ball_y = SERVE_Y
    ball_vx = ball_vy = running = ZERO
    left_x, right_x = LEFT_START, RIGHT_START
    if random_starts > 0:
        left_x = WALK_SPEED * f32(next_random(game_state) % _BLOB_POSITION_COUNT)
        right_x = WIDTH - WALK_SPEED * f32(next_random(game_state) % _BLOB_POSITION_COUNT)
        if _draw_fraction(game_state) < random_starts:
            ball_x = _START_MIN_X + _START_X_RANGE * _draw_fraction(game_state)
            ball_y = _START_MAX_Y - _START_MAX_Y * _draw_fraction(game_state)
            ball_vx = (TWO * _draw_fraction(game_state) - ONE) * HIT_SPEED
            ball_vy = _START_MIN_VY + _START_VY_RANGE * _draw_fraction(game_state)
            running = ONE
    return State(
        ball_x=ball_x,
        ball_y=ball_y,
        ball_vx=ball_vx,
        ball_vy=ball_vy,
        left_x=left_x,
        left_y=STANDING_Y,
        left_vy=ZERO,
        right_x=right_x,
        right_y=STANDING_Y,
        right_vy=ZERO,
        left_cooldown=ZERO,
        right_cooldown=ZERO,
        left_touches=ZERO,
        right_touches=ZERO,
        left_score=ZERO,
        right_score=ZERO,
        running=running,
        live=ONE,
        server=server,
    )


@inline
def _forfeit_serve(game_state: Any, state: State) -> State:
    """Give the point and the serve to the opponent of the player who did not serve, and return the new state."""
    game_state.point_frame = game_state.frame
    game_state.frames_unserved = 0
    left_score, right_score = state.left_score, state.right_score
    game_state.point_loser = RIGHT if is_serving(state, RIGHT) else LEFT
    if game_state.point_loser == RIGHT:
        left_score += ONE
        server, ball_x = LEFT_SIDE, LEFT_START
    else:
        right_score += ONE
        server, ball_x = RIGHT_SIDE, RIGHT_START
    return State(
        ball_x=ball_x,
        ball_y=SERVE_Y,
        ball_vx=ZERO,
        ball_vy=ZERO,
        left_x=state.left_x,
        left_y=state.left_y,
        left_vy=state.left_vy,
        right_x=state.right_x,
        right_y=state.right_y,
        right_vy=state.right_vy,
        left_cooldown=ZERO,
        right_cooldown=ZERO,
        left_touches=ZERO,
        right_touches=ZERO,
        left_score=left_score,
        right_score=right_score,
        running=ZERO,
        live=ONE,
        server=server,
    )
