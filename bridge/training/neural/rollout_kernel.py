"""The compiled rollout loop. It evaluates the networks too and releases the GIL, so that threads scale.

All compiled code of this package is here, since Numba's cache watches only the file of the kernel itself.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32 as f32

from bridge.envs.episode_kernel import AGENT, OPPONENT, STATUS_OK, EnvBuffers, step_env
from bridge.policies.mlp import evaluate_mlp
from bridge.policies.observation import OBSERVATION_SIZE
from bridge.policies.spaces import ACTIONS, FEATURE_INDEX
from bridge.sim.jit import inline, kernel
from bridge.sim.physics import ONE, STATE_SIZE, TWO, ZERO, load_state, mirror_state, store_state
from bridge.sim.randomness import next_random

ACTIVATIONS = ("none", "relu", "tanh")
_RELU = ACTIVATIONS.index("relu")
_TANH = ACTIVATIONS.index("tanh")

_ACTION_COUNT = len(ACTIONS)
_JUMP = ACTIONS.index("jump")
_WALK_TO_NET = ACTIONS.index("right")
_JUMP_TO_NET = ACTIONS.index("jump right")
_FIRST_JUMP_ACTION = ACTIONS.index("jump left")

_TOUCHES = FEATURE_INDEX["touches"]
_BALL_X = FEATURE_INDEX["ball_x"]
_BALL_VX = FEATURE_INDEX["ball_vx"]
_OWN_X = FEATURE_INDEX["own_x"]

# Thresholds of the scripted tactics, in the units of an observation.
_BLOCK_MIN_BALL_X = f32(0.5)  # 100 pixels beyond the net
_BLOCK_X = f32(1)  # 100 pixels before the net
_DUEL_MIN_AGENT_X = f32(0.5)  # 150 pixels before the net

_RANDOM_RANGE = 2**31  # of next_random

# What the kernel does in one environment.
ROLLOUT_ASSIGNMENT = np.dtype(
    [
        ("env_index", np.int64),  # in its EpisodeBatch
        ("reaction_delay", np.int64),  # steps for which the opponent repeats its action after each touch of the agent
        ("blocks", np.bool_),  # the opponent jumps at the net while the agent has the ball
        ("duels", np.bool_),  # the opponent goes to the net and jumps with the agent, when that has the ball there
        ("replays_start_states", np.bool_),  # episodes begin at stored states
    ]
)


class CompiledPolicy(NamedTuple):
    """An MLP and its action selection, as the kernel takes them.

    Attributes:
        weights: The result of `flatten_parameters` for each layer, concatenated.
        layer_offsets: The index in `weights` at which each layer begins.
        layer_sizes: The number of units of each layer. Empty for an opponent that is a Lua bot.
        activations: For each layer, an index into ACTIVATIONS.
        temperature: Of the softmax over the outputs. 0 selects the largest output.
        epsilon: The probability of a uniformly random action instead.
    """

    weights: np.ndarray
    layer_offsets: np.ndarray
    layer_sizes: np.ndarray
    activations: np.ndarray
    temperature: float
    epsilon: float


class Rollout(NamedTuple):
    """T steps of B environments. An episode that ends is reset in the next step, which is not a transition.

    Attributes:
        observations: [B, T + 1, feature].
        actions: [B, T].
        log_probs: [B, T]. The log probability of each action under the softmax. 0 for other action selections.
        rewards: [B, T]. 1 for a point won and -1 for a point lost.
        terminated: [B, T]. The step ended the rally.
        done: [B, T]. The step ended the episode, by termination or truncation.
        valid: [B, T]. False for a reset step.
        from_start_state: [B, T]. The episode began at a stored start state.
        states: [B, T, STATE_SIZE]. The physics state before each step, with the agent on the left. If states are
            not recorded, [B, 0, STATE_SIZE].
        opponent_indices: [B]. Indices into `OpponentPool.opponents`.
    """

    observations: np.ndarray
    actions: np.ndarray
    log_probs: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    done: np.ndarray
    valid: np.ndarray
    from_start_state: np.ndarray
    states: np.ndarray
    opponent_indices: np.ndarray

    @classmethod
    def allocate(cls, env_count: int, step_count: int, records_states: bool = False) -> Rollout:
        """Return a rollout of uninitialized arrays."""
        shape = (env_count, step_count)
        return cls(
            observations=np.empty((env_count, step_count + 1, OBSERVATION_SIZE), np.float32),
            actions=np.empty(shape, np.int64),
            log_probs=np.empty(shape, np.float32),
            rewards=np.empty(shape, np.float32),
            terminated=np.empty(shape, np.bool_),
            done=np.empty(shape, np.bool_),
            valid=np.empty(shape, np.bool_),
            from_start_state=np.empty(shape, np.bool_),
            states=np.empty((env_count, step_count if records_states else 0, STATE_SIZE), np.float32),
            opponent_indices=np.empty(env_count, np.int64),
        )


@inline
def _draw_uniform(game_state: Any) -> float:
    """Return a number in [0, 1) from the environment's own generator, so that thread order cannot affect a run."""
    return next_random(game_state) / _RANDOM_RANGE


