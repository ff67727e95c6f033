"""The interface that gives the numbers of states and actions a meaning, for generated Lua and for reports."""

import json
from abc import ABC, abstractmethod
from copy import copy
from typing import Self

from bridge.lua.templates import to_lua_comment
from bridge.training.tabular.table import QTable, Row


class StateEncoder(ABC):
    """Describes how an agent's Lua numbers its states and actions. Actions are numbered from 1."""

    @abstractmethod
    def describe_state(self, state: int) -> str:
        """Return the label of `state`."""

    @abstractmethod
    def describe_action(self, state: int, action: int) -> str:
        """Return the label of `action` in `state`."""

    def format_state_expression(self, state: int) -> str:
        """Return a Lua expression whose value is `state`."""
        return str(state)

    def format_label_literal(self, state: int) -> str:
        """Return the label of `state` as a Lua string literal."""
        # For printable ASCII, JSON and Lua have the same escapes. This is faster than to_lua_literal.
        return json.dumps(to_lua_comment(self.describe_state(state)))

    def list_marked_actions(self, row: Row, initial_q: float) -> list[int]:
        """Return the actions of `row` that the generated Q-table marks as best."""
        return row.list_greedy_actions(initial_q) if row.action_count > 1 else []

    def summarize_table(self, table: QTable, initial_q: float) -> list[str]:
        """Return the lines with which a generated script's header says what was learned."""
        return [
            f"It learned keys for {len(table.rows):,} states, from {table.update_count:,} steps. See the Q-table below."
        ]


class BaseBotEncoder(StateEncoder):
    """An encoder whose labels cite lines of a base bot.

    Attributes:
        line_offset: The number of lines before the base bot in the file that the labels refer to.
    """

    line_offset = 0

    def shift_lines(self, line_offset: int) -> Self:
        """Return a copy with this `line_offset`."""
        shifted = copy(self)
        shifted.line_offset = line_offset
        return shifted
