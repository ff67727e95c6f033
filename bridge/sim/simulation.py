"""One simulated game in progress."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bridge.core.engine import MAX_SERVE_FRAMES, RALLY_HASH_BASE, RALLY_HASH_MODULUS, GameSetup, is_tied
from bridge.core.events import (
    LEFT,
    PERCEPTION_FIELDS,
    RIGHT,
    Event,
    KeysEvent,
    LuaRuntime,
    PerceptionEvent,
)
from bridge.core.players import PythonPolicy, Script, SearchPlayer
from bridge.core.seeds import derive_seed
from bridge.core.versions import V1_0
from bridge.lua.luajit_sandbox import LuaJitState
from bridge.sim.frame import GameStatus, advance_frame, get_pressed_keys, is_game_over, perceive_and_act
from bridge.sim.game_state import create_game_states, get_last_point
from bridge.sim.jit import kernel
from bridge.sim.lua_bot import LuaBot, PlayerSlot
from bridge.sim.lua_rules import LuaRules
from bridge.sim.perception import is_serving, reset_perception, set_handicap
from bridge.sim.physics import State, load_state, store_state
from bridge.sim.randomness import seed_generator
from bridge.sim.simulated_version import SimulatedVersion

_MAX_FRAMES_PER_CALL = 1_000  # of the kernel; Python handles events and signals between calls
_NO_SIDE = -1
_IS_POLLED, _BALL_X, _BALL_Y, _TARGET = map(PERCEPTION_FIELDS.index, ("is_polled", "ball_x", "ball_y", "target"))


class _SearchController(NamedTuple):
    """A search player in a game. It selects its keys in Python, once every `hold_frames` frames."""

    player_state: Any
    hold_frames: int
    select_keys: Callable[[Any, int], int]


def compile_simulation() -> None:
    """Compile the kernels, or load them from the cache."""
    game_states, player_states = create_game_states(1, V1_0.name)
    seed_generator(game_states, 0, 1)
    _play_frames(game_states, player_states, 1, 1, *_create_frame_buffers(0))


class Simulation:
    """One game in progress, with its players loaded.

    Args:
        game: The setup of the game.
        simulated_version: The game version to simulate.
        lua_runtimes: The runtime of each side's player.
        rules_runtime: The runtime of `game.rules`.

    Attributes:
        target_score: `game.points`, or what the rules changed it to.

    Raises:
        InputError: A bot or the rules do not load.
    """

    def __init__(
        self,
        game: GameSetup,
        simulated_version: SimulatedVersion,
        lua_runtimes: tuple[LuaRuntime | None, LuaRuntime | None],
        rules_runtime: LuaRuntime = "lua",
    ) -> None:
        self.lua_runtimes = lua_runtimes
        self.status = GameStatus.PLAYING
        self.forfeiting_side: int | None = None
        self._game = game
        self._pending_events: list[Event] = []
        self._keys, self._perceptions = _create_frame_buffers(_MAX_FRAMES_PER_CALL)
        self._game_states, self._player_states = create_game_states(1, simulated_version.version)
        self._game_state = self._game_states[0]
        set_handicap(self._player_states, np.array(game.strengths))
        if game.start:
            self._game_states["state"] = game.start
            _reset_perceptions(self._game_states, self._player_states)

        self._rules = None
        self.target_score = game.points
        if game.rules:
            seed_generator(self._game_states, 0, derive_seed(game.seed, "rules"))
            jit_state = LuaJitState() if rules_runtime == "luajit" else None
            emit = self._pending_events.append
            self._rules = LuaRules(game.rules, simulated_version, self._game_states, game.points, emit, jit_state)
            self.target_score = self._rules.target_score

        self._lua_bots: dict[int, LuaBot] = {}
        self._search_controllers: list[_SearchController] = []
        for side, player in enumerate(game.bots):
            seed_generator(self._game_states, 0, derive_seed(game.seed, side))  # a bot may draw while it loads
            slot = PlayerSlot(self._game_states, self._player_states, 0, side)
            if isinstance(player, SearchPlayer):
                select_keys = player.create_controller(simulated_version.version, side)
                self._search_controllers.append(
                    _SearchController(slot.player_state, player.decision_interval, select_keys)
                )
            elif isinstance(player, Script | PythonPolicy):
                emit = self._pending_events.append
                jit_state = LuaJitState() if lua_runtimes[side] == "luajit" else None
                self._lua_bots[side] = LuaBot(
                    player, simulated_version, slot, game.points, emit, game.traced, jit_state
                )

    @property
    def frame(self) -> int:
        return int(self._game_state["frame"])

    @property
    def score(self) -> tuple[int, int]:
        state = State(*self._game_state["state"].tolist())
        return int(state.left_score), int(state.right_score)

    @property
    def is_running(self) -> bool:
        """Whether the game has neither ended nor reached its frame limit."""
        return self.status == GameStatus.PLAYING and self.frame != self._game.frame_limit

    def play_frames(self) -> list[Event]:
        """Play until the next point or search decision, or for _MAX_FRAMES_PER_CALL frames. Return the new events."""
        game = self._game
        keys = self._keys[: self._run_searches()]
        if game.frame_limit:
            keys = keys[: game.frame_limit - self.frame]
        status_code, side, frame_count = _play_frames(
            self._game_states, self._player_states, game.points, game.rally_limit, keys, self._perceptions
        )
        if status_code != GameStatus.PLAYING:
            self.status = GameStatus(status_code)
            self.forfeiting_side = None if side == _NO_SIDE else side
            if self.status == GameStatus.HUNG:
                script = self._rules if side == _NO_SIDE else self._lua_bots[side]
                assert script
                script.raise_if_interrupted()

        events = self._pending_events.copy()
        self._pending_events.clear()
        if game.traced:
            events.append(PerceptionEvent(self._perceptions[:frame_count].tobytes()))
        if game.record:
            events.append(KeysEvent(keys[:frame_count].tobytes()))
        if frame_count and self._game_state["point_frame"] == self._game_state["frame"]:
            point = get_last_point(self._game_state)
            events.append(point)
            self._game_state["rally_hash"] = 0
            if self.status == GameStatus.PLAYING and is_tied((point.left, point.right), self.target_score):
                self.status = GameStatus.TIED
        return events

    def _run_searches(self) -> int:
        """Let each search player whose decision is due select its keys. Return the frames until the next decision."""
        frame_limit = _MAX_FRAMES_PER_CALL
        for player_state, hold_frames, select_keys in self._search_controllers:
            frames_held = self.frame % hold_frames
            if frames_held == 0:
                frames_unserved = int(self._game_state["frames_unserved"])
                player_state["held_keys"] = select_keys(self._game_state["state"], frames_unserved)
            frame_limit = min(frame_limit, hold_frames - frames_held)
        return frame_limit


def _create_frame_buffers(frame_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Create the `keys` and `perceptions` arguments of `_play_frames`."""
    keys = np.zeros((frame_count, 2), np.uint8)
    perceptions = np.full((frame_count, 2, len(PERCEPTION_FIELDS)), np.nan, np.float32)
    return keys, perceptions


