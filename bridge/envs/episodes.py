"""A batch of games that are divided into episodes and stepped by actions. All three environments are built on it."""

import logging
from collections import Counter
from collections.abc import Callable, Container
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from bridge.core.config import (
    Config,
    Fraction,
    Integer,
    Points,
    PositiveInteger,
    Strength,
    ensure_list,
    normalize_options,
    validate_config,
)
from bridge.core.engine import MAX_DISTINCT_ERRORS, MAX_SERVE_FRAMES
from bridge.core.errors import BridgeError, InputError
from bridge.core.events import LEFT, RIGHT, Event, LuaRuntime, ScriptErrorEvent
from bridge.core.players import Script
from bridge.envs.episode_kernel import (
    ACTION_COUNT,
    AGENT,
    ENV_STATE,
    MAX_STRENGTH_COUNT,
    RANDOM_ACTION,
    RANDOM_SIDE,
    STATUS_INVALID_ACTION,
    STATUS_OK,
    EnvBuffers,
    step_envs,
)
from bridge.envs.threads import run_in_threads
from bridge.lua.luajit_sandbox import LuaJitState
from bridge.policies.observation import OBSERVATION_SIZE
from bridge.sim.game_state import create_game_states
from bridge.sim.jit_probe import select_lua_runtime, select_rules_runtime
from bridge.sim.lua_bot import LuaBot, PlayerSlot
from bridge.sim.lua_rules import LuaRules
from bridge.sim.perception import set_handicap
from bridge.sim.physics import State
from bridge.sim.randomness import derive_minstd_states, seed_generator
from bridge.sim.simulated_version import SimulatedVersion

Court = Literal["left", "right", "random"]
EpisodeKind = Literal["rally", "match"]
ObservationType = Literal["features", "pixels"]
Strengths = Annotated[list[Strength], BeforeValidator(ensure_list), Field(min_length=1, max_length=MAX_STRENGTH_COUNT)]

_COURT_CODES = {"left": LEFT, "right": RIGHT, "random": RANDOM_SIDE}
_DEFAULT_MAX_FRAMES = {"rally": 10_000, "match": 1_000_000}
_NOT_RESET_MESSAGE = "call reset() before the first step()"
_COPIED_MESSAGE = "a Lua script in mid-game cannot be copied, so call reset() on the copy before its first step()"


class EpisodeConfig(Config):
    """How games are divided into episodes. The docstring of `BlobbyEnv` describes each field."""

    frame_skip: Annotated[Integer, Field(ge=1, le=100)] = 3
    strength: Strengths = [0]
    court: Court = "left"
    episode: EpisodeKind = "rally"
    points: Points = 15
    max_frames: PositiveInteger | None = None
    serve_limit: PositiveInteger = MAX_SERVE_FRAMES
    random_starts: Fraction = 0.0
    obs_type: Literal["features", "pixels"] = "features"
    jit: bool = True

    @model_validator(mode="after")
    def _reject_unused_options(self) -> Self:
        if self.episode == "rally" and "points" in self.model_fields_set:
            raise InputError(f"points={self.points} has no effect with episode='rally'; it needs episode='match'")
        if self.episode == "match" and self.random_starts > 0:
            raise InputError(
                f"random_starts={self.random_starts} has no effect with episode='match'; it needs episode='rally'"
            )
        return self


def create_episode_config(**options: object) -> EpisodeConfig:
    """Validate an environment's keyword arguments, of which None selects the default. Raises InputError."""
    return validate_config(EpisodeConfig, normalize_options(options))


class _BotKey(NamedTuple):
    env_index: int
    side: int
    script: Script


class BatchSnapshot(NamedTuple):
    """Everything that changes in an EpisodeBatch.

    Attributes:
        arrays: A copy of each of its EnvBuffers.
        bots: Its loaded Lua opponents. The arrays have their addresses.
        rules: Its loaded rules, by environment.
        restore_functions: Restore the variables of those scripts.
    """

    arrays: list[np.ndarray]
    bots: dict[_BotKey, LuaBot]
    rules: dict[int, LuaRules]
    restore_functions: list[Callable[[], None]]


