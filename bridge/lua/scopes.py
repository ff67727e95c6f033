"""Resolves each name in a Lua syntax tree to its declaration, by Lua's lexical scoping."""

from collections.abc import Iterable

from luaparser import astnodes
from luaparser.astnodes import Name, Node

from bridge.lua.nodes import FUNCTIONS, get_field_name, iter_children

type _Scope = dict[str, Name]  # the declarations of the visible locals, by name


def resolve_names(root: Node) -> dict[int, Name | None]:
    """Map the `id` of each `Name` node of a variable to its local declaration, or to None if it is a global.

    The names of table fields, methods and labels are not variables, and have no entry.
    """
    resolver = _NameResolver()
    resolver.visit_node(root, {})
    return resolver.declarations


class _NameResolver:
    def __init__(self) -> None:
        self.declarations: dict[int, Name | None] = {}

    def visit_node(self, node: Node, scope: _Scope) -> None:
        """Resolve the names under `node`. A local declaration is added to `scope` in place."""
        if isinstance(node, Name):
            self.declarations[id(node)] = scope.get(node.id)
        elif isinstance(node, astnodes.Block):
            self._visit_nodes(node.body, dict(scope))
        elif isinstance(node, astnodes.Repeat):  # the condition sees the locals of the body
            self._visit_nodes([*node.body.body, node.test], dict(scope))
        elif isinstance(node, astnodes.LocalAssign):
            self._visit_nodes(node.values, scope)
            self._declare_locals(node.targets, scope)
        elif isinstance(node, FUNCTIONS):
            if isinstance(node, astnodes.LocalFunction):
                self._declare_locals([node.name], scope)
            elif isinstance(node, astnodes.Function):
                self.visit_node(node.name, scope)
            elif isinstance(node, astnodes.Method):
                self.visit_node(node.source, scope)
                scope = scope | {"self": Name("self")}
            self._visit_body(node.body, node.args, scope)
        elif isinstance(node, astnodes.Fornum):
            self._visit_nodes([node.start, node.stop, node.step], scope)
            self._visit_body(node.body, [node.target], scope)
        elif isinstance(node, astnodes.Forin):
            self._visit_nodes(node.iter, scope)
            self._visit_body(node.body, node.targets, scope)
        elif (isinstance(node, astnodes.Index) and get_field_name(node)) or (
            isinstance(node, astnodes.Field) and not node.between_brackets
        ):
            self._visit_nodes([node.value], scope)
        elif isinstance(node, astnodes.Invoke):
            self._visit_nodes([node.source, *node.args], scope)
        elif not isinstance(node, astnodes.Goto | astnodes.Label):
            self._visit_nodes(iter_children(node), scope)

    def _visit_nodes(self, nodes: Iterable[Node | None], scope: _Scope) -> None:
        for node in nodes:
            if isinstance(node, Node):
                self.visit_node(node, scope)

    def _visit_body(self, body: Node, local_names: Iterable[Node], outer_scope: _Scope) -> None:
        scope = dict(outer_scope)
        self._declare_locals(local_names, scope)
        self.visit_node(body, scope)

    def _declare_locals(self, names: Iterable[Node], scope: _Scope) -> None:
        for name in names:
            if isinstance(name, Name):  # not `...`
                scope[name.id] = name
                self.declarations[id(name)] = name
