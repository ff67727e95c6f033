"""Recent results against each opponent, and sampling by them: prioritized fictitious self-play."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

DECAY_STEPS = 400_000  # against one opponent, after which the weight of earlier results has fallen to 1/e
STEPS_PER_DRAWN_RALLY = 2_000  # this many steps count as one rally that was not won
MIN_DIFFICULTY = 0.1  # so that every opponent is still sampled


@dataclass
class RallyCounts:
    """The rallies that the agent won and lost in `steps` steps."""

    won: float = 0.0
    lost: float = 0.0
    steps: float = 0.0

    def add(self, other: RallyCounts, decay: float = 1.0) -> None:
        """Multiply these counts by `decay`, and add `other`."""
        self.won = decay * self.won + other.won
        self.lost = decay * self.lost + other.lost
        self.steps = decay * self.steps + other.steps


class OpponentStats:
    """Exponential moving sums of the agent's experience against one opponent."""

    def __init__(self) -> None:
        self._counts = RallyCounts(lost=1.0)  # so that a new opponent has the maximum difficulty
        self._squared_advantage_sum = 0.0
        self._advantage_count = 0.0

    def record_results(self, counts: RallyCounts) -> None:
        """Add the results of one rollout."""
        self._counts.add(counts, math.exp(-counts.steps / DECAY_STEPS))

    def record_advantages(self, squared_sum: float, count: int) -> None:
        """Add the sum of `count` squared advantages."""
        decay = math.exp(-count / DECAY_STEPS)
        self._squared_advantage_sum = decay * self._squared_advantage_sum + squared_sum
        self._advantage_count = decay * self._advantage_count + count

    @property
    def difficulty(self) -> float:
        """The fraction of rallies that the agent did not win."""
        counts = self._counts
        return 1 - counts.won / (counts.won + counts.lost + counts.steps / STEPS_PER_DRAWN_RALLY)

    @property
    def advantage_variance(self) -> float:
        """The mean squared advantage."""
        return self._squared_advantage_sum / self._advantage_count


def draw_env_counts(stats: Sequence[OpponentStats], env_count: int, rng: np.random.Generator) -> list[int]:
    """Divide `env_count` environments among opponents, with weights max(difficulty, MIN_DIFFICULTY)^2."""
    weights = np.array([max(opponent.difficulty, MIN_DIFFICULTY) ** 2 for opponent in stats])
    return rng.multinomial(env_count, weights / weights.sum()).tolist()