class EpisodeBatch:
    """`count` environments that one kernel steps. One whose episode has ended restarts in its next step.

    Write to `actions`, call `step`, and read the other arrays. A role is AGENT or OPPONENT.

    Args:
        config: The options of the episodes.
        simulated_version: The game version to simulate.
        count: The number of environments.
        writes_opponent_observations: Whether to write observations for an opponent that is not a Lua bot.
        task_size: The environments form consecutive groups of this size. Those of a group share a LuaJIT state, so
            only one thread at a time may step them.
        rules: The rules script, or None for the default rules. Each environment loads its own copy.

    Attributes:
        actions: Indexed [role, env]. An opponent's action may be RANDOM_ACTION, and a Lua opponent ignores it.
        observations: Indexed [role, env, feature].
        rewards: The agent's rewards in the last step, indexed [env], as are `terminated`, `truncated` and
            `point_causes`.
        scores: Indexed [env, role].
        env_states: The ENV_STATE records, through which single environments can be configured.
        buffers: The same arrays, for a kernel that calls `step_env`.
        diagnostics: The count of each distinct runtime error of the Lua opponents.
        lua_runtimes: The runtime of each Lua opponent that was loaded, by name.
        reset_required_message: Why `step` must not be called before a reset, or None if it may be.
    """

    def __init__(
        self,
        config: EpisodeConfig,
        simulated_version: SimulatedVersion,
        count: int,
        writes_opponent_observations: bool,
        task_size: int,
        rules: Script | None = None,
    ) -> None:
        self.simulated_version = simulated_version
        self.game_states, self._player_states = create_game_states(count, simulated_version.version)
        self.env_states = _create_env_states(config, count, writes_opponent_observations)
        self.actions = np.full((2, count), RANDOM_ACTION, np.int64)
        self.observations = np.zeros((2, count, OBSERVATION_SIZE), np.float32)
        self.rewards = np.zeros(count, np.float32)
        self.terminated = np.zeros(count, np.bool_)
        self.truncated = np.zeros(count, np.bool_)
        self.scores = np.zeros((count, 2), np.int64)
        self.point_causes = np.zeros(count, np.uint8)
        self.diagnostics = Counter[str]()
        self.reset_required_message: str | None = _NOT_RESET_MESSAGE
        self.lua_runtimes: dict[str, LuaRuntime] = {}
        self._count = count
        self._task_size = task_size
        self._points = config.points
        self._jit = config.jit
        self._jit_states: dict[tuple[Script, int], LuaJitState | None] = {}
        self._bots: dict[_BotKey, LuaBot] = {}
        self.rules = rules
        self._loaded_rules: dict[int, LuaRules] = {}
        self._create_views()

    def _create_views(self) -> None:
        """Create the attributes that are views of other arrays. Copying or pickling would detach them."""
        self.buffers = EnvBuffers(
            game_states=self.game_states,
            player_states=self._player_states,
            env_states=self.env_states,
            actions=self.actions,
            observations=self.observations.reshape(-1),
            rewards=self.rewards,
            terminated=self.terminated,
            truncated=self.truncated,
            scores=self.scores,
            causes=self.point_causes,
        )
        self._kernel_arguments = tuple(self.buffers)  # a plain tuple is unpacked faster
        self.first_observation = self.observations[AGENT, 0]  # saves BlobbyEnv an indexing in each step

    def __getstate__(self) -> dict[str, Any]:
        message = _COPIED_MESSAGE if self._bots or self._loaded_rules else self.reset_required_message
        return vars(self) | {
            "_bots": {},
            "_loaded_rules": {},
            "_jit_states": {},
            "buffers": (),
            "_kernel_arguments": (),
            "reset_required_message": message,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._create_views()

    def get_state(self, index: int) -> State:
        """Return the true state of environment `index`."""
        return State(*self.game_states["state"][index].tolist())

    def save_snapshot(self) -> BatchSnapshot:
        """Return a copy of the current state. Raise BridgeError if there is none yet."""
        if self.reset_required_message:
            raise BridgeError(self.reset_required_message.replace("step()", "get_state()"))
        scripts = [*self._bots.values(), *self._loaded_rules.values()]
        arrays = [array.copy() for array in self.buffers]
        return BatchSnapshot(
            arrays, dict(self._bots), dict(self._loaded_rules), [script.save_variables() for script in scripts]
        )

    def load_snapshot(self, snapshot: BatchSnapshot) -> None:
        """Return to `snapshot`. If it has Lua scripts, it must be of this batch."""
        for array, stored in zip(self.buffers, snapshot.arrays, strict=True):
            np.copyto(array, stored)
        self._bots = dict(snapshot.bots)
        self._loaded_rules = dict(snapshot.rules)
        for restore_variables in snapshot.restore_functions:
            restore_variables()
        self.reset_required_message = None

    def seed_env(self, index: int, seed: int) -> None:
        """Seed environment `index`, reload its rules, and clear its players' records, which detaches any Lua bot."""
        self._player_states[index] = np.zeros((), self._player_states.dtype)
        set_handicap(self._player_states[index], self.env_states["strengths"][index, 0])
        self._player_states["minstd_state"][index] = derive_minstd_states(seed)
        seed_generator(self.game_states, index, seed)
        if self.rules:
            jit_state = self._get_jit_state(self.rules, index)
            record_error = partial(self._record_error, self.rules)
            self._loaded_rules[index] = LuaRules(
                self.rules, self.simulated_version, self.game_states[index:], self._points, record_error, jit_state
            )

    def unload_bots(self, mask: np.ndarray) -> None:
        """Discard the Lua states of the environments in the boolean `mask`. Call `seed_env` for them afterward."""
        self._bots = {key: bot for key, bot in self._bots.items() if not mask[key.env_index]}

    def unload_other_bots(self, scripts: Container[Script]) -> None:
        """Discard the Lua states of all bots but `scripts`. No environment may still play against one of them."""
        self._bots = {key: bot for key, bot in self._bots.items() if key.script in scripts}
        self._jit_states = {
            key: state for key, state in self._jit_states.items() if key[0] in scripts or key[0] is self.rules
        }

    def load_opponent(self, index: int, opponent: Script | None) -> None:
        """Set the Lua opponent of the next episode of environment `index`. With None, it plays by `actions`.

        A Lua bot is loaded for one side, so it gets a sandbox for each side on which it can play. Its globals
        persist between episodes, as between the rallies of a match.
        """
        for side in (LEFT, RIGHT):
            if side != self.env_states["court"][index]:
                player_state = self._player_states[index, side]
                if opponent:
                    self._get_or_load_bot(_BotKey(index, side, opponent)).attach_to(player_state)
                else:
                    player_state["lua_thread"] = 0

    def _get_or_load_bot(self, key: _BotKey) -> LuaBot:
        if (bot := self._bots.get(key)) is None:
            slot = PlayerSlot(self.game_states, self._player_states, key.env_index, key.side)
            record_error = partial(self._record_error, key.script)
            bot = self._bots[key] = LuaBot(
                key.script,
                self.simulated_version,
                slot,
                self._points,
                record_error,
                jit_state=self._get_jit_state(key.script, key.env_index),
            )
        return bot

    def _get_jit_state(self, script: Script, env_index: int) -> LuaJitState | None:
        """Return the state for the copies of `script` in the group of `env_index`. None if it is not run on LuaJIT."""
        key = (script, env_index // self._task_size)
        if key not in self._jit_states:
            select_runtime = select_rules_runtime if script is self.rules else select_lua_runtime
            runtime = select_runtime(script, self.simulated_version, self._jit)
            self.lua_runtimes[script.name] = runtime or "lua"
            self._jit_states[key] = LuaJitState() if runtime == "luajit" else None
        return self._jit_states[key]

    def _record_error(self, opponent: Script, event: Event) -> None:
        """Count a runtime error, and log its first occurrence unless the bot is built in and so not the user's."""
        if not isinstance(event, ScriptErrorEvent):
            return
        diagnostic = event.describe(opponent.name)
        if diagnostic not in self.diagnostics:
            if len(self.diagnostics) >= MAX_DISTINCT_ERRORS:
                return
            if opponent.source not in self.simulated_version.get_builtin_files("scripts").values():
                logging.getLogger("bridge").warning(diagnostic)
        self.diagnostics[diagnostic] += 1

    def restart(self, mask: np.ndarray) -> None:
        """Start a new episode in the environments in the boolean `mask`, and leave the others unchanged."""
        self.env_states["needs_reset"] |= mask
        self.env_states["is_paused"] = ~mask
        self.actions[AGENT] = 0  # unused, but the kernel validates it
        self.reset_required_message = None
        self.step()
        self.env_states["is_paused"] = False

    def step(self) -> None:
        """Step all environments with `actions`.

        Raises:
            InputError: If an action is out of range.
            BridgeError: If a reset is required, or a Lua opponent hung.
        """
        if self.reset_required_message:
            raise BridgeError(self.reset_required_message)
        if self._task_size < self._count:
            for status in run_in_threads(partial(step_envs, *self._kernel_arguments), self._count, self._task_size):
                self.raise_on_failure(status)
        elif (status := step_envs(*self._kernel_arguments, 0, self._count)) != STATUS_OK:
            self.raise_on_failure(status)

    def raise_on_failure(self, status: int) -> None:
        """Raise if `status`, the return value of a kernel like `step_envs`, reports an invalid action or a hung bot."""
        if status == STATUS_OK:
            return
        if status == STATUS_INVALID_ACTION:
            is_invalid = (self.actions < 0) | (self.actions > RANDOM_ACTION)
            is_invalid[AGENT] |= self.actions[AGENT] == RANDOM_ACTION
            action = self.actions[is_invalid][0]
            raise InputError(f"action must be an integer from 0 to {ACTION_COUNT - 1}, not {action}")
        if self.game_states["have_rules_hung"][status]:
            self._loaded_rules[status].raise_hung_error()
        # Only this environment's bot is asked, since other threads may still be running the others.
        opponent_side = 1 - self.env_states["agent_side"][status]
        thread_address = self._player_states["lua_thread"][status, opponent_side]
        key, bot = next((key, bot) for key, bot in self._bots.items() if bot.thread_address == thread_address)
        bot.raise_if_interrupted()
        raise BridgeError(f"{key.script.name} hung in an endless loop and was stopped")


def _create_env_states(config: EpisodeConfig, count: int, writes_opponent_observations: bool) -> np.ndarray:
    is_match = config.episode == "match"
    max_frames = config.max_frames or _DEFAULT_MAX_FRAMES[config.episode]
    env_states = np.zeros(count, ENV_STATE)
    env_states["frame_skip"] = config.frame_skip
    env_states["points"] = config.points if is_match else 0
    env_states["max_frames"] = max_frames
    # If a rally could be truncated before the serve limit, not serving would cost nothing.
    env_states["serve_limit"] = config.serve_limit if is_match else min(config.serve_limit, max_frames)
    env_states["random_starts"] = config.random_starts
    env_states["court"] = _COURT_CODES[config.court]
    env_states["strength_count"] = len(config.strength)
    env_states["strengths"] = np.resize(config.strength, MAX_STRENGTH_COUNT)
    env_states["writes_opponent_observations"] = writes_opponent_observations
    return env_states
