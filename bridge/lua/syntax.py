"""A script's syntax tree, with what luaparser omits: source positions, parents, and the variable of each name."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from luaparser import ast, astnodes
from luaparser.astnodes import Name, Node
from luaparser.parser.LuaLexer import LuaLexer

from bridge.core.errors import InputError
from bridge.core.players import Player
from bridge.lua.nodes import INEQUALITIES, NAMED_FUNCTIONS, iter_children, walk_nodes
from bridge.lua.scopes import resolve_names
from bridge.lua.templates import SOURCE_ENCODING

MAX_CODE_LENGTH = 300_000  # characters, without comments, whitespace and tables of numbers
_TABLE_BLANKING_THRESHOLD = 50_000  # in a longer script, tables of numbers are not parsed
_COMMENT_OR_STRING = re.compile(
    r"""--\[(=*)\[.*?\]\1\]|--[^\r\n]*|(?P<string>\[(=*)\[.*?\]\3\]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')""", re.DOTALL
)
_NUMBER_TABLE = re.compile(r"\{(?:[-+\d\s.,;=\[\]]|(?<=\d)[eE]|[a-zA-Z_]+\s*=)*\}")
_LINE_BREAK = re.compile(r"\r\n?|\n\r?")  # as Lua counts them
_HEX_FLOAT = re.compile(r"(?<![\w.])0x(?=[\da-f]*[.p])[\da-f]*\.?[\da-f]*(?:p[-+]?\d+)?", re.IGNORECASE)

type VariableId = Hashable  # a global's name, or an integer that identifies a local's declaration


@dataclass(frozen=True)
class Span:
    """The characters `start` to `stop` (exclusive) of a script, on `line`. An empty span is an insertion point."""

    start: int
    stop: int
    line: int


class SyntaxTree:
    """A parsed Lua script.

    Attributes:
        text: The source, decoded with SOURCE_ENCODING.
        nodes: All nodes, in pre-order.
        loop_starts: The insertion point after each `do` and `repeat`.
        functions: The definition of each function that has a plain name. The last definition of a name wins.

    Raises:
        InputError: The script has a syntax error, or is too large or too deeply nested to analyse.
    """

    def __init__(self, script: Player) -> None:
        self.text = script.source.decode(SOURCE_ENCODING)
        code = _blank_non_code(_LINE_BREAK.sub(lambda match: "\n".rjust(len(match[0])), self.text))
        self._code = _HEX_FLOAT.sub(lambda match: "0" * len(match[0]), code)  # luaparser cannot convert them
        if len("".join(self._code.split())) > MAX_CODE_LENGTH:
            raise InputError(f"{script.name} is over the limit of {MAX_CODE_LENGTH:,} characters of code to analyse")
        try:
            root = ast.parse(self._code)
        except (ast.SyntaxException, RecursionError) as error:
            raise InputError(f"cannot analyse {script.name}: {error}") from None
        self.nodes = list(walk_nodes(root))
        self._parents = {id(child): node for node in self.nodes for child in iter_children(node)}
        self._declarations = resolve_names(root)
        self.functions = {
            self.get_variable_id(node.name): node
            for node in self.nodes
            if isinstance(node, NAMED_FUNCTIONS) and isinstance(node.name, Name)
        }

        # luaparser gives no reliable position for names and operators, so pair those nodes with their tokens.
        token_stream = ast.get_token_stream(self._code)
        token_stream.fill()
        tokens = token_stream.tokens
        name_nodes = [node for node in self.nodes if isinstance(node, Name)]
        name_tokens = [token for token in tokens if token.type == LuaLexer.NAME]
        operator_tokens = [token for token in tokens if token.text in ("<", ">", "<=", ">=")]
        self._token_spans = {
            id(node): Span(token.start, token.stop + 1, token.line)
            for node, token in zip(
                [*name_nodes, *_iter_inequalities(root)], [*name_tokens, *operator_tokens], strict=True
            )
        }
        for node in self.nodes:
            if isinstance(node, astnodes.Number) and node.n == 0:
                span = self.get_span(node)
                if hex_float := _HEX_FLOAT.search(code, span.start, span.stop):
                    node.n = _parse_hex_float(hex_float[0])
        self.loop_starts = [
            Span(token.stop + 1, token.stop + 1, token.line) for token in tokens if token.text in ("do", "repeat")
        ]

    @cached_property
    def variable_uses(self) -> dict[VariableId, list[Name]]:
        """All occurrences of each variable, including its declaration and assignments."""
        uses = defaultdict(list)
        for node in self.nodes:
            if isinstance(node, Name):
                uses[self.get_variable_id(node)].append(node)
        return dict(uses)

    def get_span(self, node: Node) -> Span:
        """Return the span of a name, a number, or the operator of an inequality. For a call, only `stop` is valid."""
        if id(node) in self._token_spans:
            return self._token_spans[id(node)]
        return Span(node.start_char, node.stop_char + 1, node.line)  # type: ignore[arg-type, operator]

    def get_line(self, offset: int) -> int:
        """Return the number of the line that contains the character at `offset`."""
        return self._code.count("\n", 0, offset) + 1

    def find_strings(self, content: str) -> list[Span]:
        """Return the span between the quotes of each string literal that is exactly `content`."""
        return [
            Span(match.start() + 1, match.end() - 1, self.get_line(match.start()))
            for match in _COMMENT_OR_STRING.finditer(self.text)
            if match[0] in (f'"{content}"', f"'{content}'")
        ]

    def has_code(self, line: int) -> bool:
        """Return whether `line` has anything besides comments and whitespace."""
        return bool(self._code.split("\n")[line - 1].strip())

    def search_comments(self, pattern: re.Pattern[str]) -> list[tuple[int, re.Match[str]]]:
        """Return the line and the match of each comment in which `pattern` occurs."""
        comments = (comment for comment in _COMMENT_OR_STRING.finditer(self.text) if not comment["string"])
        return [
            (self.get_line(comment.start()), match) for comment in comments if (match := pattern.search(comment[0]))
        ]

    def get_parent(self, node: Node) -> Node | None:
        """Return the parent of `node`, or None for the root."""
        return self._parents.get(id(node))

    def iter_ancestors(self, node: Node) -> Iterator[Node]:
        """Yield the ancestors of `node`, from its parent to the root."""
        while parent := self.get_parent(node):
            yield parent
            node = parent

    def is_global(self, node: Node) -> bool:
        """Return whether `node` is the name of a global variable."""
        return id(node) in self._declarations and self._declarations[id(node)] is None

    def get_variable_id(self, name: Name) -> VariableId:
        """Return a key that is equal for all names of one variable, or None for the name of a field or a label."""
        if id(name) not in self._declarations:
            return None
        return name.id if self.is_global(name) else id(self._declarations[id(name)])

    def is_assigned(self, node: Node) -> bool:
        """Return whether `node` is the target of an assignment or the name in a function definition."""
        parent = self.get_parent(node)
        if isinstance(parent, astnodes.Assign):
            return any(target is node for target in parent.targets)
        return isinstance(parent, NAMED_FUNCTIONS) and parent.name is node

    def get_called_global(self, node: Node) -> str | None:
        """Return the function's name if `node` is a call of a global, else None."""
        if isinstance(node, astnodes.Call) and isinstance(node.func, Name) and self.is_global(node.func):
            return node.func.id
        return None

    def find_recursive_function_starts(self) -> list[Span]:
        """Return the insertion point at the start of each of `functions` that may call itself, even indirectly."""
        callees = {
            function_id: {
                self.get_variable_id(node.func)
                for node in walk_nodes(function.body)
                if isinstance(node, astnodes.Call) and isinstance(node.func, Name)
            }
            for function_id, function in self.functions.items()
        }
        for intermediate, caller in product(self.functions, repeat=2):  # Warshall's transitive closure
            if intermediate in callees[caller]:
                callees[caller] |= callees[intermediate]

        starts = []
        for function_id, function in self.functions.items():
            if function_id in callees[function_id]:
                name_span = self.get_span(function.name)
                offset = self._code.index(")", name_span.stop) + 1
                starts.append(Span(offset, offset, name_span.line))
        return starts

    def create_unused_name(self, stem: str) -> str:
        """Return `stem` with as many underscores appended as it needs to differ from every name in the script."""
        used_names = {node.id for node in self.nodes if isinstance(node, Name)}
        name = stem
        while name in used_names:
            name += "_"
        return name

    def apply_edits(self, edits: Iterable[tuple[Span, str]]) -> bytes:
        """Return the source with each span replaced by its text, and all other bytes unchanged."""
        pieces = []
        offset = 0
        for span, replacement in sorted(edits, key=lambda edit: (edit[0].start, edit[0].stop)):
            pieces += [self.text[offset : span.start], replacement]
            offset = span.stop
        pieces.append(self.text[offset:])
        return "".join(pieces).encode(SOURCE_ENCODING)


