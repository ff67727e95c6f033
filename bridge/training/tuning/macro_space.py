"""The states and actions of lua_templates/parts/macro_agent.lua.j2: situations at a touch, and shots."""

import math
from itertools import accumulate
from typing import NamedTuple

from bridge.lua.templates import to_lua_literal
from bridge.training.tabular.definitions import MAX_NAME_LENGTH, LuaDefinitions
from bridge.training.tabular.table import QTable, Row
from bridge.training.tuning.parameter_space import FIRST_MACRO_STATE, ParameterEncoder

TERMINAL_STATE = FIRST_MACRO_STATE
SERVE_STATE = FIRST_MACRO_STATE + 1  # the states of state_of follow it
BASE_ACTION = 1
BASE_ACTION_NAME = "as the base bot"
MAX_MACRO_ACTIONS = 100
COST_SPREAD = 0.3  # the cost of one decision differs from the deviation cost by up to this fraction
# Without a deviation_cost, training leaves the states with this share of the decisions to the base bot. That bot also
# gets the balls for which no better shot is in reach.
TRAINING_BASE_STATE_SHARE = 0.8
_COST_RATIO, _COST_COUNT = 0.96, 127  # of the geometric series of candidate costs
_COST_RESOLUTION = 10_000  # steps for each unit of reward


class MacroAction(NamedTuple):
    """An entry of the Lua table SHOTS or SERVES.

    Attributes:
        name: Its name.
        x: A shot's target, or a serve's offset.
    """

    name: str
    x: float


class Tactic(NamedTuple):
    """The best action in one state, if it is in reach.

    Attributes:
        situation: The state's name.
        action: The action's name.
        q: The action's value.
        base_q: The value of leaving the ball to the base bot.
        decisions: The number of decisions in this state during training.
    """

    situation: str
    action: str
    q: float
    base_q: float
    decisions: int


class MacroEncoder(ParameterEncoder):
    """Encodes the parameters of a base bot, and from FIRST_MACRO_STATE on the states of the macro-actions.

    Attributes:
        definitions: The agent's Lua.
        shots: The macro-actions in a rally.
        serves: Those in SERVE_STATE.
        deviation_cost: The cost of overriding the base bot. None derives it from the table.

    Raises:
        InputError: SHOTS or SERVES is malformed.
    """

    def __init__(
        self, parameter_encoder: ParameterEncoder, definitions: LuaDefinitions, deviation_cost: float | None
    ) -> None:
        super().__init__(parameter_encoder.bot, parameter_encoder.game_version, parameter_encoder.select_action)
        self.definitions = definitions
        self.deviation_cost = deviation_cost
        self.shots = _read_macro_actions(definitions, "SHOTS", "target", ("jumps", "is_lob", "tolerance"))
        self.serves = _read_macro_actions(definitions, "SERVES", "offset", ())

    def encode_situation(self, situation: dict[str, float]) -> int:
        """Return the state for the argument `situation` of the Lua function state_of."""
        return SERVE_STATE + int(
            self.definitions.evaluate_expression(f"definitions.state_of({to_lua_literal(situation)})")
        )

    def describe_state(self, state: int) -> str:
        if state > SERVE_STATE:
            return self.definitions.get_state_name(state - SERVE_STATE)
        return {TERMINAL_STATE: "the rally is over", SERVE_STATE: "own serve"}.get(state) or super().describe_state(
            state
        )

    def describe_action(self, state: int, action: int) -> str:
        if state < FIRST_MACRO_STATE:
            return super().describe_action(state, action)
        macro_actions = self.serves if state == SERVE_STATE else self.shots
        return BASE_ACTION_NAME if action == BASE_ACTION else macro_actions[action - BASE_ACTION - 1].name

    def format_state_expression(self, state: int) -> str:
        if state > SERVE_STATE:
            return f"SERVE_STATE + {state - SERVE_STATE}"
        return {TERMINAL_STATE: "TERMINAL_STATE", SERVE_STATE: "SERVE_STATE"}.get(state, str(state))

    def select_deviation_cost(self, table: QTable, initial_q: float) -> float:
        """Return `deviation_cost` or, without one, the least cost that gives TRAINING_BASE_STATE_SHARE."""
        if self.deviation_cost is not None:
            return self.deviation_cost
        gains = sorted((_round_up(_compute_gain(row, initial_q)), row.update_count) for row in _list_rows(table))
        min_count = TRAINING_BASE_STATE_SHARE * sum(count for _, count in gains)
        counts = accumulate(count for _, count in gains)
        return next((gain for (gain, _), count in zip(gains, counts, strict=True) if count >= min_count), 0)

    def select_best_actions(self, table: QTable, initial_q: float) -> dict[int, int]:
        """Return by state the action that the finished bot takes if it is in reach."""
        cost = self.select_deviation_cost(table, initial_q)
        return {
            state: max(row.entries, key=lambda action: row.entries[action]["q"])
            if _compute_gain(row, initial_q) > cost
            else BASE_ACTION
            for state, row in sorted(table.rows.items())
            if state >= SERVE_STATE and row.entries
        }

    def list_tactics(self, table: QTable, initial_q: float) -> list[Tactic]:
        """Return the tactic of each state that was seen, the most frequent first."""
        tactics = []
        for state, action in self.select_best_actions(table, initial_q).items():
            row = table.rows[state]
            q_values = row.list_q_values(initial_q)
            names = self.describe_state(state), self.describe_action(state, action)
            tactics.append(Tactic(*names, q_values[action - 1], q_values[BASE_ACTION - 1], row.update_count))
        return sorted(tactics, key=lambda tactic: -tactic.decisions)

    def summarize_table(self, table: QTable, initial_q: float) -> list[str]:
        lines = [
            f"  {tactic.situation}: {tactic.action}; Q {tactic.q:.2f}"
            + (f", base {tactic.base_q:.2f}" if tactic.action != BASE_ACTION_NAME else "")
            for tactic in self.list_tactics(table, initial_q)
        ]
        if not lines:
            return super().summarize_table(table, initial_q)
        heading = (
            "Its tactics, the most frequent first. If a shot is out of reach, it takes the next best in the Q-table:"
        )
        _, *changes = super().summarize_table(table, initial_q)
        return [heading, *lines, *(["The numbers that it changed in its base bot:", *changes] if changes else [])]


