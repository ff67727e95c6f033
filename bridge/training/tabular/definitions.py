"""Runs an agent's Lua definitions of states and macro-actions in the sandbox, so that Python need not repeat them."""

from typing import Any

from bridge.core.errors import InputError
from bridge.core.versions import ApiVersion
from bridge.lua.error_messages import parse_error_message
from bridge.lua.sandbox import Sandbox
from bridge.lua.templates import render_template
from bridge.training.tabular.agent_file import AgentFile
from bridge.training.tabular.shared_config import AgentFileConfig

MAX_NAME_LENGTH = 200


class LuaDefinitions:
    """The loaded definitions. The game's functions are stubs that return 0.

    Args:
        sections: The Lua of the sections, which is untrusted.
        config: Has the agent's `parameters`.
        agent_file: The file that errors are attributed to.
        api_version: The version of the game whose sandbox they run in.

    Raises:
        InputError: The sections do not load.
    """

    def __init__(
        self, sections: str, config: AgentFileConfig, agent_file: AgentFile | None, api_version: ApiVersion
    ) -> None:
        self._agent_file = agent_file
        self._source = render_template("harness/definitions", sections=sections, config=config)
        self._sandbox = Sandbox(api_version)
        self._sandbox.run_trusted(render_template("harness/stubs", api_version=api_version, is_rules=False))
        self._run_source(self._source, "script")
        self._state_names: dict[int, str] = {}

    def evaluate_expression(self, expression: str) -> Any:
        """Return the value of a Lua `expression`, in which the table `definitions` has the sections' locals."""
        self._run_source(f"result = {expression}".encode(), "expression")
        return self._sandbox.env[b"result"]

    def get_state_name(self, state: int) -> str:
        """Return the result of the Lua function name_state, or "state N" if there is none."""
        if state not in self._state_names:
            name = self.evaluate_expression(f"definitions.name_state and definitions.name_state({state})")
            if not isinstance(name, bytes | None):
                raise self.create_error(f"name_state({state}) must return a string or nil")
            self._state_names[state] = name.decode(errors="replace")[:MAX_NAME_LENGTH] if name else f"state {state}"
        return self._state_names[state]

    def create_error(self, message: str) -> InputError:
        """Return an error with `message` that names the agent file."""
        return InputError(f"{self._agent_file.path}: {message}" if self._agent_file else message)

    def _run_source(self, source: bytes, chunk_name: str) -> None:
        if error_text := self._sandbox.run_script(source, chunk_name):
            error = parse_error_message(error_text)
            line = None if "expression" in error_text.partition(":")[0] else error.line
            user_error = self._agent_file and self._agent_file.translate_error(
                self._source, line, error.message, is_load_error=True
            )
            raise user_error or self.create_error(error.message)
