"""Start-state replay: short episodes that begin just before a step with a large advantage.

Good players rally for minutes, so most steps teach nothing. A point that the critic did not predict does.
"""

import numpy as np

from bridge.sim.physics import STATE_SIZE, State
from bridge.training.neural.rollout_kernel import Rollout

MAX_LEAD_STEPS = 30  # by which a start state precedes the sampled step
STEPS_PER_START_STATE = 256  # one state is sampled for this many steps of a rollout
RANDOMIZED_SHARE = 0.5  # the fraction of the start states that get a copy with a random ball velocity
MAX_BALL_SPEED = 14  # of such a copy: a little over that of a hit ball
_VELOCITY_INDICES = [State._fields.index("ball_vx"), State._fields.index("ball_vy")]


def sample_start_states(
    rollout: Rollout, advantages: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Sample steps with the priority advantage^2, and return a state from shortly before each, in the same episode.

    Args:
        rollout: A rollout with recorded states.
        advantages: [B, T].
        rng: The random generator.

    Returns:
        The states, [state, STATE_SIZE], and the row of the rollout that each is from.
    """
    step_count = advantages.shape[1]
    priorities = np.square(advantages, dtype=np.float64)
    # Full rallies get half of the total priority. Otherwise replayed episodes would supply ever more of the states,
    # until only the most chaotic ones were left.
    is_replayed = rollout.from_start_state
    priorities /= np.where(is_replayed, priorities[is_replayed].sum(), priorities[~is_replayed].sum()) + 1e-30
    cumulative = priorities.cumsum()
    sample_indices = cumulative.searchsorted(cumulative[-1] * rng.random(advantages.size // STEPS_PER_START_STATE))
    rows, steps = np.divmod(sample_indices, step_count)

    all_steps = np.arange(step_count)
    last_resets = np.where(~rollout.valid[rows] & (all_steps < steps[:, None]), all_steps, -1).max(1)
    start_steps = np.maximum(steps - rng.integers(MAX_LEAD_STEPS + 1, size=len(steps)), last_resets + 1)
    return rollout.states[rows, start_steps], rows


def randomize_ball_velocities(states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return copies of RANDOMIZED_SHARE of `states`, with the ball's velocity uniform in a disc.

    They stand for the shots of other bots, which self-play never produces.
    """
    copies = states[rng.random(len(states)) < RANDOMIZED_SHARE]
    angles = rng.uniform(0, 2 * np.pi, len(copies))
    speeds = MAX_BALL_SPEED * np.sqrt(rng.random(len(copies)))
    copies[:, _VELOCITY_INDICES] = (speeds * [np.cos(angles), np.sin(angles)]).T
    return copies


class StartStateBuffer:
    """Stores up to `capacity` states. When full, a new state replaces a random one, so that some old ones remain."""

    def __init__(self, capacity: int, rng: np.random.Generator) -> None:
        self._states = np.zeros((capacity, STATE_SIZE), np.float32)
        self._count = 0
        self._rng = rng

    @property
    def states(self) -> np.ndarray:
        """The stored states, [state, STATE_SIZE]."""
        return self._states[: self._count]

    def add(self, states: np.ndarray) -> None:
        """Store `states`, [state, STATE_SIZE]."""
        capacity = len(self._states)
        indices = self._count + np.arange(len(states))
        indices = np.where(indices < capacity, indices, self._rng.integers(capacity, size=len(states)))
        self._states[indices] = states
        self._count = min(self._count + len(states), capacity)
