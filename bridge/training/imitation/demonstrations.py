"""Converting a recording to training data: the recorded player's observations and actions, and a teacher's actions."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bridge.core.engine import KEY_JUMP, KEY_LEFT, KEY_RIGHT
from bridge.core.errors import BridgeError
from bridge.core.events import LEFT, RIGHT
from bridge.core.players import Player, PythonPolicy, Script, SearchPlayer, limit_job_count
from bridge.core.progress import ProgressCallback
from bridge.core.seeds import derive_seed
from bridge.core.versions import get_api_version
from bridge.evaluation.workers import order_results, run_tasks
from bridge.lua.luajit_sandbox import LuaJitState
from bridge.policies.observation import OBSERVATION_SIZE, update_history, write_observation
from bridge.policies.spaces import keys_to_action
from bridge.replays.recordings import Recording, RecordingMetadata
from bridge.sim.frame import GameStatus, advance_frame, get_pressed_keys, perceive_and_act
from bridge.sim.game_state import create_game_states, mirror_keys_for_side
from bridge.sim.jit import kernel
from bridge.sim.lua_bot import LuaBot, PlayerSlot
from bridge.sim.lua_rules import load_recorded_rules
from bridge.sim.perception import is_serving, set_handicap
from bridge.sim.physics import STATE_SIZE, State, load_state, store_state
from bridge.sim.randomness import seed_generator
from bridge.sim.simulated_version import SimulatedVersion

_ALL_KEYS = KEY_LEFT | KEY_RIGHT | KEY_JUMP
_ACTION_BY_KEYS = np.array([keys_to_action(keys) for keys in range(_ALL_KEYS + 1)])
_TEACHER_SCORE_TO_WIN = 15  # the result of a teacher's getScoreToWin()


class Demonstration(NamedTuple):
    """A dataset with one row for each decision while the ball is live. The field names are stored in .npz files.

    Attributes:
        observations: The recorded player's observations, indexed [row, feature].
        actions: The actions that it played.
        advice: The teacher's actions, or `actions` if there is no teacher.
        outcomes: The result of the row's rally for the player: 1, -1, or 0 if the recording ends before the point.
        last: Whether the row is the last of its rally.
    """

    observations: np.ndarray
    actions: np.ndarray
    advice: np.ndarray
    outcomes: np.ndarray
    last: np.ndarray


class _Trajectory(NamedTuple):
    """One player's data for every frame of a game. Key masks are in that player's own directions."""

    states: np.ndarray  # [frame, field of State], with one more row for the final state
    observations: np.ndarray  # [frame, feature]
    played_keys: np.ndarray  # [frame]
    teacher_keys: np.ndarray  # [frame]
    frames_unserved: np.ndarray  # [frame]
    rewards: np.ndarray  # [frame]; 1 or -1 in the last frame of a rally


def concatenate_demonstrations(demonstrations: Sequence[Demonstration]) -> Demonstration:
    """Join the rows of `demonstrations` in order."""
    return Demonstration(*map(np.concatenate, zip(*demonstrations, strict=True)))


def extract_demonstration(
    recording: Recording,
    simulated_version: SimulatedVersion,
    teacher: Player | None,
    frame_skip: int,
    seed: int,
    jobs: int,
    progress_callback: ProgressCallback,
) -> Demonstration:
    """Replay `recording` from the recorded player's side, and query `teacher` in the same states.

    Args:
        recording: The games to replay.
        simulated_version: The game version whose API a Lua teacher gets.
        teacher: The player whose actions become `advice`, or None. It does not affect the replay. A Lua bot
            runs on LuaJIT if it is pinned to that.
        frame_skip: The number of frames between two rows.
        seed: Seeds the handicap and the teacher.
        jobs: The maximum number of worker processes.
        progress_callback: Is called after each game but the first.

    Raises:
        BridgeError: If a Lua teacher would get the API of another version than the recording's, or hangs.
    """
    metadata = recording.metadata
    recorded_api_name = get_api_version(metadata.game_version).name
    if isinstance(teacher, Script) and recorded_api_name != simulated_version.api_version.name:
        raise BridgeError(
            f"the recording is of game {metadata.game_version}, but teacher {teacher.name} would run on game "
            f"{simulated_version.version}; select game {metadata.game_version}"
        )
    tasks = [
        partial(
            _extract_game,
            keys,
            side,
            metadata,
            simulated_version,
            teacher,
            frame_skip,
            derive_seed(seed, "look", game_index),
        )
        for game_index, (keys, side) in enumerate(zip(recording.games, metadata.sides, strict=True))
    ]
    first_task, *other_tasks = tasks
    demonstrations = [first_task()]  # in this process, so that the workers inherit the compiled code
    for demonstration in order_results(run_tasks(other_tasks, limit_job_count([teacher], jobs))):
        demonstrations.append(demonstration)
        progress_callback(len(demonstrations) / len(tasks), f"{len(demonstrations)} of {len(tasks)} games")
    return concatenate_demonstrations(demonstrations)


def _extract_game(
    keys: np.ndarray,
    side: int,
    metadata: RecordingMetadata,
    simulated_version: SimulatedVersion,
    teacher: Player | None,
    frame_skip: int,
    seed: int,
) -> Demonstration:
    trajectory = _replay_game(keys, side, metadata, simulated_version, teacher, seed)
    state_columns = State(*trajectory.states.T)
    is_live = state_columns.live[:-1] > 0
    decision_frames = np.flatnonzero(is_live & (np.arange(len(keys)) % frame_skip == 0))
    if isinstance(teacher, SearchPlayer):
        select_keys = teacher.create_controller(metadata.game_version, side)
        for frame in decision_frames:
            trajectory.teacher_keys[frame] = select_keys(trajectory.states[frame], trajectory.frames_unserved[frame])
    actions = _ACTION_BY_KEYS[trajectory.played_keys[decision_frames]]

    rewards = trajectory.rewards
    point_frames = np.flatnonzero(rewards)
    rally_outcomes = np.append(rewards[point_frames], np.float32(0))  # the last rally is unfinished
    rally_indices = np.searchsorted(point_frames, decision_frames)
    return Demonstration(
        observations=trajectory.observations[decision_frames],
        actions=actions,
        advice=_ACTION_BY_KEYS[trajectory.teacher_keys[decision_frames]] if teacher else actions,
        outcomes=rally_outcomes[rally_indices],
        last=np.diff(rally_indices, append=-1) != 0,
    )


def _replay_game(
    keys: np.ndarray,
    side: int,
    metadata: RecordingMetadata,
    simulated_version: SimulatedVersion,
    teacher: Player | None,
    seed: int,
) -> _Trajectory:
    """Replay one game. `teacher_keys` of the result is filled only for a teacher that runs as Lua."""
    game_states, player_states = create_game_states(1, metadata.game_version)
    set_handicap(player_states, metadata.strength)
    seed_generator(game_states, 0, seed)
    lua_rules = load_recorded_rules(metadata.rules_setup, metadata.game_version, game_states)
    lua_teacher = None
    if isinstance(teacher, Script | PythonPolicy):
        slot = PlayerSlot(game_states, player_states, 0, side)
        jit_state = LuaJitState() if isinstance(teacher, Script) and teacher.lua_runtime == "luajit" else None
        lua_teacher = LuaBot(
            teacher, simulated_version, slot, _TEACHER_SCORE_TO_WIN, lambda event: None, jit_state=jit_state
        )
    frame_count = len(keys)
    trajectory = _Trajectory(
        states=np.zeros((frame_count + 1, STATE_SIZE), np.float32),
        observations=np.zeros((frame_count, OBSERVATION_SIZE), np.float32),
        played_keys=np.zeros(frame_count, np.int64),
        teacher_keys=np.zeros(frame_count, np.int64),
        frames_unserved=np.zeros(frame_count, np.int64),
        rewards=np.zeros(frame_count, np.float32),
    )
    if _replay_frames(game_states, player_states, keys, side, trajectory) == GameStatus.HUNG:
        assert teacher and lua_teacher
        lua_teacher.raise_if_interrupted()
        raise BridgeError(f"{teacher.name} hung in an endless loop and was stopped")
    if lua_rules and game_states["have_rules_hung"][0]:
        lua_rules.raise_hung_error()
    return trajectory


@kernel
def _replay_frames(
    game_states: np.ndarray, player_states: np.ndarray, keys: np.ndarray, side: int, trajectory: _Trajectory
) -> int:
    """Play the recorded `keys` and fill `trajectory` for the player on `side`. Return the value of the GameStatus."""
    game_state = game_states[0]
    player_state = player_states[0, side]
    state = load_state(game_state.state, 0, 1)
    for frame in range(len(keys)):
        status, perception = perceive_and_act(game_state, player_state, state, side)
        if status == GameStatus.HUNG:
            return status.value
        update_history(player_state, perception)
        write_observation(player_state, perception, is_serving(state, side), trajectory.observations[frame], 0)
        store_state(trajectory.states[frame], 0, 1, state)
        trajectory.played_keys[frame] = mirror_keys_for_side(keys[frame, side], side)
        trajectory.teacher_keys[frame] = mirror_keys_for_side(get_pressed_keys(player_state, side), side)
        trajectory.frames_unserved[frame] = game_state.frames_unserved
        state = advance_frame(game_state, state, keys[frame, LEFT], keys[frame, RIGHT])
        if game_state.point_frame == game_state.frame:
            trajectory.rewards[frame] = -1 if game_state.point_loser == side else 1
    store_state(trajectory.states[len(keys)], 0, 1, state)
    return GameStatus.FINISHED.value