@inline
def _evaluate_policy(policy: CompiledPolicy, observation: np.ndarray, workspace: np.ndarray) -> None:
    """Write the network's outputs to `workspace[0]`."""
    values = workspace[0]
    for index in range(OBSERVATION_SIZE):
        values[index] = observation[index]
    input_count = OBSERVATION_SIZE
    for layer, unit_count in enumerate(policy.layer_sizes):
        weights = policy.weights[policy.layer_offsets[layer] :]
        evaluate_mlp(weights, policy.layer_sizes[layer : layer + 1], input_count, workspace)  # one linear layer
        if policy.activations[layer] == _RELU:
            for unit in range(unit_count):
                values[unit] = values[unit] if values[unit] > ZERO else ZERO
        elif policy.activations[layer] == _TANH:
            for unit in range(unit_count):
                values[unit] = ONE - TWO / (np.exp(TWO * values[unit]) + ONE)
        input_count = unit_count


@inline
def _select_action(
    policy: CompiledPolicy, observation: np.ndarray, workspace: np.ndarray, game_state: Any
) -> tuple[int, np.float32]:
    """Return an action, and its log probability if it was sampled from the softmax."""
    if policy.epsilon > 0 and _draw_uniform(game_state) < policy.epsilon:
        return next_random(game_state) % _ACTION_COUNT, ZERO

    _evaluate_policy(policy, observation, workspace)
    logits = workspace[0]
    greedy_action = 0
    max_logit = logits[0]
    for action in range(1, _ACTION_COUNT):
        if logits[action] > max_logit:
            greedy_action = action
            max_logit = logits[action]
    if policy.temperature == 0:
        return greedy_action, ZERO

    exponentials = workspace[1]
    total = ZERO
    for action in range(_ACTION_COUNT):
        logits[action] = (logits[action] - max_logit) / f32(policy.temperature)
        exponentials[action] = np.exp(logits[action])
        total += exponentials[action]
    action = 0
    remainder = total * f32(_draw_uniform(game_state))
    while action < _ACTION_COUNT - 1 and remainder >= exponentials[action]:
        remainder -= exponentials[action]
        action += 1
    return action, logits[action] - np.log(total)


@inline
def _apply_tactics(
    assignment: Any, action: int, opponent_observation: np.ndarray, agent_observation: np.ndarray, agent_action: int
) -> int:
    """Return the opponent's `action`, or the scripted action that replaces it."""
    if assignment.blocks and opponent_observation[_BALL_X] > _BLOCK_MIN_BALL_X:
        advances = opponent_observation[_OWN_X] < _BLOCK_X or opponent_observation[_BALL_VX] < -ONE
        return _JUMP_TO_NET if advances else _JUMP
    if assignment.duels and opponent_observation[_BALL_X] > ZERO and agent_observation[_OWN_X] > _DUEL_MIN_AGENT_X:
        return _JUMP_TO_NET if agent_action >= _FIRST_JUMP_ACTION else _WALK_TO_NET
    return action


