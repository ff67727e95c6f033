"""Instruments a bot's `moveto` and `jump` calls, and enumerates the execution paths through them."""

from dataclasses import dataclass, replace
from typing import Literal

from luaparser import astnodes
from luaparser.astnodes import Name, Node

from bridge.core.players import Player
from bridge.lua.entry_points import EntryPoints
from bridge.lua.nodes import CONDITIONALS, FUNCTIONS, get_constant_value, iter_children
from bridge.lua.situations import OWN_SERVE, describe_situation
from bridge.lua.syntax import SyntaxTree, VariableId

MAX_PATH_COUNT = 2_000
_SITE_FUNCTIONS = ("moveto", "jump")
_WALK_FUNCTIONS = ("left", "right")

MovetoCalls = Literal["constant", "serve", "all"]  # those with a number literal; those and OnServe's; every one


@dataclass(frozen=True)
class CallSite:
    """One call of `moveto` or `jump` in a bot's source.

    Attributes:
        number: Its index in source order, from 1.
        function_name: "moveto" or "jump".
        line: Its line in the source.
        position: The argument of `moveto` if that is a number literal.
        is_choice: Whether an agent selects its argument.
        situation: When it runs, in words.
    """

    number: int
    function_name: str
    line: int
    position: float | None
    is_choice: bool
    situation: str


@dataclass(frozen=True)
class ExecutionPath:
    """One way in which a call of an entry point may run.

    Attributes:
        sites: The numbers of the call sites that it reaches.
        ends_at_choice: Whether its last `moveto`, `left` or `right` is a choice. None if it has none.
        has_returned: Whether it has left the function that is being analysed. False in a complete path.
    """

    sites: frozenset[int] = frozenset()
    ends_at_choice: bool | None = None
    has_returned: bool = False


type _Paths = set[ExecutionPath]
type _CallStack = frozenset[VariableId]


class _PathLimitError(Exception):
    """There are more than MAX_PATH_COUNT execution paths."""


class InstrumentedBot:
    """A bot whose key presses go through a table that an agent defines.

    Attributes:
        script: The original bot.
        table_name: The name of that table, which the bot does not use.
        shared_names: The names that the agent must declare before `instrumented_source`.
        entry_points: The names of the entry points in `instrumented_source`.
        sites: The call sites, in source order.
        instrumented_source: The source with `TABLE[number].moveto`, `TABLE[number].jump`, `TABLE.left` and
            `TABLE.right`.
    """

    def __init__(self, script: Player, moveto_calls: MovetoCalls = "constant") -> None:
        self.script = script
        self._syntax = SyntaxTree(script)
        self.table_name = self._syntax.create_unused_name("call_sites")
        self.shared_names = [self.table_name]
        self._sites_by_node_id: dict[int, CallSite] = {}
        self.entry_points = EntryPoints(script, self._syntax)
        edits = list(self.entry_points.edits)
        for node in self._syntax.nodes:
            if not isinstance(node, astnodes.Call):
                continue
            function_name = self._syntax.get_called_global(node)
            if function_name in _WALK_FUNCTIONS:
                edits.append((self._syntax.get_span(node.func), f"{self.table_name}.{function_name}"))
            elif function_name in _SITE_FUNCTIONS:
                site = self._add_site(node, function_name, moveto_calls)
                edits.append((self._syntax.get_span(node.func), f"{self.table_name}[{site.number}].{function_name}"))
        self.sites = list(self._sites_by_node_id.values())
        self.instrumented_source = self._syntax.apply_edits(edits)

    def _add_site(self, call: astnodes.Call, function_name: str, moveto_calls: MovetoCalls) -> CallSite:
        has_position = function_name == "moveto" and len(call.args) == 1
        position = get_constant_value(call.args[0]) if has_position else None
        situation = describe_situation(self._syntax, call)
        is_selected = moveto_calls == "all" or (moveto_calls == "serve" and situation == OWN_SERVE)
        site = CallSite(
            number=len(self._sites_by_node_id) + 1,
            function_name=function_name,
            line=self._syntax.get_span(call.func).line,
            position=position,
            is_choice=position is not None or (has_position and is_selected),
            situation=situation,
        )
        self._sites_by_node_id[id(call)] = site
        return site

    def list_paths(self, entry_point: str) -> set[ExecutionPath] | None:
        """Return all paths through `entry_point`, or None if there are more than MAX_PATH_COUNT.

        Each branch counts as possible, a loop runs at most once, and recursive calls are skipped.
        """
        try:
            return self._follow_call(entry_point, {ExecutionPath()}, frozenset())
        except _PathLimitError:
            return None

    def _follow_call(self, function_id: VariableId, paths: _Paths, call_stack: _CallStack) -> _Paths:
        if function_id not in self._syntax.functions or function_id in call_stack:
            return paths
        paths = self._follow_node(self._syntax.functions[function_id].body, paths, call_stack | {function_id})
        return {replace(path, has_returned=False) for path in paths}

    def _extend_paths(self, node: Node | None, paths: _Paths, call_stack: _CallStack) -> _Paths:
        """Run the `paths` that have not returned through `node`, and keep the others unchanged."""
        active_paths = {path for path in paths if not path.has_returned}
        if node is None or not active_paths:
            return paths
        return (paths - active_paths) | self._follow_node(node, active_paths, call_stack)

    def _follow_node(self, node: Node, paths: _Paths, call_stack: _CallStack) -> _Paths:
        """Return the paths after `node`, given the `paths` that reach it."""
        if len(paths) > MAX_PATH_COUNT:
            raise _PathLimitError
        if isinstance(node, FUNCTIONS):
            return paths
        if isinstance(node, CONDITIONALS):
            after_test = self._extend_paths(node.test, paths, call_stack)
            after_body = self._extend_paths(node.body, after_test, call_stack)
            return after_body | self._extend_paths(node.orelse, after_test, call_stack)  # type: ignore[arg-type]
        if isinstance(node, astnodes.LoOp):  # `and` and `or` may skip their right operand
            after_left = self._extend_paths(node.left, paths, call_stack)
            return after_left | self._extend_paths(node.right, after_left, call_stack)

        after_children = paths
        for child in iter_children(node):
            after_children = self._extend_paths(child, after_children, call_stack)
        if isinstance(node, astnodes.While | astnodes.Fornum | astnodes.Forin):
            return after_children | paths
        if isinstance(node, astnodes.Return):
            return {replace(path, has_returned=True) for path in after_children}
        if site := self._sites_by_node_id.get(id(node)):
            return {_append_site(path, site) for path in after_children}
        if self._syntax.get_called_global(node) in _WALK_FUNCTIONS:
            return {ExecutionPath(path.sites, ends_at_choice=False) for path in after_children}
        if isinstance(node, astnodes.Call) and isinstance(node.func, Name):
            return self._follow_call(self._syntax.get_variable_id(node.func), after_children, call_stack)
        return after_children


def _append_site(path: ExecutionPath, site: CallSite) -> ExecutionPath:
    ends_at_choice = site.is_choice if site.function_name == "moveto" else path.ends_at_choice
    return ExecutionPath(path.sites | {site.number}, ends_at_choice)
