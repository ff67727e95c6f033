"""The states and actions of lua_templates/parts/waiting_agent.lua.j2: paths through a base bot, and positions.

A state is the sum of a StateKind, of HAS_CHOICE if the agent selects the waiting position, and of one bit for each
call site that the base bot reached in the frame.
"""

from collections.abc import Sequence
from enum import IntEnum
from statistics import median

from bridge.core.errors import InputError
from bridge.core.players import Player
from bridge.core.versions import get_api_version
from bridge.lua.call_sites import CallSite, InstrumentedBot, MovetoCalls
from bridge.lua.entry_points import AGENT_ENTRY_POINTS
from bridge.training.tabular.shared_config import DEFAULT_WAITING_POSITIONS
from bridge.training.tabular.state_encoder import BaseBotEncoder
from bridge.training.tabular.table import QTable, Row, StateAction

HAS_CHOICE = 8
FIRST_SITE_BIT = 16
SITE_BIT_COUNT = 49  # the rest of a double's 53 bits; further sites share them


class StateKind(IntEnum):
    """The lowest three bits of a state. The names are those of the template's constants."""

    SERVE = 1
    OPPONENT_SERVES = 2
    RALLY = 3
    AFTER_WON = 4
    AFTER_LOST = 5


_AFTER_POINT_KINDS = (StateKind.AFTER_WON, StateKind.AFTER_LOST)
_KIND_LABELS = {
    StateKind.SERVE: "own serve",
    StateKind.OPPONENT_SERVES: "the opponent serves",
    StateKind.RALLY: "in a rally",
    StateKind.AFTER_WON: "after a won point",
    StateKind.AFTER_LOST: "after a lost point",
}


class CallPathEncoder(BaseBotEncoder):
    """Encodes the path that a base bot took in one frame as a state, and a waiting position as an action.

    Attributes:
        bot: The base bot, with its calls of `moveto` and `jump` instrumented.
        game_version: The version of the game that the base bot is for.
        positions: The waiting position of each action.
        state_count: The number of reachable states. None if the paths are too many to enumerate.
    """

    def __init__(
        self,
        base: Player,
        game_version: str,
        positions: Sequence[int] = DEFAULT_WAITING_POSITIONS,
        moveto_calls: MovetoCalls = "constant",
    ) -> None:
        self.bot = InstrumentedBot(base, moveto_calls)
        self.bot.entry_points.require_isolated(get_api_version(game_version))
        self.game_version = game_version
        self.positions = positions
        self.state_count = self._count_states()

    def require_choice_site(self) -> None:
        """Raise InputError unless the base bot has a `moveto` whose argument the agent selects."""
        if not any(site.is_choice for site in self.bot.sites):
            raise InputError(
                f"the base bot {self.bot.script.name} has no moveto with a hard-coded position, "
                "so there is nothing to learn"
            )

    def get_site_bit(self, site: CallSite) -> int:
        """Return the value that `site` adds to the state when it is reached."""
        return FIRST_SITE_BIT << (site.number - 1) % SITE_BIT_COUNT

    def format_site_name(self, site: CallSite) -> str:
        """Return a unique Lua identifier for `site`, such as moveto_212, or moveto_212_2 for a line's second."""
        name = f"{site.function_name}_{site.line + self.line_offset}"
        earlier_sites = self.bot.sites[: site.number - 1]
        duplicate_count = sum(
            (other.function_name, other.line) == (site.function_name, site.line) for other in earlier_sites
        )
        return f"{name}_{duplicate_count + 1}" if duplicate_count else name

    def format_state_expression(self, state: int) -> str:
        terms = [_get_kind(state).name]
        if state & HAS_CHOICE:
            terms.append("HAS_CHOICE")
        site_by_bit = {self.get_site_bit(site): site for site in self._list_reached_sites(state)}
        terms += [f"SITE_BITS.{self.format_site_name(site)}" for site in site_by_bit.values()]
        return " + ".join(terms)

    def describe_state(self, state: int) -> str:
        choice_site = self._find_choice_site(state)
        situation = choice_site.situation if choice_site else _KIND_LABELS[_get_kind(state)]
        calls = [
            f"{site.function_name} at line {site.line + self.line_offset}" for site in self._list_reached_sites(state)
        ]
        return ", ".join([situation, *calls])

    def describe_action(self, state: int, action: int) -> str:
        return f"wait at {self.positions[action - 1]}" if state & HAS_CHOICE else "as the base bot"

    def summarize_table(self, table: QTable, initial_q: float) -> list[str]:
        lines = []
        for state in sorted(table.rows, key=lambda state: -table.rows[state].update_count):
            choice_site = self._find_choice_site(state)
            if choice_site and table.rows[state].entries:
                positions = self._list_greedy_positions(table.rows[state], initial_q)
                target = positions[0] if len(positions) == 1 else f"any of {len(positions)} positions of equal value"
                original = "computed" if choice_site.position is None else f"{choice_site.position:g}"
                lines.append(f"  {self.describe_state(state)}: wait at {target}, was {original}")
        return ["What it learned:", *lines] if lines else ["It has learned nothing yet, and waits at random positions."]

    def find_rally_position(self, table: QTable, initial_q: float) -> float | None:
        """Return the median greedy position in the most updated rally state with a choice, if one was reached."""
        rows = [row for state, row in table.rows.items() if state % FIRST_SITE_BIT == StateKind.RALLY + HAS_CHOICE]
        if not rows:
            return None
        return median(self._list_greedy_positions(max(rows, key=lambda row: row.update_count), initial_q))

    def _count_states(self) -> int | None:
        if self.bot.entry_points.edits:  # the paths through functions in tables are not analysed
            return None
        state_count = len(_AFTER_POINT_KINDS)
        for entry_point in AGENT_ENTRY_POINTS:
            paths = self.bot.list_paths(entry_point)
            if paths is None:
                return None
            state_count += len({(path.sites, bool(path.ends_at_choice)) for path in paths})
        return state_count

    def _list_reached_sites(self, state: int) -> list[CallSite]:
        return [site for site in self.bot.sites if state & self.get_site_bit(site)]

    def _find_choice_site(self, state: int) -> CallSite | None:
        """Return the call whose position the agent replaces in `state`."""
        if not state & HAS_CHOICE:
            return None
        return next((site for site in reversed(self._list_reached_sites(state)) if site.is_choice), None)

    def _list_greedy_positions(self, row: Row, initial_q: float) -> list[int]:
        return [self.positions[action - 1] for action in row.list_greedy_actions(initial_q)]


def _get_kind(state: int) -> StateKind:
    return StateKind(state % HAS_CHOICE)


def migrate_after_point_states(table: QTable) -> QTable:
    """Return `table` with one action in the states after a point. In format 1 they could have a choice.

    The best entry of such a row is kept, with the row's number of updates.
    """
    rows = dict(table.rows)
    last = table.last
    for kind in _AFTER_POINT_KINDS:
        if stored_row := rows.pop(kind + HAS_CHOICE, None):
            ranked_entries = sorted(stored_row.entries.values(), key=lambda entry: entry["q"])
            entries = {1: ranked_entries[-1] | {"updates": stored_row.update_count}} if ranked_entries else {}
            rows.setdefault(kind.value, Row(action_count=1, entries=entries))
            if last and last.state == kind + HAS_CHOICE:
                last = StateAction(state=kind.value, action=1)
    return QTable(generation=table.generation, last=last, rows=rows)
