"""The Q-table, and the decoding of the changes that lua_templates/parts/saving.lua.j2 reports."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel, ConfigDict, Field

# The fields that a QEntry may have; an update rule may add its own.
# In a report, bit N of an entry's mask stands for the field with index N.
ENTRY_FIELDS = (
    "q",  # the action value Q(k)
    "updates",  # the number of updates in all generations
    "previous",  # Q(k-1), where it differs from Q(k)
    "visits",  # the number of updates in the current generation
    "target",  # update=azar: this generation's mean Bellman target T(k)
    "previous_target",  # update=azar: this generation's mean Bellman target T(k-1)
    "upcoming",  # update=literal: Q(k+1)
    "generations",  # update=azar: the number of generations in which the entry was visited
    "weight",  # parameter tuning: the sum of the weights of the targets whose mean is q
)
_INTEGER_FIELDS = ("updates", "visits", "generations")

QEntry = dict[str, int | float]  # what is stored for one state and action, by the names in ENTRY_FIELDS


class Row(BaseModel):
    """The part of a Q-table that belongs to one state.

    Attributes:
        action_count: The number of actions in this state.
        entries: An entry for each action that was tried. Actions are numbered from 1, as in Lua.
    """

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    action_count: int = Field(validation_alias="actions", serialization_alias="actions")
    entries: dict[int, QEntry] = Field(default_factory=dict, validation_alias="pairs", serialization_alias="pairs")

    @property
    def update_count(self) -> int:
        """The number of updates of all entries."""
        return sum(int(entry["updates"]) for entry in self.entries.values())

    def list_q_values(self, initial_q: float) -> list[float]:
        """Return the value of each action. One that was never tried has `initial_q`."""
        return [self.entries.get(action, {}).get("q", initial_q) for action in range(1, self.action_count + 1)]

    def list_greedy_actions(self, initial_q: float) -> list[int]:
        """Return all actions with the maximum value."""
        q_values = self.list_q_values(initial_q)
        max_q = max(q_values)
        return [action for action, q in enumerate(q_values, start=1) if q == max_q]


class StateAction(BaseModel):
    """A state, and the action that was selected in it."""

    state: int
    action: int


class QTable(BaseModel):
    """A sparse Q-table, or the changes that one game made to it.

    Attributes:
        generation: The number of completed generations, which is k in Speedy Q-learning.
        last: The decision in the last frame of a game. The next game learns from it in its first frame.
        rows: A row for each state that was seen.
    """

    generation: int = 0
    last: StateAction | None = None
    rows: dict[int, Row] = {}

    @property
    def update_count(self) -> int:
        """The number of updates of all entries."""
        return sum(row.update_count for row in self.rows.values())

    def apply_changes(self, changes: QTable) -> QTable:
        """Return a new table in which the entries of `changes` replace this table's."""
        rows = dict(self.rows)
        for state, changed_row in changes.rows.items():
            stored_entries = rows[state].entries if state in rows else {}
            rows[state] = Row(action_count=changed_row.action_count, entries=stored_entries | changed_row.entries)
        return QTable(generation=changes.generation, last=changes.last, rows=rows)


def decode_changes(report: Sequence[float], fields: Sequence[str] = ENTRY_FIELDS) -> QTable:
    """Return the changed entries in a learner's `report`, whose layout parts/saving.lua.j2 describes."""
    values = iter(report)
    generation = int(next(values))
    last_state = int(next(values))
    last_action_count = int(next(values))
    last_action = int(next(values))

    rows = {last_state: Row(action_count=last_action_count)} if last_action else {}
    for state in values:
        row = rows[int(state)] = Row(action_count=int(next(values)))
        while action := int(next(values)):
            row.entries[action] = _decode_entry(values, fields)
    last = StateAction(state=last_state, action=last_action) if last_action else None
    return QTable(generation=generation, last=last, rows=rows)


def _decode_entry(values: Iterator[float], fields: Sequence[str]) -> QEntry:
    field_mask = int(next(values))
    entry = {field: next(values) for bit, field in enumerate(fields) if field_mask >> bit & 1}
    return entry | {field: int(entry[field]) for field in _INTEGER_FIELDS if field in entry}
