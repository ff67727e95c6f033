"""A user's agent file: Lua in sections, each of which replaces the block of the same name in a built-in template."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from bridge.core.errors import InputError, create_unknown_name_error
from bridge.core.players import Player
from bridge.lua.templates import SOURCE_ENCODING

# The template calls this undefined function if a state is invalid. Lua's error message then contains the name.
INVALID_STATE_FUNCTION = "state_of_must_return_a_positive_integer"
REQUIRED_LOCALS = {
    "states": ["state_of"],
    "actions": ["ACTIONS", "press"],
    "reward": ["reward_of"],
    "explore": ["explore"],
    "experience": ["experience"],
    "update": ["update_entry"],
    "macro_actions": ["SHOTS", "SERVES"],
}
_COMMENT_OR_STRING = re.compile(
    r"(?P<comment>--\[(=*)\[.*?\]\2\]|--[^\n]*)|\[(=*)\[.*?\]\3\]"
    r"""|"(?:\\z\s*|\\.|[^"\\\n])*+"|'(?:\\z\s*|\\.|[^'\\\n])*+'""",
    re.DOTALL,
)
_PLAIN_HEADING = re.compile(r"--- *\w+ *")  # a heading whatever its word is
_DECORATED_HEADING = re.compile(r"\s*---[-=#*\s]*+(\w+)[-=#*:.\s]*")  # a heading if its word resembles a section name
_MIN_HEADING_SIMILARITY = 0.8
_DELIMITER = "\0"  # occurs in no template


class Section(NamedTuple):
    """The `code` after a heading, and the number of its `first_line` in the agent file."""

    code: str
    first_line: int


class _Heading(NamedTuple):
    name: str
    start: int
    stop: int


@dataclass(frozen=True)
class AgentFile:
    """A parsed agent file.

    Attributes:
        path: The file's path or name, for error messages.
        sections: Its sections, by name.
        section_names: The sections that its template has.
    """

    path: str
    sections: dict[str, Section]
    section_names: Sequence[str]

    @classmethod
    def parse_script(cls, script: Player, section_names: Sequence[str]) -> AgentFile:
        """Split the source of `script` into sections.

        Raises:
            InputError: Code precedes the first heading, or a section is repeated or is not in `section_names`.
        """
        text = re.sub(r"\r\n?", "\n", script.source.decode(SOURCE_ENCODING))
        path = script.origin or script.name
        headings = list(_iter_headings(text))
        preamble_end, *section_ends = [*(heading.start for heading in headings), len(text)]
        for line, code in enumerate(_remove_comments(text[:preamble_end]).split("\n"), start=1):
            if code.strip():
                raise InputError(
                    f"{path}:{line}: code must be inside a section, after a line such as `--- {section_names[0]}`"
                )

        sections = {}
        for heading, end in zip(headings, section_ends, strict=True):
            name = heading.name
            line = text.count("\n", 0, heading.start) + 1
            if name not in section_names:
                raise InputError(f"{path}:{line}: {create_unknown_name_error('section', name, section_names)}")
            if name in sections:
                raise InputError(f"{path}:{line}: the section {name} occurs twice")
            code = text[heading.stop + 1 : end].rstrip() + "\n"
            sections[name] = Section(code, first_line=line + 1)
        return cls(path, sections, section_names)

    def parse_action_names(self) -> list[str] | None:
        """Return the strings in the Lua table ACTIONS, or None if the file has no section `actions`."""
        if "actions" not in self.sections:
            return None
        names = self.parse_string_list("actions", "ACTIONS")
        if not names:
            first_line = self.sections["actions"].first_line
            raise InputError(f'{self.path}:{first_line}: ACTIONS must list names, as in {{"left", "jump"}}')
        return names

    def parse_string_list(self, section_name: str, local_name: str) -> list[str]:
        """Return the strings in the Lua table that a section assigns to `local_name`, if it has one."""
        table_match = re.search(rf"local\s+{local_name}\s*=\s*\{{(.*?)\}}", self.get_code(section_name), re.DOTALL)
        return [name for _, name in re.findall(r"([\"'])(.*?)\1", table_match[1] if table_match else "")]

    def get_code(self, *section_names: str) -> str:
        """Return the code of those of these sections that the file has, without comments."""
        return "".join(_remove_comments(self.sections[name].code) for name in section_names if name in self.sections)

    def format_template(self, parent: str) -> str:
        """Return the text of a template that extends `parent` with this file's sections.

        The template reads the sections from its variable `agent_file`, so that Jinja does not interpret their braces.
        """
        blocks = {name: _format_section_expression(name) for name in self.sections}
        title = "The agent {{ header.lua | comment }}, on {{ config.template | comment }}."
        return format_child_template(parent, {"title": title, **blocks})

    def format_marked_template(self, parent: str) -> str:
        """Return a template like that of `format_template`, with markers for `find_marked_sections`.

        It omits the base bot and the teacher, which are outside the scope of the sections.
        """
        blocks = {name: _format_marker(name) + _format_section_expression(name) for name in self.sections}
        return format_child_template(parent, {"opening": "", "closing": "", **blocks})

    def find_marked_sections(self, rendered: str) -> dict[str, int]:
        """Return the first line of each section in the output of a template from `format_marked_template`."""
        return {name: rendered.count("\n", 0, rendered.index(_format_marker(name))) + 1 for name in self.sections}

    def translate_error(
        self, generated_source: bytes, line: int | None, message: str, is_load_error: bool = False
    ) -> InputError | None:
        """Return a Lua error in a generated script as an error in this file, or None if it is not in this file.

        Args:
            generated_source: The script that was generated from this file.
            line: The line of the error in `generated_source`.
            message: Lua's error message.
            is_load_error: Whether the script failed to load. The parser may then detect the error after the end of
                the section that causes it.
        """
        if INVALID_STATE_FUNCTION in message:
            first_line = self.sections["states"].first_line if "states" in self.sections else 1
            return InputError(f"{self.path}:{first_line}: state_of must return an integer of 1 or more")
        if unclosed_block := re.search(r"at line (\d+)\)", message):  # detected far from the line that opens it
            line = int(unclosed_block[1])
            message = message.partition(" (to close")[0] + " for this line"
        if not line:
            return None

        text = generated_source.decode(SOURCE_ENCODING)
        offsets = {}  # from the start of each section that begins at or before the error
        for name, section in self.sections.items():
            if section.code in text:
                start_line = text.count("\n", 0, text.index(section.code)) + 1
                if line >= start_line:
                    offsets[name] = line - start_line
        if not offsets:
            return None
        name = min(offsets, key=offsets.__getitem__)
        section = self.sections[name]
        max_offset = section.code.count("\n") - 1
        if offsets[name] > max_offset and not is_load_error:
            return None
        return InputError(f"{self.path}:{section.first_line + min(offsets[name], max_offset)}: {message}")


