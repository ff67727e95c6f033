"""Traversal and classification of luaparser's syntax nodes."""

from collections.abc import Iterator

from luaparser import astnodes
from luaparser.astnodes import Name, Node

NAMED_FUNCTIONS = (astnodes.Function, astnodes.LocalFunction)
FUNCTIONS = (*NAMED_FUNCTIONS, astnodes.Method, astnodes.AnonymousFunction)
CONDITIONALS = (astnodes.If, astnodes.ElseIf)
INEQUALITIES = (astnodes.LessThanOp, astnodes.GreaterThanOp, astnodes.LessOrEqThanOp, astnodes.GreaterOrEqThanOp)

# The attributes of all node types that hold children, in an order that is the source order for each type but Repeat.
_CHILD_ATTRIBUTES = (
    "source",
    "name",
    "targets",
    "target",
    "func",
    "key",
    "value",
    "idx",
    "args",
    "values",
    "start",
    "stop",
    "step",
    "iter",
    "left",
    "right",
    "operand",
    "fields",
    "label",
    "id",
    "attribute",
    "test",
    "body",
    "orelse",
)
_REPEAT_CHILD_ATTRIBUTES = ("body", "test")


def iter_children(node: Node) -> Iterator[Node]:
    """Yield the direct children of `node` in source order."""
    for attribute in _REPEAT_CHILD_ATTRIBUTES if isinstance(node, astnodes.Repeat) else _CHILD_ATTRIBUTES:
        value = vars(node).get(attribute)
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, Node):
                yield child


def walk_nodes(root: Node) -> Iterator[Node]:
    """Yield `root` and all its descendants in pre-order, which is source order for the leaves."""
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(list(iter_children(node)))


def get_constant_value(node: Node) -> float | None:
    """Return the value of a number literal, which may be negated, or None for any other node."""
    if isinstance(node, astnodes.UMinusOp):
        return -node.operand.n if isinstance(node.operand, astnodes.Number) else None
    return node.n if isinstance(node, astnodes.Number) else None


def get_field_name(node: Node) -> str | None:
    """Return "field" if `node` is `table.field`, else None."""
    if isinstance(node, astnodes.Index) and node.notation == astnodes.IndexNotation.DOT and isinstance(node.idx, Name):
        return node.idx.id
    return None