def list_code_lines(source: bytes) -> list[str]:
    """Return the lines of `source` for display: without comments and indentation, and as UTF-8 where that is valid."""
    text = _LINE_BREAK.sub("\n", source.decode(SOURCE_ENCODING))
    code = _COMMENT_OR_STRING.sub(lambda match: match["string"] or " " + "\n" * match[0].count("\n"), text)
    return [_decode_line(line.encode(SOURCE_ENCODING).strip()) for line in code.split("\n")]


def _decode_line(line: bytes) -> str:
    try:
        text = line.decode()
    except UnicodeDecodeError:
        text = line.decode(SOURCE_ENCODING)
    return " ".join(text.splitlines())  # Unicode has more line separators than Lua


def _parse_hex_float(literal: str) -> float:
    try:
        return float.fromhex(literal)
    except OverflowError:
        return math.inf


def _iter_inequalities(node: Node) -> Iterator[Node]:
    """Yield the inequalities under `node` in the source order of their operators."""
    for child in iter_children(node):
        yield from _iter_inequalities(child)
        if isinstance(node, INEQUALITIES) and child is node.left:
            yield node


def _blank_non_code(text: str) -> str:
    """Replace comments, strings and large data with spaces, since luaparser is slow. Keep all offsets and lines."""
    code = _COMMENT_OR_STRING.sub(lambda match: _blank_match(match, '""' if match["string"] else ""), text)
    if len(code) <= _TABLE_BLANKING_THRESHOLD:
        return code
    previous_code = None
    while code != previous_code:  # each pass replaces the innermost tables
        previous_code = code
        code = _NUMBER_TABLE.sub(_blank_table, code)
    return code


def _blank_table(table: re.Match[str]) -> str:
    """Replace a table with 0, so that the table around it matches next. In `f{...}` it must remain a table."""
    offset = table.start() - 1
    while offset > 0 and table.string[offset].isspace():
        offset -= 1
    is_plain_value = table.string[offset] in "={,("
    return _blank_match(table, "0" if is_plain_value else "{}")


def _blank_match(match: re.Match[str], placeholder: str) -> str:
    return placeholder + re.sub(r"[^\n]", " ", match[0][len(placeholder) :])
