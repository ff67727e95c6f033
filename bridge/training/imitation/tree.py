"""The student that is a decision tree, exported as nested `if` statements."""

from collections.abc import Mapping

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from bridge.core.progress import ProgressCallback
from bridge.policies.lua_export import render_policy_bot
from bridge.policies.spaces import ACTIONS, FEATURES
from bridge.training.imitation.config import TreeConfig
from bridge.training.imitation.demonstrations import Demonstration
from bridge.training.imitation.student import SKLEARN_SEED_RANGE, UNTRAINED_ACTION, Student

MAX_DEPTH = 30
ROOT_NODE = 0


class TreeStudent(Student):
    """A scikit-learn decision tree. Each round grows it from scratch."""

    def __init__(self, config: TreeConfig) -> None:
        self._config = config
        self._classifier = DecisionTreeClassifier(
            max_leaf_nodes=config.leaves, max_depth=MAX_DEPTH, random_state=config.seed % SKLEARN_SEED_RANGE
        )
        self._classifier.fit(np.zeros((1, len(FEATURES))), [UNTRAINED_ACTION])

    def fit(self, dataset: Demonstration, report_progress: ProgressCallback) -> None:
        report_progress(0, f"{len(dataset.observations):,} decisions")
        self._classifier.fit(dataset.observations, dataset.advice)

    def predict_actions(self, observations: np.ndarray) -> np.ndarray:
        return self._classifier.predict(observations)

    def render_bot(self, header: Mapping[str, object]) -> bytes:
        return render_policy_bot(
            "tree",
            self._config.create_export_config(),
            header,
            title=f"A decision tree of {self._classifier.get_n_leaves()} leaves.",
            branches="\n".join(self._render_subtree(ROOT_NODE)),
        )

    def _render_subtree(self, node: int) -> list[str]:
        """Return the Lua lines that decide at `node`. Thresholds are in the game's units, not normalised."""
        tree = self._classifier.tree_
        is_leaf = tree.children_left[node] < 0
        if is_leaf:
            action_name = ACTIONS[self._classifier.classes_[tree.value[node].argmax()]]
            return ["return " + action_name.upper().replace(" ", "_")]

        lines_below = self._render_subtree(tree.children_left[node])
        lines_above = self._render_subtree(tree.children_right[node])
        if lines_below == lines_above:
            return lines_below
        feature = FEATURES[tree.feature[node]]
        threshold = tree.threshold[node] * feature.scale + feature.center
        condition = f"if {feature.name} <= {threshold:.7g} then"
        # Each branch returns, so the second one needs no `else`.
        if len(lines_below) == 1:
            return [f"{condition} {lines_below[0]} end", *lines_above]
        return [condition, *(f"  {line}" for line in lines_below), "end", *lines_above]