def list_candidate_costs(table: QTable, initial_q: float) -> list[float]:
    """Return ascending deviation costs, from 0 to one with which no macro-action overrides the base bot."""
    max_cost = max((_compute_gain(row, initial_q) for row in _list_rows(table)), default=0) / (1 - COST_SPREAD)
    return sorted({0.0, *(_round_up(max_cost * _COST_RATIO**exponent) for exponent in range(_COST_COUNT))})


def _list_rows(table: QTable) -> list[Row]:
    return [row for state, row in table.rows.items() if state >= SERVE_STATE and row.entries]


def _round_up(gain: float) -> float:
    return (math.floor(gain * _COST_RESOLUTION) + 1) / _COST_RESOLUTION


def _compute_gain(row: Row, initial_q: float) -> float:
    """Return by how much the best tried action of `row` exceeds BASE_ACTION, or 0."""
    return max(0, max(entry["q"] for entry in row.entries.values()) - row.list_q_values(initial_q)[BASE_ACTION - 1])


def _read_macro_actions(
    definitions: LuaDefinitions, table_name: str, number_field: str, optional_fields: tuple[str, ...]
) -> list[MacroAction]:
    table = definitions.evaluate_expression(f"definitions.{table_name}")
    if not _is_lua_table(table) or len(table) > MAX_MACRO_ACTIONS:
        raise definitions.create_error(f"{table_name} must be a list of at most {MAX_MACRO_ACTIONS} macro-actions")
    macro_actions = []
    known_fields = ("name", number_field, *optional_fields)
    for index in range(1, len(table) + 1):
        entry = table[index]
        fields = dict(entry.items()) if _is_lua_table(entry) else {}
        name, number = fields.get(b"name"), fields.get(number_field.encode())
        if not (isinstance(name, bytes) and type(number) in (int, float)):
            raise definitions.create_error(f"{table_name}[{index}] needs a string `name` and a number `{number_field}`")
        if unknown_fields := set(fields) - {field.encode() for field in known_fields}:
            field = unknown_fields.pop()
            field_name = field.decode(errors="replace") if isinstance(field, bytes) else field
            raise definitions.create_error(
                f"{table_name}[{index}] has the field {field_name}; expected {', '.join(known_fields)}"
            )
        macro_actions.append(MacroAction(name.decode(errors="replace")[:MAX_NAME_LENGTH], entry[number_field.encode()]))
    return macro_actions


def _is_lua_table(value: object) -> bool:
    return type(value).__name__ == "_LuaTable"  # each of lupa's Lua versions has its own class
