"""Keeps a base bot's entry points apart from those of the agent that embeds it.

The agent declares locals with the entry points' names, which receive the bot's definitions. A definition through a
table, such as `function _ENV.OnGame()`, would bypass them, so the entry points of such a bot are renamed instead.
"""

from luaparser.astnodes import Name

from bridge.core.errors import InputError
from bridge.core.players import Player
from bridge.core.versions import ApiVersion
from bridge.lua.sandbox import Sandbox
from bridge.lua.syntax import Span, SyntaxTree
from bridge.lua.templates import render_template

AGENT_ENTRY_POINTS = ("OnServe", "OnOpponentServe", "OnGame")


class EntryPoints:
    """The entry points of a base bot.

    Attributes:
        names: The name under which the agent calls each of AGENT_ENTRY_POINTS.
        edits: The edits that give them these names in the bot's source.
    """

    def __init__(self, script: Player, syntax: SyntaxTree) -> None:
        self._script = script
        self._syntax = syntax
        self.names = {name: name for name in AGENT_ENTRY_POINTS}
        self.edits: list[tuple[Span, str]] = []
        nodes = [node for node in syntax.nodes if isinstance(node, Name) and node.id in AGENT_ENTRY_POINTS]
        strings = [(span, name) for name in AGENT_ENTRY_POINTS for span in syntax.find_strings(name)]
        if strings or any(syntax.get_variable_id(node) is None for node in nodes):
            self.names = {name: syntax.create_unused_name(f"base_{name}") for name in AGENT_ENTRY_POINTS}
            occurrences = [*strings, *((syntax.get_span(node), node.id) for node in nodes)]
            self.edits = [(span, self.names[name]) for span, name in occurrences]

    def require_isolated(self, api_version: ApiVersion) -> None:
        """Raise InputError if loading the bot would replace an entry point of the agent in spite of `edits`."""
        if name := find_table_entry_point(self._syntax.apply_edits(self.edits), api_version):
            raise InputError(
                f"{self._script.origin or self._script.name} defines {name} under a computed name, so an agent "
                f"cannot embed it; write `function {name}`"
            )


def find_table_entry_point(source: bytes, api_version: ApiVersion) -> str | None:
    """Return the name of an entry point that `source` defines through a table such as `_ENV`, if there is one."""
    sandbox = Sandbox(api_version)
    sandbox.run_trusted(render_template("harness/stubs", api_version=api_version, is_rules=False))
    sandbox.run_script(f"local {', '.join(AGENT_ENTRY_POINTS)}; ".encode() + source, "script")
    return next((name for name in AGENT_ENTRY_POINTS if sandbox.env[name.encode()] is not None), None)
