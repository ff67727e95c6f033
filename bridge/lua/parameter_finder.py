"""Finds the numbers in a bot's source that are worth tuning, and the candidate values of each."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from luaparser import astnodes
from luaparser.astnodes import Name, Node

from bridge.lua.nodes import (
    CONDITIONALS,
    FUNCTIONS,
    INEQUALITIES,
    NAMED_FUNCTIONS,
    get_constant_value,
    iter_children,
    walk_nodes,
)
from bridge.lua.situations import describe_situation
from bridge.lua.syntax import Span, SyntaxTree, VariableId

ParameterKind = Literal["position", "offset", "timing", "threshold", "constant", "term"]

# The step sizes, in the parameter's own unit.
POSITION_STEP = 30.0
OFFSET_STEP = 3.0
TIMING_STEP = 1.0
# For the other kinds, the step is this fraction of the original value, up to a maximum.
RELATIVE_STEP = 0.05
MAX_RELATIVE_STEP = 10.0
# The resolutions of inserted terms.
OFFSET_RESOLUTION = 0.5
TIMING_RESOLUTION = 0.25

CANDIDATE_DISTANCES = (1, 2, 3, 5, 8, 12)  # in steps, to both sides of the original value
MIN_BLOB_X = 0
MAX_BLOB_X = 360

# Integers up to these values are assumed to be flags or counts, not quantities.
_MAX_FLAG_IN_ARITHMETIC = 2
_MAX_FLAG_IN_CALL_OR_ASSIGNMENT = 3

# The court's and the ball's dimensions, their sums, and the speeds and gravities. Such a number is not a choice.
_GAME_CONSTANTS = {400, 800, 316, 31.5, 38.5, 144.5, 220.5, 361.5, 438.5, 768.5, 393.625, 4.5, 15.1, 0.28, 0.287}
_COUNTER_FUNCTIONS = ("touches", "getScore", "getOppScore")  # the rules, not skill, determine their thresholds

_SUMS = (astnodes.AddOp, astnodes.SubOp)
_ARITHMETIC = (*_SUMS, astnodes.MultOp, astnodes.FloatDivOp, astnodes.UMinusOp)
_CONDITIONAL_LOOPS = (astnodes.While, astnodes.Repeat)


@dataclass(frozen=True)
class TunableParameter:
    """A number literal in a bot, or a term that can be inserted, whose value may be learned.

    Attributes:
        kind: "position": a literal argument of `moveto`. "offset": a term of a computed argument. "timing": a term
            inserted into an inequality that guards a jump. "threshold": an operand of an inequality. "constant": a
            named constant. "term": any other quantity.
        span: The literal, or the insertion point of an inserted term.
        original: The value in the source, which is 0 for an inserted term.
        step: The size of a small but noticeable change.
        resolution: Candidates differ from `original` by multiples of it.
        use_spans: The uses of a named constant.
        situation: When the code runs, in words.
        alternatives: The candidates besides `original`. If it is empty, CANDIDATE_DISTANCES determines them.
        is_pinned: Whether it keeps its value, because it is a fact of the game or a comment says so.
        is_negated: Whether a unary minus precedes the literal.
    """

    kind: ParameterKind
    span: Span
    original: float
    step: float
    resolution: float
    use_spans: tuple[Span, ...] = ()
    situation: str = ""
    alternatives: tuple[float, ...] = ()
    is_pinned: bool = False
    is_negated: bool = False

    @cached_property
    def values(self) -> list[float]:
        """The candidate values in ascending order, including `original`."""
        values = sorted({self.original, *(self.alternatives or self._generate_candidates())})
        return [int(value) if float(value).is_integer() else value for value in values]

    @property
    def original_index(self) -> int:
        """The index of `original` in `values`, from 1 as in Lua."""
        return self.values.index(self.original) + 1

    @property
    def is_inserted(self) -> bool:
        """Whether the source has no literal for it."""
        return self.span.start == self.span.stop

    def _generate_candidates(self) -> set[float]:
        candidates = set()
        for rank, distance in enumerate(CANDIDATE_DISTANCES, start=1):
            resolution_count = max(
                round(distance * self.step / self.resolution), rank
            )  # `rank` keeps the candidates distinct
            candidates |= {round(self.original + sign * resolution_count * self.resolution, 9) for sign in (-1, 1)}
        if self.kind == "position":
            return {min(max(value, MIN_BLOB_X), max(MAX_BLOB_X, self.original)) for value in candidates}
        return candidates


def find_parameters(syntax: SyntaxTree) -> list[TunableParameter]:
    """Return the tunable parameters of a bot, in source order."""
    finder = _ParameterFinder(syntax)
    parameters = [
        replace(parameter, situation=describe_situation(syntax, node))
        for node in syntax.nodes
        if (parameter := finder.find_parameter_at(node))
    ]
    return sorted(parameters, key=lambda parameter: (parameter.span.start, parameter.span.stop))


class _ParameterFinder:
    def __init__(self, syntax: SyntaxTree) -> None:
        self._syntax = syntax
        self._move_functions = self._find_move_functions()

    def find_parameter_at(self, node: Node) -> TunableParameter | None:
        """Return the parameter that `node` is or that can be inserted into it, if there is one."""
        if isinstance(node, astnodes.Number):
            if node.n == math.inf:  # a literal that overflows has no neighboring values
                return None
            if self._is_in_function(node) and (kind := self._classify_literal(node)):
                return self._create_literal_parameter(kind, node)
            if use_spans := self._find_constant_uses(node):
                return self._create_literal_parameter("constant", node, use_spans)
        elif isinstance(node, astnodes.Call) and self._is_move_call(node):
            (target,) = node.args
            is_computed = isinstance(target, (*_ARITHMETIC, Name, astnodes.Call, astnodes.Index))
            if is_computed and not _has_literal_term(target) and not node.wrapped:
                span = self._get_insertion_point(self._syntax.get_span(node).stop - 1)  # before the ")"
                return TunableParameter("offset", span, original=0, step=OFFSET_STEP, resolution=OFFSET_RESOLUTION)
        elif (
            isinstance(node, INEQUALITIES)
            and self._is_jump_condition(node)
            and not any(map(_has_literal_term, iter_children(node)))
        ):
            span = self._get_insertion_point(self._syntax.get_span(node).start)  # before the operator
            return TunableParameter("timing", span, original=0, step=TIMING_STEP, resolution=TIMING_RESOLUTION)
        return None

    def _find_move_functions(self) -> set[VariableId]:
        """Return `moveto`, and the bot's one-argument functions that forward to it or call `left` and `right`."""
        move_functions: set[VariableId] = {"moveto"}
        for node in self._syntax.nodes:
            if isinstance(node, NAMED_FUNCTIONS) and isinstance(node.name, Name) and len(node.args) == 1:
                calls = [descendant for descendant in walk_nodes(node.body) if isinstance(descendant, astnodes.Call)]
                forwards_argument = any(
                    self._syntax.get_called_global(call) == "moveto" and call.args == node.args for call in calls
                )
                presses_both_keys = {"left", "right"} <= set(map(self._syntax.get_called_global, calls))
                if forwards_argument or presses_both_keys:
                    move_functions.add(self._syntax.get_variable_id(node.name))
        return move_functions

    def _is_move_call(self, node: Node | None) -> bool:
        if not (isinstance(node, astnodes.Call) and isinstance(node.func, Name) and len(node.args) == 1):
            return False
        return self._syntax.get_variable_id(node.func) in self._move_functions

    def _is_in_function(self, node: Node) -> bool:
        return any(isinstance(ancestor, FUNCTIONS) for ancestor in self._syntax.iter_ancestors(node))

    def _get_insertion_point(self, offset: int) -> Span:
        """Return the empty span before the spaces and tabs that precede `offset`."""
        offset = len(self._syntax.text[:offset].rstrip(" \t"))
        return Span(offset, offset, line=self._syntax.get_line(offset))

    def _is_jump_condition(self, node: Node) -> bool:
        """Return whether `node` is part of the condition of a branch that directly calls `jump`."""
        for ancestor in self._syntax.iter_ancestors(node):
            if isinstance(ancestor, CONDITIONALS):
                is_in_condition = any(descendant is node for descendant in walk_nodes(ancestor.test))
                return is_in_condition and "jump" in map(self._syntax.get_called_global, ancestor.body.body)
        return False

    def _classify_literal(self, literal: astnodes.Number) -> ParameterKind | None:
        """Return the kind of a literal in a function. None is for flags, indices, exponents, ranges and loop bounds."""
        if self._is_index_or_loop_bound(literal):
            return None
        parent = self._syntax.get_parent(literal)
        if isinstance(parent, astnodes.UMinusOp):
            parent = self._syntax.get_parent(parent)
        if _is_random_call(parent):
            return None
        if self._is_move_call(parent):
            return "position"
        if isinstance(parent, INEQUALITIES):
            return "threshold"
        if isinstance(parent, _SUMS) and self._is_move_call(self._syntax.get_parent(parent)):
            return "offset"
        if isinstance(parent, astnodes.Call | astnodes.Assign):
            max_flag = _MAX_FLAG_IN_CALL_OR_ASSIGNMENT
        elif isinstance(parent, _ARITHMETIC):
            max_flag = _MAX_FLAG_IN_ARITHMETIC
        else:
            return None
        is_flag = literal.n <= max_flag and literal.n == int(literal.n)
        return None if is_flag else "term"

    def _is_index_or_loop_bound(self, literal: astnodes.Number) -> bool:
        child: Node = literal
        for ancestor in self._syntax.iter_ancestors(literal):
            if isinstance(ancestor, astnodes.Block):
                break
            is_index = isinstance(ancestor, astnodes.Index) and ancestor.idx is child
            is_loop_header = isinstance(ancestor, (astnodes.Fornum, *_CONDITIONAL_LOOPS))
            sets_loop_variable = isinstance(ancestor, astnodes.Assign) and any(
                map(self._is_loop_variable, ancestor.targets)
            )
            if is_index or is_loop_header or sets_loop_variable:
                return True
            child = ancestor
        return False

    def _is_loop_variable(self, target: Node) -> bool:
        """Return whether the condition of a `while` or `repeat` loop in the same function reads `target`."""
        if not isinstance(target, Name):
            return False
        use_ids = set(map(id, self._syntax.variable_uses[self._syntax.get_variable_id(target)]))
        function = next((node for node in self._syntax.iter_ancestors(target) if isinstance(node, FUNCTIONS)), target)
        loops = (node for node in walk_nodes(function) if isinstance(node, _CONDITIONAL_LOOPS))
        return any(id(node) in use_ids for loop in loops for node in walk_nodes(loop.test))

    def _find_constant_uses(self, literal: astnodes.Number) -> tuple[Span, ...]:
        """Return the uses of a top-level `name = literal`, if it is never reassigned and only functions read it."""
        statement = self._syntax.get_parent(literal)
        if not isinstance(statement, astnodes.Assign) or len(statement.targets) != 1 or self._is_in_function(literal):
            return ()
        (name,) = statement.targets
        if not isinstance(name, Name) or literal.n in (0, 1):  # 0 and 1 are flags
            return ()
        uses = [use for use in self._syntax.variable_uses[self._syntax.get_variable_id(name)] if use is not name]
        if any(self._syntax.is_assigned(use) or not self._is_in_function(use) for use in uses):
            return ()
        return tuple(map(self._syntax.get_span, uses))

    def _create_literal_parameter(
        self, kind: ParameterKind, literal: astnodes.Number, use_spans: tuple[Span, ...] = ()
    ) -> TunableParameter:
        relative_step = min(RELATIVE_STEP * abs(literal.n), MAX_RELATIVE_STEP)
        step = {"position": POSITION_STEP, "offset": OFFSET_STEP}.get(kind, relative_step)
        resolution: float
        if isinstance(literal.n, int):  # it may have to remain an integer, as an argument of math.random does
            step = max(step, 1.0)
            resolution = 1
        else:
            step = step or RELATIVE_STEP
            resolution = 10.0 ** math.floor(math.log10(step / 2))
        return TunableParameter(
            kind,
            self._syntax.get_span(literal),
            literal.n,
            step,
            resolution,
            use_spans,
            is_pinned=(kind != "position" and literal.n in _GAME_CONSTANTS) or self._is_compared_with_counter(literal),
            is_negated=isinstance(self._syntax.get_parent(literal), astnodes.UMinusOp),
        )

    def _is_compared_with_counter(self, literal: astnodes.Number) -> bool:
        parent = self._syntax.get_parent(literal)
        operands = iter_children(parent) if isinstance(parent, INEQUALITIES) else ()
        return any(self._syntax.get_called_global(operand) in _COUNTER_FUNCTIONS for operand in operands)


def _is_random_call(node: Node | None) -> bool:
    return (
        isinstance(node, astnodes.Call)
        and isinstance(node.func, astnodes.Index)
        and getattr(node.func.idx, "id", "") == "random"
    )


def _has_literal_term(node: Node) -> bool:
    """Return whether `node` is a literal or a sum with one. An inserted term would duplicate that parameter."""
    if isinstance(node, _SUMS):
        return _has_literal_term(node.left) or _has_literal_term(node.right)
    return get_constant_value(node) is not None
