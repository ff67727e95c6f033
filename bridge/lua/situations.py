"""Describes in words when a piece of a bot's code runs, for reports."""

import re
from itertools import pairwise

from luaparser import astnodes
from luaparser.astnodes import Name, Node

from bridge.core.rallies import COURT_WIDTH
from bridge.lua.nodes import CONDITIONALS, FUNCTIONS, get_constant_value, walk_nodes
from bridge.lua.syntax import SyntaxTree

OWN_SERVE = "own serve"
_NET_X = COURT_WIDTH / 2
_NET_VARIABLE_PATTERN = re.compile("middle|mitte")  # some built-in bots have German names
_BALL_VARIABLE_PATTERN = re.compile("ball|target|estim")
_ENTRY_POINT_DESCRIPTIONS = {"OnServe": OWN_SERVE, "OnOpponentServe": "the opponent serves", "OnGame": "in a rally"}


def describe_situation(syntax: SyntaxTree, node: Node) -> str:
    """Return a phrase such as "own serve", from the innermost named function and `if` branch that contain `node`."""
    lineage = [node, *syntax.iter_ancestors(node)]
    function_name = next(filter(None, map(_get_function_name, lineage)), "")
    conditions = (
        parent.test for child, parent in pairwise(lineage) if isinstance(parent, CONDITIONALS) and child is parent.body
    )
    if _is_ball_beyond_net_condition(next(conditions, None)):
        return f"ball over the other court ({function_name})"
    if not function_name:
        return "throughout"
    return _ENTRY_POINT_DESCRIPTIONS.get(function_name, f"in {function_name}")


def _get_function_name(node: Node) -> str | None:
    name = getattr(node, "name", None)
    return name.id if isinstance(node, FUNCTIONS) and isinstance(name, Name) else None


def _is_ball_beyond_net_condition(condition: Node | None) -> bool:
    """Guess from its variable names whether `condition` is of the form `ball_x > net_x`."""
    if not isinstance(condition, astnodes.GreaterThanOp | astnodes.GreaterOrEqThanOp):
        return False
    is_net = get_constant_value(condition.right) == _NET_X or _contains_name(condition.right, _NET_VARIABLE_PATTERN)
    return is_net and _contains_name(condition.left, _BALL_VARIABLE_PATTERN)


def _contains_name(expression: Node, pattern: re.Pattern[str]) -> bool:
    return any(isinstance(node, Name) and pattern.search(node.id.lower()) for node in walk_nodes(expression))
