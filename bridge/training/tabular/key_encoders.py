"""The states and actions of the agents that press keys."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bridge.policies.spaces import ACTIONS
from bridge.training.tabular.state_encoder import StateEncoder
from bridge.training.tabular.table import Row

TERMINAL_STATE = 0
_TERMINAL_LABEL = "the point is over"
_SERVE_LOOPS = ("serve, not ready", "serve", "opponent serves")
# By the argument `loop` of state_of, from 1.
LOOP_LABELS = (*_SERVE_LOOPS, *(f"{loop}, after a point" for loop in _SERVE_LOOPS), "rally")


@dataclass(frozen=True)
class CustomEncoder(StateEncoder):
    """The states and actions of a user's agent file.

    Attributes:
        action_names: The strings in its ACTIONS.
        get_state_name: Calls its name_state, if it has one.
    """

    action_names: Sequence[str]
    get_state_name: Callable[[int], str] = "state {}".format

    def describe_state(self, state: int) -> str:
        return _TERMINAL_LABEL if state == TERMINAL_STATE else self.get_state_name(state)

    def describe_action(self, state: int, action: int) -> str:
        return self.action_names[action - 1]


class PlotFeatures(NamedTuple):
    """The features by which a report maps the greedy action: one panel for each bin of `panel`, over `x` and `y`."""

    panel: str
    x: str
    y: str


@dataclass(frozen=True)
class MixedRadixEncoder(StateEncoder):
    """States are mixed-radix numbers from 1, with one digit for each binned feature.

    Attributes:
        bin_counts: The number of bins of each feature, the most significant first.
        plot_features: The features that a report shows.
        opponent_moves: For minimax-Q, the labels of the opponent's moves. A row then has an entry for each joint
            action, with the opponent's move as the less significant digit.
    """

    bin_counts: Mapping[str, int]
    plot_features: PlotFeatures
    opponent_moves: Sequence[str] = ()

    def decode_state(self, state: int) -> dict[str, int]:
        """Return the bin of each feature, numbered from 1."""
        bins = {}
        remainder = state - 1
        for feature, bin_count in reversed(list(self.bin_counts.items())):
            remainder, digit = divmod(remainder, bin_count)
            bins[feature] = digit + 1
        return dict(reversed(bins.items()))

    def describe_state(self, state: int) -> str:
        if state == TERMINAL_STATE:
            return _TERMINAL_LABEL
        bins = self.decode_state(state)
        prefix = f"{LOOP_LABELS[bins.pop('loop') - 1]}: " if "loop" in bins else ""
        return prefix + ", ".join(f"{feature} {number}" for feature, number in bins.items())

    def describe_action(self, state: int, action: int) -> str:
        if not self.opponent_moves:
            return ACTIONS[action - 1]
        action_index, move_index = divmod(action - 1, len(self.opponent_moves))
        return f"{ACTIONS[action_index]} while the opponent {self.opponent_moves[move_index]}"

    def list_marked_actions(self, row: Row, initial_q: float) -> list[int]:
        """Mark none for minimax-Q, since a mixed strategy has no single best action."""
        return [] if self.opponent_moves else super().list_marked_actions(row, initial_q)


_LANDING_BIN_COUNTS = {"phase": 4, "across": 17, "time": 6}
_LANDING_PLOT_FEATURES = PlotFeatures(panel="phase", x="across", y="time")

# By template. Each must agree with that template's state_of.
KEY_ENCODERS = {
    "pure": MixedRadixEncoder(
        {"loop": len(LOOP_LABELS), "posx": 4, "posy": 5, "ballx": 10, "bally": 7, "direction": 8},
        PlotFeatures(panel="posx", x="ballx", y="bally"),
    ),
    "flappy": MixedRadixEncoder(
        {"serving": 2, "across": 41, "above": 16}, PlotFeatures(panel="serving", x="across", y="above")
    ),
    "landing": MixedRadixEncoder(_LANDING_BIN_COUNTS, _LANDING_PLOT_FEATURES),
    "minimax": MixedRadixEncoder(
        {"opponent": 2, **_LANDING_BIN_COUNTS}, _LANDING_PLOT_FEATURES, ("comes closer", "stays", "backs off")
    ),
}
