"""Checks that each definition in a user's agent file takes effect in the script that is generated from it."""

from functools import lru_cache
from typing import NamedTuple

from luaparser import astnodes
from luaparser.astnodes import Name

from bridge.core.errors import InputError
from bridge.core.players import Script
from bridge.core.versions import ApiVersion
from bridge.lua.loading import find_load_errors
from bridge.lua.nodes import FUNCTIONS
from bridge.lua.syntax import SyntaxTree
from bridge.training.tabular.agent_file import REQUIRED_LOCALS, AgentFile

_SECTION_BY_LOCAL = {name: section for section, names in REQUIRED_LOCALS.items() for name in names}
_LOCAL_DECLARATIONS = (astnodes.LocalAssign, astnodes.LocalFunction)


class _Location(NamedTuple):
    section: str
    line: int  # in the agent file


def validate_definitions(agent_file: AgentFile, learner: Script, api_version: ApiVersion) -> None:
    """Check the definitions in `agent_file` against those of its template.

    A learner with a syntax error passes, since loading it reports that error with Lua's own message.

    Args:
        agent_file: The user's file.
        learner: The learner that was rendered from `agent_file.format_marked_template`.
        api_version: The version of the game that loads the learner.

    Raises:
        InputError: A section lacks one of its locals, or a definition is in the wrong section, or the template shadows,
            overwrites or ignores it.
    """
    try:
        syntax = _parse_script(learner)
    except InputError:
        if find_load_errors(learner, api_version):
            return
        raise
    _DefinitionValidator(agent_file, syntax).validate_statements()


_parse_script = lru_cache(maxsize=1)(SyntaxTree)  # parsing is slow, and a training job creates its agent repeatedly


class _DefinitionValidator:
    def __init__(self, agent_file: AgentFile, syntax: SyntaxTree) -> None:
        self._agent_file = agent_file
        self._syntax = syntax
        self._locations = {  # by line in the generated script
            start_line + offset: _Location(name, agent_file.sections[name].first_line + offset)
            for name, start_line in agent_file.find_marked_sections(syntax.text).items()
            for offset in range(agent_file.sections[name].code.count("\n"))
        }
        definitions = [
            node
            for node in syntax.nodes
            if isinstance(node, Name) and syntax.is_assigned(node) and syntax.get_variable_id(node) is not None
        ]
        self._user_definitions = [name for name in definitions if self._get_location(name)]
        self._template_definitions = [name for name in definitions if not self._get_location(name)]

    def validate_statements(self) -> None:
        path = self._agent_file.path
        declared_locals = set()
        for name in self._user_definitions:
            section, line = self._locations[self._get_line(name)]
            if self._is_declaration(name) and self._is_top_level(name):
                declared_locals.add((section, name.id))
            if message := self._describe_misplacement(name, section) or self._describe_conflict(name):
                raise InputError(f"{path}:{line}: {message}")

        for section, (_, first_line) in self._agent_file.sections.items():
            for local_name in REQUIRED_LOCALS[section]:
                if (section, local_name) not in declared_locals:
                    raise InputError(
                        f"{path}:{first_line - 1}: the section {section} must define the local {local_name}, outside "
                        "any function or block"
                    )

    def _describe_misplacement(self, name: Name, section: str) -> str | None:
        """Return an error message if `name` is a required local of a section other than `section`."""
        expected_section = _SECTION_BY_LOCAL.get(name.id, section)
        if expected_section == section:
            return None
        if expected_section not in self._agent_file.section_names:
            message = f"{name.id} has no effect, since this template has no section {expected_section}"
            return None if self._is_read(name) else message
        if self._is_read(name) and not self._is_top_level(name) and not self._syntax.is_global(name):
            return None  # an unrelated local of a function or block
        return f"{name.id} is defined in the section {section}, but must follow the heading `--- {expected_section}`"

    def _describe_conflict(self, name: Name) -> str | None:
        """Return an error message if a definition of the same name in the template cancels the definition `name`."""
        syntax = self._syntax
        is_in_function = self._is_in_function(name)
        if name.id in _SECTION_BY_LOCAL or (is_in_function and not syntax.is_global(name)):
            return None
        for other in self._template_definitions:
            if other.id != name.id:
                continue
            if syntax.get_variable_id(other) == syntax.get_variable_id(name):
                if not is_in_function and not self._is_declaration(other):
                    return f"{name.id} conflicts with the template, which also assigns it; rename it"
            elif not self._is_in_function(other):
                if not self._is_read(name):
                    return f"{name.id} has no effect, since the template uses its own {name.id}; remove or rename it"
                if self._get_line(other) > self._get_line(name) and (use := self._find_user_use(other)):
                    return f"{name.id} is shadowed on line {use.line} by the template's own {name.id}; rename it"
        return None

    def _find_user_use(self, name: Name) -> _Location | None:
        """Return the first location at which the agent file uses the variable of `name`."""
        return next(filter(None, map(self._get_location, self._list_uses(name))), None)

    def _list_uses(self, name: Name) -> list[Name]:
        return self._syntax.variable_uses[self._syntax.get_variable_id(name)]

    def _is_read(self, name: Name) -> bool:
        return not all(map(self._syntax.is_assigned, self._list_uses(name)))

    def _is_declaration(self, name: Name) -> bool:
        return isinstance(self._syntax.get_parent(name), _LOCAL_DECLARATIONS)

    def _is_top_level(self, name: Name) -> bool:
        return sum(isinstance(node, astnodes.Block) for node in self._syntax.iter_ancestors(name)) == 1

    def _is_in_function(self, name: Name) -> bool:
        _, *statement_ancestors = self._syntax.iter_ancestors(name)
        return any(isinstance(node, FUNCTIONS) for node in statement_ancestors)

    def _get_line(self, name: Name) -> int:
        return self._syntax.get_span(name).line

    def _get_location(self, name: Name) -> _Location | None:
        return self._locations.get(self._get_line(name))