@inline
def _draw_start_state(env_state: Any, game_state: Any, start_states: np.ndarray, may_swap_sides: bool) -> None:
    """Make one of `start_states` the first state of the next episode."""
    state = load_state(start_states[next_random(game_state) % len(start_states)], 0, 1)
    swaps_sides = may_swap_sides and _draw_uniform(game_state) >= 0.5
    store_state(env_state.start_state, 0, 1, mirror_state(state) if swaps_sides else state)


@kernel
def run_rollouts(
    buffers: EnvBuffers,
    assignments: np.ndarray,
    agent: CompiledPolicy,
    opponent: CompiledPolicy,
    start_states: np.ndarray,
    workspace: np.ndarray,
    rollout: Rollout,
    first_row: int,
) -> int:
    """Step each assigned environment through a whole rollout before the next, so that its Lua state stays cached.

    Args:
        buffers: The arrays of an EpisodeBatch.
        assignments: ROLLOUT_ASSIGNMENT records.
        agent: The policy that learns.
        opponent: Its opponent in all these environments. With no layers, the Lua bot that the batch has loaded.
        start_states: [state, STATE_SIZE], with the agent on the left. Against a network, the agent gets either side.
        workspace: From `create_workspace`, large enough for both networks.
        rollout: The output. Assignment i fills row `first_row + i`.
        first_row: The row of the first assignment.

    Returns:
        A status for `EpisodeBatch.raise_on_failure`.
    """
    actions = buffers.actions
    step_count = rollout.actions.shape[1]
    records_states = rollout.states.shape[1] > 0
    opponent_is_network = len(opponent.layer_sizes) > 0
    for offset in range(len(assignments)):
        assignment = assignments[offset]
        row = first_row + offset
        env_index = assignment.env_index
        game_state = buffers.game_states[env_index]
        env_state = buffers.env_states[env_index]
        observation = buffers.observations[env_index * OBSERVATION_SIZE :]
        opponent_observation = buffers.observations[(len(buffers.game_states) + env_index) * OBSERVATION_SIZE :]
        remaining_delay = 0
        for step in range(step_count):
            for index in range(OBSERVATION_SIZE):
                rollout.observations[row, step, index] = observation[index]
            if records_states:
                state = load_state(game_state.state, 0, 1)
                store_state(rollout.states[row, step], 0, 1, mirror_state(state) if env_state.agent_side else state)
            rollout.valid[row, step] = not env_state.needs_reset
            if env_state.needs_reset:
                remaining_delay = 0
                env_state.has_start_state = assignment.replays_start_states and len(start_states) > 0
                if env_state.has_start_state:
                    _draw_start_state(env_state, game_state, start_states, opponent_is_network)

            action, log_prob = _select_action(agent, observation, workspace, game_state)
            actions[AGENT, env_index] = action
            if opponent_is_network:
                opponent_action = actions[OPPONENT, env_index]
                if remaining_delay <= 0:
                    opponent_action, _ = _select_action(opponent, opponent_observation, workspace, game_state)
                actions[OPPONENT, env_index] = _apply_tactics(
                    assignment, opponent_action, opponent_observation, observation, action
                )
            if not step_env(buffers, env_index):
                return env_index

            has_touched = observation[_TOUCHES] > rollout.observations[row, step, _TOUCHES]
            remaining_delay = assignment.reaction_delay if has_touched else remaining_delay - 1
            rollout.actions[row, step] = action
            rollout.log_probs[row, step] = log_prob
            rollout.rewards[row, step] = buffers.rewards[env_index]
            rollout.terminated[row, step] = buffers.terminated[env_index]
            rollout.done[row, step] = env_state.needs_reset
            rollout.from_start_state[row, step] = env_state.has_start_state
        for index in range(OBSERVATION_SIZE):
            rollout.observations[row, step_count, index] = observation[index]
    return STATUS_OK
