"""The student that takes the teacher's action at the nearest of a few hundred prototype observations."""

from collections.abc import Mapping

import numpy as np

from bridge.core.progress import ProgressCallback
from bridge.policies.lua_export import render_policy_bot
from bridge.policies.spaces import FEATURES
from bridge.training.imitation.config import NearestPrototypeConfig
from bridge.training.imitation.demonstrations import Demonstration
from bridge.training.imitation.student import SKLEARN_SEED_RANGE, UNTRAINED_ACTION, Student

IMPORTANCE_TREE_LEAVES = 200
MIN_FEATURE_STD = 1e-3
# Rounding keeps the Lua short. Predictions use the rounded values, so they equal the bot's.
SCALE_DECIMALS = 4
PROTOTYPE_DECIMALS = 5


class NearestPrototypeStudent(Student):
    """A 1-nearest-neighbour classifier over k-means centers. Each round clusters each action's rows from scratch.

    scikit-learn is slow to import, and the untrained bot does not need it, so the methods import it.
    """

    def __init__(self, config: NearestPrototypeConfig) -> None:
        self._config = config
        self._random_state = config.seed % SKLEARN_SEED_RANGE
        self._feature_scales = np.ones(len(FEATURES))
        self._prototypes = np.zeros((1, len(FEATURES)))  # [prototype, feature], scaled
        self._prototype_actions = np.array([UNTRAINED_ACTION])

    def fit(self, dataset: Demonstration, report_progress: ProgressCallback) -> None:
        from sklearn.cluster import MiniBatchKMeans

        report_progress(0, f"{len(dataset.observations):,} decisions")
        self._feature_scales = self._compute_feature_scales(dataset)
        actions, row_counts = np.unique(dataset.advice, return_counts=True)
        proportional_counts = np.round(self._config.prototypes * row_counts / row_counts.sum()).astype(int)
        cluster_counts = np.clip(proportional_counts, 1, row_counts)
        centers = []
        for action, cluster_count in zip(actions, cluster_counts, strict=True):
            scaled_observations = dataset.observations[dataset.advice == action] * self._feature_scales
            k_means = MiniBatchKMeans(cluster_count, n_init=1, random_state=self._random_state)
            centers.append(k_means.fit(scaled_observations).cluster_centers_)
        self._prototypes = np.round(np.concatenate(centers), PROTOTYPE_DECIMALS)
        self._prototype_actions = actions.repeat(cluster_counts)

    def _compute_feature_scales(self, dataset: Demonstration) -> np.ndarray:
        """Return a factor for each feature, which standardises it and weights it by a decision tree's importance.

        With equal weights, the features that the teacher ignores would dominate the distance.
        """
        from sklearn.tree import DecisionTreeClassifier

        tree = DecisionTreeClassifier(max_leaf_nodes=IMPORTANCE_TREE_LEAVES, random_state=self._random_state)
        importances = tree.fit(dataset.observations, dataset.advice).feature_importances_
        standard_deviations = np.maximum(dataset.observations.std(0), MIN_FEATURE_STD)
        return np.round(np.sqrt(importances) / standard_deviations, SCALE_DECIMALS)

    def predict_actions(self, observations: np.ndarray) -> np.ndarray:
        from sklearn.metrics import pairwise_distances_argmin

        nearest_indices = pairwise_distances_argmin(observations * self._feature_scales, self._prototypes)
        return self._prototype_actions[nearest_indices]

    def render_bot(self, header: Mapping[str, object]) -> bytes:
        return render_policy_bot(
            "nearest",
            self._config.create_export_config(),
            header,
            title=f"The nearest of {len(self._prototypes)} prototypes.",
            scales=self._feature_scales.tolist(),
            prototypes=list(zip(self._prototypes.tolist(), self._prototype_actions.tolist(), strict=True)),
        )
