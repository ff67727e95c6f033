"""A bot with tunable parameters: its source rewritten to query their values, or with other values written in."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import replace

from bridge.core.players import Player
from bridge.core.versions import V1_0
from bridge.lua.entry_points import EntryPoints
from bridge.lua.parameter_finder import TunableParameter, find_parameters
from bridge.lua.syntax import SyntaxTree
from bridge.lua.tuning_directives import apply_directives


class TunableBot:
    """A Lua bot and its tunable parameters.

    Args:
        script: The bot.
        waiting_positions: If not empty, only literal `moveto` positions are parameters, with these as their values.

    Attributes:
        script: The original bot.
        parameters: The parameters, in source order.
        frozen_numbers: The numbers (from 1) of the parameters that are not instrumented, and so are never tuned.
        entry_points: The names of the entry points in `instrumented_source`.
        shared_names: The three names that an agent must declare before `instrumented_source`: a function from a
            parameter's number to its value; a table of the values that are already selected, by number; and a function
            that is called in each loop iteration, and with `true` in each call of a recursive function.
        has_loops: Whether `instrumented_source` calls that last function anywhere.
    """

    def __init__(self, script: Player, waiting_positions: Sequence[float] = ()) -> None:
        self.script = script
        self._syntax = SyntaxTree(script)
        self.entry_points = EntryPoints(script, self._syntax)
        self.shared_names = [
            self._syntax.create_unused_name(stem) for stem in ("get_parameter_value", "held_values", "count_iteration")
        ]
        self._recursive_function_starts = self._syntax.find_recursive_function_starts()
        self.has_loops = bool(self._syntax.loop_starts or self._recursive_function_starts)
        self.parameters: list[TunableParameter] = find_parameters(self._syntax)
        if waiting_positions:
            self.parameters = [
                replace(parameter, alternatives=tuple(waiting_positions))
                for parameter in self.parameters
                if parameter.kind == "position"
            ]
        self.parameters = apply_directives(self.parameters, self._syntax, script.origin or script.name)
        self.frozen_numbers = frozenset(
            number for number, parameter in enumerate(self.parameters, 1) if parameter.is_pinned
        )

    def freeze_parameters(self, numbers: Collection[int]) -> TunableBot:
        """Return a copy with more `frozen_numbers`. All parameters keep their numbers, which stored tables use."""
        bot = copy(self)
        bot.frozen_numbers = self.frozen_numbers | set(numbers)
        return bot

    @property
    def instrumented_source(self) -> bytes:
        """The source, with each parameter, loop and recursive function instrumented as `shared_names` describes."""
        select_function, selected_table, iteration_function = self.shared_names
        edits = [(span, f" {iteration_function}();") for span in self._syntax.loop_starts]
        edits += [(span, f" {iteration_function}(true);") for span in self._recursive_function_starts]
        edits += self.entry_points.edits
        for number, parameter in enumerate(self.parameters, start=1):
            if number in self.frozen_numbers:
                continue
            operator = " + " if parameter.is_inserted else ""
            expression = f"{operator}({selected_table}[{number}] or {select_function}({number}))"
            edits += [(span, expression) for span in parameter.use_spans or [parameter.span]]
        return self._syntax.apply_edits(edits)

    @property
    def assigned_globals(self) -> list[str]:
        """The sorted names of the globals that the bot assigns, except for its entry points."""
        names = {
            variable_id
            for variable_id, uses in self._syntax.variable_uses.items()
            if isinstance(variable_id, str) and any(map(self._syntax.is_assigned, uses))
        }
        return sorted(names - set(V1_0.entry_points))

    def render_with_values(self, values: Sequence[float], is_embedded: bool = False) -> bytes:
        """Return the original source with one of `values` for each parameter. Only changed values are written.

        Args:
            values: A value for each of `parameters`.
            is_embedded: Whether to give the entry points the names under which an agent calls them.
        """
        edits = list(self.entry_points.edits) if is_embedded else []
        for parameter, value in zip(self.parameters, values, strict=True):
            if value == parameter.original:
                continue
            if parameter.is_inserted:
                text = f" {'+' if value > 0 else '-'} {abs(value):.10g}"
            else:
                text = f"{value:.10g}" if value >= 0 else f"({value:.10g})"
            edits.append((parameter.span, text))
        return self._syntax.apply_edits(edits)
