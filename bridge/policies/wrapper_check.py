"""Verifies by behavior that an environment's wrappers do nothing but the preprocessing that a bot reproduces."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from bridge.core.errors import InputError
from bridge.policies.preprocessing import Preprocessor, inspect_wrappers
from bridge.policies.spaces import ACTIONS
from bridge.policies.wrapper_chain import copy_wrapped_env, list_wrapper_chain

STEP_COUNT = 400
MAX_EPISODE_STEPS = 100  # so that several resets are compared
RANDOM_START_PROBABILITY = 0.8
INPUT_TOLERANCE = 1e-4  # absolute and relative


class TraceStep(NamedTuple):
    """The base environment's `observation` in one step, and the flat `inputs` that the wrappers made of it."""

    observation: np.ndarray
    is_episode_start: bool
    inputs: np.ndarray


class _WrapperMismatchError(Exception):
    """The message describes the first difference between a wrapped environment and a bot."""


def verify_wrappers(env: Any) -> list[TraceStep]:
    """Step a copy of `env`, compare it with its base environment under `inspect_wrappers`, and return the steps.

    Of several environments or agents, the first is compared.

    Raises:
        InputError: The actions or the observations differ. The message names the innermost wrapper that differs.
    """
    chain = list_wrapper_chain(env)
    with _preserve_global_random_state():
        try:
            return _trace_copy(env)
        except _WrapperMismatchError as outer_error:
            for inner_env in reversed(chain[1:]):
                try:
                    _trace_copy(inner_env)
                except _WrapperMismatchError as inner_error:
                    raise _create_wrapper_error(inner_env, inner_error) from inner_error.__cause__
            raise _create_wrapper_error(env, outer_error) from outer_error.__cause__


def _create_wrapper_error(wrapper: Any, mismatch: _WrapperMismatchError) -> InputError:
    wrapper_class = type(wrapper)
    return InputError(
        f"a bot cannot reproduce the wrapper {wrapper_class.__name__} (from {wrapper_class.__module__}): {mismatch}"
    )


@contextmanager
def _preserve_global_random_state() -> Iterator[None]:
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


class _CoreRecorder:
    """Gives the core of a copied environment short, seeded episodes, and records the steps of its first game.

    Attributes:
        actions: The first agent's actions since `clear_records`, up to the first reset.
        was_reset: Whether an episode started since `clear_records`.
    """

    def __init__(self, core: Any) -> None:
        self.episodes = core.episodes
        self.frame_skip = core.config.frame_skip
        self.actions: list[int] = []
        self.was_reset = False
        self.episodes.env_states["max_frames"] = MAX_EPISODE_STEPS * self.frame_skip
        if core.config.episode == "rally":
            self.episodes.env_states["random_starts"] = RANDOM_START_PROBABILITY
        reset_core = core.reset
        seed_rng = np.random.default_rng(0)
        core.reset = lambda rng, mask, seeds=None: reset_core(seed_rng, mask)
        self._step_episodes = self.episodes.step
        self.episodes.step = self._record_step

    def clear_records(self) -> None:
        self.actions = []
        self.was_reset = False

    def _record_step(self) -> None:
        self._step_episodes()
        env_state = self.episodes.env_states[0]
        if env_state["is_paused"]:
            return
        self.was_reset |= bool(env_state["was_reset"])
        if not self.was_reset:
            self.actions.append(self.episodes.actions.item(0))


def _trace_copy(env: Any) -> list[TraceStep]:
    """Step a copy of `env` with random actions. Raise _WrapperMismatchError where it differs from a bot."""
    env_copy = copy_wrapped_env(env)
    recorder = _CoreRecorder(list_wrapper_chain(env_copy)[-1].core)
    try:
        return list(_compare_steps(env_copy, recorder, Preprocessor(inspect_wrappers(env).steps, 1)))
    except _WrapperMismatchError:
        raise
    except Exception as error:  # the wrappers are the user's code
        message = f"stepping a copy of it with actions from 0 to {len(ACTIONS) - 1} raised {error!r}"
        raise _WrapperMismatchError(message) from error