@kernel
def _reset_perceptions(game_states: np.ndarray, player_states: np.ndarray) -> None:
    """Prepare both players for a game that starts in the middle of play."""
    state = load_state(game_states[0].state, 0, 1)
    for side in range(2):
        player_state = player_states[0, side]
        reset_perception(player_state, state, side, player_state.strength, 0)


@kernel
def _play_frames(
    game_states: np.ndarray,
    player_states: np.ndarray,
    points: int,
    rally_limit: int,
    keys: np.ndarray,
    perceptions: np.ndarray,
) -> tuple[int, int, int]:
    """Play the first game for `len(keys)` frames, or until a point is scored or the game ends.

    Args:
        game_states: The GAME_STATE records.
        player_states: The PLAYER_STATE records.
        points: The score to win.
        rally_limit: The frames without a point after which the game is ENDLESS.
        keys: Receives the pressed key masks, indexed [frame, side].
        perceptions: Receives the PERCEPTION_FIELDS of the Lua bots, indexed [frame, side, field].

    Returns:
        The value of the GameStatus, the side that stalled or hung or else _NO_SIDE, and the frames played.
    """
    game_state = game_states[0]
    state = load_state(game_state.state, 0, 1)
    status = GameStatus.PLAYING
    forfeiting_side = _NO_SIDE
    frame_count = 0
    while status == GameStatus.PLAYING and frame_count < len(keys):
        for side in range(2):
            player_state = player_states[0, side]
            if player_state.is_lua:
                player_state.moveto_target = np.nan
                status, perception = perceive_and_act(game_state, player_state, state, side)
                if status == GameStatus.HUNG:
                    return status.value, side, frame_count
                perceptions[frame_count, side, _IS_POLLED] = player_state.is_polled
                perceptions[frame_count, side, _BALL_X] = perception.ball_x
                perceptions[frame_count, side, _BALL_Y] = perception.ball_y
                perceptions[frame_count, side, _TARGET] = player_state.moveto_target
        left_keys, right_keys = (
            get_pressed_keys(player_states[0, LEFT], LEFT),
            get_pressed_keys(player_states[0, RIGHT], RIGHT),
        )
        state = advance_frame(game_state, state, left_keys, right_keys)
        if game_state.have_rules_hung:
            return GameStatus.HUNG.value, _NO_SIDE, frame_count
        for side in range(2):
            pressed_keys = keys[frame_count, side] = game_state.keys[side]
            game_state.rally_hash = (game_state.rally_hash * RALLY_HASH_BASE + pressed_keys + 1) % RALLY_HASH_MODULUS
        frame_count += 1

        if is_game_over(game_state, state, points):
            status = GameStatus.FINISHED
        elif game_state.point_frame == game_state.frame:
            break
        elif game_state.frames_unserved >= MAX_SERVE_FRAMES:
            status = GameStatus.STALLED
            forfeiting_side = RIGHT if is_serving(state, RIGHT) else LEFT
        elif game_state.frame - game_state.point_frame >= rally_limit:
            status = GameStatus.ENDLESS
    store_state(game_state.state, 0, 1, state)
    return status.value, forfeiting_side, frame_count
