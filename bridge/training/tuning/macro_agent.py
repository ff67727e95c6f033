"""The tuning agent with a Q-table over macro-actions: generates its Lua from a config and a table."""

from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bridge.core.errors import InputError
from bridge.core.files import escape_filename
from bridge.core.players import Script
from bridge.core.versions import get_api_version
from bridge.lua.loading import find_load_errors
from bridge.lua.templates import SOURCE_ENCODING, render_template
from bridge.training.learner import Players
from bridge.training.results import BOT_FILE
from bridge.training.tabular.agent_definitions import validate_definitions
from bridge.training.tabular.agent_file import (
    AgentFile,
    extract_delimited_sections,
    format_child_template,
    format_delimiting_template,
)
from bridge.training.tabular.definitions import LuaDefinitions
from bridge.training.tabular.table import QTable
from bridge.training.tabular.update_rules import (
    create_template_variables,
    is_sample_average,
    list_entry_fields,
    validate_agent_file,
)
from bridge.training.tuning.agent import TuningAgent
from bridge.training.tuning.config import MACRO_TEMPLATE, MacroActionConfig, TuningConfig
from bridge.training.tuning.macro_space import COST_SPREAD, SERVE_STATE, MacroEncoder
from bridge.training.tuning.parameter_space import FIRST_MACRO_STATE

_DEFAULT_SECTION_TEMPLATES = {"states": "parts/macro_states", "macro_actions": "parts/macro_shots"}


@dataclass(frozen=True)
class MacroActionAgent(TuningAgent):
    """An agent that tunes its base bot, and learns when to override that bot with a shot."""

    config: MacroActionConfig
    encoder: MacroEncoder

    @property
    def name(self) -> str:
        return escape_filename(Path(self.config.lua).stem) if self.config.lua else super().name

    @property
    def is_sample_average(self) -> bool:
        return is_sample_average(self.config, self.agent_file)

    @property
    def entry_fields(self) -> tuple[str, ...]:
        return list_entry_fields(self.config, self.agent_file)

    def set_deviation_cost(self, cost: float) -> MacroActionAgent:
        """Return a copy whose scripts have this cost."""
        encoder = copy(self.encoder)
        encoder.deviation_cost = cost
        return replace(self, encoder=encoder)

    def render_bot(self, table: QTable) -> Script:
        """Return the base bot with the best values of `table`, under its macro-actions if it has learned any."""
        rows = {state: row for state, row in table.rows.items() if state >= SERVE_STATE and row.entries}
        if not rows:
            return Script(self.name, self.encoder.bot.script.source, BOT_FILE)
        tuned_source = self.encoder.render_base_bot(self.encoder.select_changed_actions(table), is_embedded=True)
        source = self._render_macro_source(
            self._format_template(), table, table=QTable(rows=rows), tuned_source=tuned_source
        )
        return Script(self.name, source, BOT_FILE)

    def render_sections(self, section_names: tuple[str, ...]) -> str:
        """Return these blocks of the template as the sections of an agent file."""
        return extract_delimited_sections(
            self.render_empty_learner(format_delimiting_template(MACRO_TEMPLATE, section_names))
        )

    def render_empty_learner(self, template_text: str) -> bytes:
        """Return `template_text`, which extends the agent's template, as a learner that reports nothing."""
        return self._render_macro_source(template_text, QTable(), is_learning=True, baseline_state=0)

    def _render_learning_source(self, table: QTable, **variables: Any) -> bytes:
        return self._render_macro_source(self._format_template(), table, is_learning=True, **variables)

    def _format_template(self) -> str:
        return (
            self.agent_file.format_template(MACRO_TEMPLATE)
            if self.agent_file
            else format_child_template(MACRO_TEMPLATE)
        )

    def _render_macro_source(self, template_text: str, table: QTable, /, **variables: Any) -> bytes:
        shared_variables = {
            "has_macro_actions": True,
            "has_generations": variables.get("is_learning", False),
            "cost_spread": COST_SPREAD,
            "first_state": FIRST_MACRO_STATE,
            "deviation_cost": self.encoder.select_deviation_cost(table, self.initial_q),
            **create_template_variables(self.config, self.agent_file),
        }
        return self._render_source(template_text, table, **shared_variables | variables)


def create_tuning_agent(config: TuningConfig, players: Players, game_version: str) -> TuningAgent:
    """Return the agent for `config`, with macro-actions if it has them. `players` has its base bot and agent file.

    Raises:
        InputError: The agent file is malformed, or does not load.
    """
    agent = TuningAgent.from_config(config, players, game_version)
    if not isinstance(config, MacroActionConfig):
        return agent
    api_version = get_api_version(game_version)
    agent_file = AgentFile.parse_script(players[config.lua], config.section_names) if config.lua else None
    if agent_file:
        validate_agent_file(config, agent_file)
    sections = (
        agent_file.sections[name].code
        if agent_file and name in agent_file.sections
        else render_template(template).decode(SOURCE_ENCODING)
        for name, template in _DEFAULT_SECTION_TEMPLATES.items()
    )
    definitions = LuaDefinitions("".join(sections), config, agent_file, api_version)
    macro_agent = MacroActionAgent(
        config, MacroEncoder(agent.encoder, definitions, config.deviation_cost), config.initial_q, agent_file=agent_file
    )
    if agent_file:
        marked_source = macro_agent.render_empty_learner(agent_file.format_marked_template(MACRO_TEMPLATE))
        validate_definitions(agent_file, Script(agent_file.path, marked_source), api_version)
        learner = macro_agent.render_learner(QTable())
        for error in find_load_errors(learner, api_version):
            user_error = agent_file.translate_error(learner.source, error.line, error.message, is_load_error=True)
            raise user_error or InputError(f"{agent_file.path}: {error.message}")
    return macro_agent