def _compare_steps(env: Any, recorder: _CoreRecorder, preprocess: Preprocessor) -> Iterator[TraceStep]:
    inputs = _reset_env(env)
    is_episode_start = True
    for action in np.random.default_rng(0).integers(len(ACTIONS), size=STEP_COUNT).tolist():
        observation = recorder.episodes.first_observation.copy()
        is_episode_start |= recorder.was_reset
        expected_inputs = preprocess(observation[None], np.array([is_episode_start]))[0]
        if difference := _describe_input_difference(inputs, expected_inputs):
            raise _WrapperMismatchError(difference)
        yield TraceStep(observation, is_episode_start, np.array(inputs, np.float32).ravel())
        recorder.clear_records()
        inputs, is_episode_start = _step_env(env, action)
        if difference := _describe_action_difference(action, recorder):
            raise _WrapperMismatchError(difference)
        if inputs is None:
            inputs = _reset_env(env)


def _describe_action_difference(action: int, recorder: _CoreRecorder) -> str | None:
    step_count = len(recorder.actions)
    if step_count > 1:
        frame_count = step_count * recorder.frame_skip
        return (
            f"it steps the environment {step_count} times for one action. Train with the environment's own "
            f"frame_skip={frame_count} instead"
        )
    if recorder.actions == [action] or (step_count == 0 and recorder.was_reset):  # the latter: a next-step autoreset
        return None
    return f"for action {action}, the game received {f'action {recorder.actions[0]}' if step_count else 'no action'}"


def _describe_input_difference(inputs: Any, expected: np.ndarray) -> str | None:
    hint = "Only the normalization and the frame stacks of Gymnasium and Stable-Baselines3 are supported"
    if isinstance(inputs, dict | tuple):
        return f"its observation is a {type(inputs).__name__}, expected an array. {hint}"
    values = np.ravel(inputs)
    if values.size != expected.size:
        return f"its observation has {values.size} values, expected {expected.size}. {hint}"
    for index in np.flatnonzero(~np.isclose(values, expected, INPUT_TOLERANCE, INPUT_TOLERANCE)):
        return f"it changes observation[{index}] from {expected[index]:.5g} to {values[index]:.5g}. {hint}"
    return None


def _detect_interface(env: Any) -> str:
    class_names = {base.__name__ for base in type(env).__mro__}
    return next((name for name in ("VecEnv", "VectorEnv", "AECEnv", "ParallelEnv") if name in class_names), "Env")


def _select_first_row(observations: Any) -> Any:
    return observations if isinstance(observations, dict | tuple) else observations[0].copy()


def _reset_env(env: Any) -> Any:
    """Reset `env`, and return the observation of its first environment or agent."""
    result = env.reset()
    match _detect_interface(env):
        case "VecEnv":
            return _select_first_row(result)
        case "VectorEnv":
            return _select_first_row(result[0])
        case "AECEnv":
            return env.observe(env.possible_agents[0])
        case "ParallelEnv":
            return result[0][env.possible_agents[0]]
    return result[0]


def _step_env(env: Any, action: int) -> tuple[Any, bool]:
    """Step all environments and agents of `env` with `action`.

    Returns:
        The first observation, or None if `env` must be reset; and whether the next observation starts an episode.
    """
    match _detect_interface(env):
        case "VecEnv":
            observations, _, dones, _ = env.step(np.full(env.num_envs, action))
            return _select_first_row(observations), bool(dones[0])
        case "VectorEnv":  # the step in which it resets depends on its autoreset mode, so the recorder detects that
            return _select_first_row(env.step(np.full(env.num_envs, action))[0]), False
        case "AECEnv":
            for _ in env.possible_agents:
                env.step(action)
            observation, _, terminated, truncated, _ = env.last()
        case "ParallelEnv":
            results = env.step(dict.fromkeys(env.possible_agents, action))
            observation, _, terminated, truncated = (result[env.possible_agents[0]] for result in results[:4])
        case _:
            observation, _, terminated, truncated, _ = env.step(action)
    return (None, True) if terminated or truncated else (observation, False)