def _iter_headings(text: str) -> Iterator[_Heading]:
    """Yield the headings in `text`. A line inside a long comment or a long string is not one."""
    for token in _COMMENT_OR_STRING.finditer(text):
        if not token[0].startswith("---"):
            continue
        line_start = text.rfind("\n", 0, token.start()) + 1
        line = text[line_start : token.end()]
        if match := _DECORATED_HEADING.fullmatch(line):
            name = match[1].lower()
            similar_names = get_close_matches(name, REQUIRED_LOCALS, cutoff=_MIN_HEADING_SIMILARITY)
            if similar_names or _PLAIN_HEADING.fullmatch(line):
                yield _Heading(name, line_start, token.end())


def _remove_comments(code: str) -> str:
    """Replace each comment in `code` with a space and its line breaks."""
    return _COMMENT_OR_STRING.sub(
        lambda token: " " + "\n" * token[0].count("\n") if token["comment"] else token[0], code
    )


def _format_section_expression(name: str) -> str:
    return f"{{{{ agent_file.sections[{name!r}].code }}}}"


def _format_marker(name: str) -> str:
    return f"--[[{_DELIMITER}{name}]]"


def format_child_template(parent: str, blocks: dict[str, str] | None = None) -> str:
    """Return the text of a template that extends the built-in template `parent` and overrides `blocks`, by name."""
    overrides = (f"{{% block {name} %}}{body}{{% endblock %}}" for name, body in (blocks or {}).items())
    return f'{{% extends "{parent}.lua.j2" %}}' + "".join(overrides)


def format_delimiting_template(parent: str, section_names: Iterable[str]) -> str:
    """Return the text of a template that renders `parent` with delimiters for `extract_delimited_sections`."""
    blocks = {name: _DELIMITER.join(["", name, "{{ super() }}", ""]) for name in section_names}
    return format_child_template(parent, blocks)


def extract_delimited_sections(rendered: bytes) -> str:
    """Return the sections, with their headings, in the output of a template from `format_delimiting_template`."""
    pattern = _DELIMITER.join(["", r"(\w+)", "(.*?)", ""])
    sections = re.findall(pattern, rendered.decode(SOURCE_ENCODING), re.DOTALL)
    return "\n".join(f"--- {name}\n{code.strip()}\n" for name, code in sections)
