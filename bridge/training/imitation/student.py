"""The interface between the imitation trainer and the model that it fits."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from bridge.core.progress import ProgressCallback
from bridge.policies.spaces import ACTIONS
from bridge.training.imitation.demonstrations import Demonstration

UNTRAINED_ACTION = ACTIONS.index("stay")  # of a classifier before its first fit
SKLEARN_SEED_RANGE = 2**32


class Student(ABC):
    """A policy that is fitted to a dataset of decisions. It can predict and be rendered before the first `fit`."""

    @abstractmethod
    def fit(self, dataset: Demonstration, report_progress: ProgressCallback) -> None:
        """Fit the model to `dataset`, which has the training decisions of all rounds so far.

        Args:
            dataset: One row for each decision.
            report_progress: Takes the finished fraction, from 0 to 1, and a status.
        """

    @abstractmethod
    def predict_actions(self, observations: np.ndarray) -> np.ndarray:
        """Return the greedy index into ACTIONS for each row of `observations`, shape [decision, feature]."""

    @abstractmethod
    def render_bot(self, header: Mapping[str, object]) -> bytes:
        """Return the model as a standalone Lua bot, with the values of `header` in its opening comment."""

    def get_checkpoint(self) -> dict[str, np.ndarray]:
        """Return the arrays that the next round starts from. Empty for a model that each round fits from scratch."""
        return {}

    def load_checkpoint(self, checkpoint: Mapping[str, np.ndarray]) -> None:
        """Restore the state that `get_checkpoint` returned, by writing into the arrays that it exposes."""
        for name, array in self.get_checkpoint().items():
            array[:] = checkpoint[name]
