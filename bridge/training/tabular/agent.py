"""A Q-learning agent: generates the learner's and the finished bot's Lua from a config and a Q-table."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bridge.core.errors import InputError
from bridge.core.files import escape_filename
from bridge.core.players import Player, Script
from bridge.core.versions import get_api_version
from bridge.lua.channel import create_report_key
from bridge.lua.entry_points import find_table_entry_point
from bridge.policies.spaces import ACTIONS
from bridge.training.learner import Players
from bridge.training.results import BOT_FILE
from bridge.training.tabular.agent_definitions import validate_definitions
from bridge.training.tabular.agent_file import (
    AgentFile,
    extract_delimited_sections,
    format_child_template,
    format_delimiting_template,
)
from bridge.training.tabular.budget import GameLimits, compute_game_limits
from bridge.training.tabular.call_path_encoder import CallPathEncoder
from bridge.training.tabular.config import CustomizableConfig, KeyPressConfig, QLearningConfig, WaitingPositionConfig
from bridge.training.tabular.definitions import LuaDefinitions
from bridge.training.tabular.key_encoders import KEY_ENCODERS, CustomEncoder
from bridge.training.tabular.rendering import create_header, render_agent_template
from bridge.training.tabular.state_encoder import StateEncoder
from bridge.training.tabular.table import QTable
from bridge.training.tabular.update_rules import (
    create_template_variables,
    is_sample_average,
    list_entry_fields,
    validate_agent_file,
)
from bridge.training.tabular.write_back import LEARNER_FILE, WriteBackAgent

MAX_GAME_FRAMES = 1_500_000  # the game's memory grows with every frame
MIN_GAME_RALLIES = 30
# A game is this many times as long as all before it, since each launch costs time.
GAME_GROWTH_FACTOR = 2
# Each further opponent adds this much to the divisor of that length, so that the opponents take turns often enough.
GAME_DIVISOR_PER_OPPONENT = 4


@dataclass(frozen=True)
class QLearningAgent(WriteBackAgent):
    """An agent that updates a Q-table from transitions between frames.

    Attributes:
        config: The agent's config.
        encoder: Labels its states and actions.
        teacher: The bot that advises the learner.
        agent_file: The user's Lua, which replaces blocks of the template.
    """

    side_count = 1  # as in the thesis

    config: QLearningConfig
    encoder: StateEncoder
    teacher: Player | None = None
    agent_file: AgentFile | None = None

    @classmethod
    def from_config(cls, config: QLearningConfig, players: Players, game_version: str) -> QLearningAgent:
        """Create the agent for `config`, whose base bot, teacher and agent file are in `players`.

        Raises:
            InputError: The agent file is malformed or does not suit the teacher, or the base bot has no choice site.
        """
        agent = cls._create_unvalidated(config, players, game_version)
        if agent.agent_file:
            assert isinstance(config, CustomizableConfig)
            validate_agent_file(config, agent.agent_file)
            source = agent._render_empty_learner(agent.agent_file.format_marked_template(config.template))
            validate_definitions(agent.agent_file, Script(agent.agent_file.path, source), get_api_version(game_version))
        return agent

    @classmethod
    def _create_unvalidated(cls, config: QLearningConfig, players: Players, game_version: str) -> QLearningAgent:
        agent_file = None
        if isinstance(config, CustomizableConfig) and config.lua:
            agent_file = AgentFile.parse_script(players[config.lua], config.section_names)
        if isinstance(config, WaitingPositionConfig):
            encoder = CallPathEncoder(players[config.base], game_version, config.positions, config.moveto_calls)
            encoder.require_choice_site()
            return cls(config, encoder, agent_file=agent_file)

        teacher = players[config.teacher] if isinstance(config, KeyPressConfig) and config.teacher else None
        if teacher and (name := find_table_entry_point(teacher.source, get_api_version(game_version))):
            raise InputError(f"the teacher {teacher.name} defines {name} through a table; write `function {name}`")
        if not agent_file:
            return cls(config, KEY_ENCODERS[config.template], teacher)
        action_names = agent_file.parse_action_names() or list(ACTIONS)
        if teacher and action_names != list(ACTIONS):
            raise InputError(
                f"a teacher requires the ACTIONS {list(ACTIONS)}, but {agent_file.path} has {action_names}"
            )
        if "name_state" not in agent_file.get_code("states"):
            return cls(config, CustomEncoder(action_names), teacher, agent_file)
        assert isinstance(config, CustomizableConfig)
        definitions = LuaDefinitions(
            agent_file.sections["states"].code, config, agent_file, get_api_version(game_version)
        )
        return cls(config, CustomEncoder(action_names, definitions.get_state_name), teacher, agent_file)

    @property
    def name(self) -> str:
        if isinstance(self.config, CustomizableConfig) and self.config.lua:
            return escape_filename(Path(self.config.lua).stem)
        return self.config.template

    @property
    def is_sample_average(self) -> bool:
        return is_sample_average(self.config, self.agent_file)

    @property
    def entry_fields(self) -> tuple[str, ...]:
        return list_entry_fields(self.config, self.agent_file)

    def render_learner(
        self,
        table: QTable,
        score: tuple[int, int] = (0, 0),
        rally_count: int = 0,
        remaining_frames: float = math.inf,
        opponent_index: int = 0,
    ) -> Script:
        report_key = create_report_key(self.config.seed)
        source = self._render_source(
            self._format_template(),
            table,
            is_learning=True,
            limits=self._compute_limits(score, rally_count, remaining_frames),
            report_key=report_key,
            teacher=self.teacher,
        )
        return Script(self.name, source, LEARNER_FILE, report_key)

    def render_bot(self, table: QTable) -> Script:
        return Script(self.config.template, self._render_source(self._format_template(), table), BOT_FILE)

    def render_sections(self, section_names: tuple[str, ...]) -> str:
        """Return these blocks of the template as the sections of an agent file."""
        template_text = format_delimiting_template(self.config.template, section_names)
        return extract_delimited_sections(self._render_empty_learner(template_text))

    def _compute_limits(self, score: tuple[int, int], rally_count: int, remaining_frames: float) -> GameLimits:
        opponent_divisor = 1 + GAME_DIVISOR_PER_OPPONENT * (len(self.config.opponent) - 1)
        grown_rallies = GAME_GROWTH_FACTOR * rally_count // max(self.config.learners, opponent_divisor)
        default_rallies = max(MIN_GAME_RALLIES, grown_rallies)
        return compute_game_limits(self.config, score, rally_count, remaining_frames, default_rallies, MAX_GAME_FRAMES)

    def _format_template(self) -> str:
        if self.agent_file:
            return self.agent_file.format_template(self.config.template)
        return format_child_template(self.config.template)

    def _render_empty_learner(self, template_text: str) -> bytes:
        limits = self._compute_limits((0, 0), 0, math.inf)
        report_key = create_report_key(self.config.seed)
        return self._render_source(
            template_text, QTable(), is_learning=True, limits=limits, report_key=report_key, teacher=self.teacher
        )

    def _render_source(self, template_text: str, table: QTable, **variables: Any) -> bytes:
        shared_variables = {
            "config": self.config,
            "header": create_header(self.config) | {"generations": table.generation},
            "teacher": None,
            "has_generations": variables.get("is_learning", False),
            **create_template_variables(self.config, self.agent_file),
        }
        variables = shared_variables | variables
        return render_agent_template(template_text, self.encoder, table, self.config.initial_q, variables)
