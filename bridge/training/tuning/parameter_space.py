"""The states and actions of lua_templates/parts/tuning_rally.lua.j2: a base bot's parameters, and their values."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bridge.core.tables import Table
from bridge.lua.parameter_finder import TunableParameter
from bridge.lua.parameters import TunableBot
from bridge.lua.syntax import list_code_lines
from bridge.training.tabular.state_encoder import BaseBotEncoder
from bridge.training.tabular.table import QTable, Row
from bridge.training.tuning.selection import ActionSelector, Selection

FIRST_MACRO_STATE = 100_000  # the states from here on belong to macro-actions
MAX_CODE_LENGTH = 100  # of ParameterChange.code, in characters
_BASELINE_ACTION_LABELS = ("serving", "returning")


class ParameterChange(NamedTuple):
    """A parameter whose best value is not the original one. The fields are the columns of changes.csv.

    Attributes:
        line: The parameter's line in the base bot.
        kind: Its `TunableParameter.kind`, such as "position".
        before: The original value.
        after: The learned value.
        gain: The estimated gain, as a share of the points near an even game.
        margin: Half the width of that gain's 95% interval.
        situation: The condition under which the base bot reaches the parameter.
        code: The changed line.
    """

    line: int
    kind: str
    before: float
    after: float
    gain: float
    margin: float
    situation: str
    code: str


def tabulate_changes(changes: Sequence[ParameterChange]) -> Table:
    """Return a table with a row for each of the `changes`."""
    rows = [
        [
            change.line,
            change.kind,
            f"{change.before:g}",
            f"{change.after:g}",
            f"{change.gain:+.0%} ± {change.margin:.0%}",
            change.code,
        ]
        for change in changes
    ]
    return Table(["line", "choice", "was", "is", "estimated gain", "now reads"], rows)


def is_parameter_state(state: int) -> bool:
    """Return whether `state` is the number of a parameter. State -N holds the baseline against opponent N, from 0."""
    return 0 < state < FIRST_MACRO_STATE


class ParameterEncoder(BaseBotEncoder):
    """Encodes a parameter of a base bot as a state, and one of its values as an action.

    Attributes:
        bot: The base bot and its parameters.
        game_version: The version of the game that the base bot is for.
        select_action: Selects a parameter's value for the finished bot.
    """

    def __init__(self, bot: TunableBot, game_version: str, select_action: ActionSelector) -> None:
        self.bot = bot
        self.game_version = game_version
        self.select_action = select_action

    def get_parameter(self, state: int) -> TunableParameter:
        """Return the parameter whose number is `state`."""
        return self.bot.parameters[state - 1]

    def describe_state(self, state: int) -> str:
        if not is_parameter_state(state):
            return f"the baseline against opponent {1 - state}"
        parameter = self.get_parameter(state)
        return f"{parameter.situation}, {parameter.kind} at line {parameter.span.line + self.line_offset}"

    def describe_action(self, state: int, action: int) -> str:
        if not is_parameter_state(state):
            return _BASELINE_ACTION_LABELS[action - 1]
        return f"{self.get_parameter(state).values[action - 1]:g}"

    def list_marked_actions(self, row: Row, initial_q: float) -> list[int]:
        """Mark none: neighboring values share their evidence, so the highest mean need not be the best."""
        return []

    def summarize_table(self, table: QTable, initial_q: float) -> list[str]:
        lines = []
        for change in self.list_changes(table):
            location = f"{change.situation}, line {change.line + self.line_offset}"
            kind = "wait at" if change.kind == "position" else change.kind
            lines.append(f"  {location}: {kind} {change.after:g}, was {change.before:g}")
        return ["What it learned:", *lines] if lines else ["It has learned nothing yet, and plays as its base bot."]

    def select_changed_actions(self, table: QTable) -> dict[int, int]:
        """Return, by state, each best action that is not the original value. The greatest gain comes first."""
        return {state: selection.action for state, selection in self._select_changes(table).items()}

    def render_base_bot(self, actions: Mapping[int, int], is_embedded: bool = False) -> bytes:
        """Return `TunableBot.render_with_values` for the values of `actions`, by state, and the others' originals."""
        values = [
            parameter.values[actions.get(state, parameter.original_index) - 1]
            for state, parameter in enumerate(self.bot.parameters, start=1)
        ]
        return self.bot.render_with_values(values, is_embedded)

    def list_changes(self, table: QTable) -> list[ParameterChange]:
        """Return the changes that `table` makes to the base bot. The greatest gain comes first."""
        selections = self._select_changes(table)
        source = self.render_base_bot({state: selection.action for state, selection in selections.items()})
        source_lines = list_code_lines(source)
        changes = []
        for state, selection in selections.items():
            parameter = self.get_parameter(state)
            code = source_lines[parameter.span.line - 1]
            changes.append(
                ParameterChange(
                    line=parameter.span.line,
                    kind=parameter.kind,
                    before=parameter.original,
                    after=parameter.values[selection.action - 1],
                    gain=selection.gain,
                    margin=selection.margin,
                    situation=parameter.situation,
                    code=code[:MAX_CODE_LENGTH],
                )
            )
        return changes

    def _select_changes(self, table: QTable) -> dict[int, Selection]:
        selections = {}
        for state, row in sorted(table.rows.items()):
            if is_parameter_state(state) and row.entries and state not in self.bot.frozen_numbers:
                parameter = self.get_parameter(state)
                selection = self.select_action(parameter, row)
                if selection.action != parameter.original_index:
                    selections[state] = selection
        return {state: selections[state] for state in sorted(selections, key=lambda state: -selections[state].gain)}
