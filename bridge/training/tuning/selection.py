"""Selects the value that a parameter gets in the finished bot."""

from collections.abc import Callable
from functools import cached_property
from statistics import NormalDist
from typing import Any, NamedTuple

from bridge.core.versions import V1_0
from bridge.evaluation.stats import Z95
from bridge.lua.parameter_finder import TunableParameter
from bridge.lua.sandbox import Sandbox
from bridge.lua.templates import render_template
from bridge.training.tabular.table import Row

_LOGISTIC_SLOPE = 0.25  # at a probability of one half; converts log-odds to a share of the points
_DECIMAL_PLACES = 4


class Selection(NamedTuple):
    """The best action of one parameter.

    Attributes:
        action: The number of the value in `TunableParameter.values`, from 1.
        gain: Its estimated gain over the original value, as a share of the points near an even game.
        margin: Half the width of that gain's 95% interval.
    """

    action: int
    gain: float = 0
    margin: float = 0


ActionSelector = Callable[[TunableParameter, Row], Selection]


def select_greedy_action(parameter: TunableParameter, row: Row, initial_q: float) -> Selection:
    """Select an action with the maximum value, without an estimate of its gain. The update count breaks a tie."""
    actions = row.list_greedy_actions(initial_q)
    return Selection(actions[row.update_count % len(actions)])


class PosteriorSelector:
    """An ActionSelector that maximizes the posterior's lower confidence bound.

    It runs the learner's own Lua, so that the posterior is implemented once.

    Args:
        confidence: The one-sided level of that bound. A value whose gain is less probable is not selected.
    """

    def __init__(self, confidence: float) -> None:
        self._lcb_coefficient = NormalDist().inv_cdf(confidence)

    def __call__(self, parameter: TunableParameter, row: Row) -> Selection:
        create_table = self._sandbox.state.runtime.table_from
        lua_parameter = {b"values": parameter.values, b"origin": parameter.original_index, b"step": parameter.step}
        lua_row = {action: {b"q": entry["q"], b"weight": entry["weight"]} for action, entry in row.entries.items()}
        action, posterior_mean, variance = self._lua_function(
            create_table(lua_parameter, recursive=True), create_table(lua_row, recursive=True)
        )
        gain = round(posterior_mean * _LOGISTIC_SLOPE, _DECIMAL_PLACES)
        margin = round(Z95 * variance**0.5 * _LOGISTIC_SLOPE, _DECIMAL_PLACES)
        return Selection(int(action), gain, margin)

    @cached_property
    def _sandbox(self) -> Sandbox:
        return Sandbox(V1_0)

    @cached_property
    def _lua_function(self) -> Any:
        return self._sandbox.run_trusted(render_template("harness/best_value", lcb_coefficient=self._lcb_coefficient))
