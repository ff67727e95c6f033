"""A tuning agent: generates the learner's, the tuned bot's and the adaptive bot's Lua from a config and a table."""

import math
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from bridge.core.players import Script
from bridge.core.versions import get_api_version
from bridge.lua.channel import create_report_key
from bridge.lua.parameters import TunableBot
from bridge.training.learner import Players
from bridge.training.results import BOT_FILE
from bridge.training.tabular.agent_file import AgentFile, format_child_template
from bridge.training.tabular.budget import compute_game_limits
from bridge.training.tabular.rendering import create_header, render_agent_template
from bridge.training.tabular.shared_config import TUNING_TEMPLATE
from bridge.training.tabular.table import QTable, Row
from bridge.training.tabular.write_back import LEARNER_FILE, WriteBackAgent
from bridge.training.tuning.config import GreedyTuningConfig, ThompsonTuningConfig, TuningConfig
from bridge.training.tuning.parameter_space import ParameterEncoder, is_parameter_state
from bridge.training.tuning.selection import PosteriorSelector, select_greedy_action

# Games are short and about equally long, so that parallel learners exchange their updates often.
GAME_RALLIES = 250
# A game ends at the first point after this many frames, or after this fraction of the budget `frames` if that is more.
# Each game starts with no compiled Lua, so short games waste time.
MIN_GAME_FRAMES = 150_000
GAME_BUDGET_FRACTION = 0.01
# The maximum mean weight of a row's entries in adaptive.lua. It equals about 12 even points, so that the evidence
# against a new opponent soon outweighs the stored evidence.
MAX_ADAPTIVE_WEIGHT = 3.0


@dataclass(frozen=True)
class TuningAgent(WriteBackAgent):
    """An agent that holds one value of each parameter of its base bot for a rally, and learns from the point.

    Attributes:
        config: The agent's config.
        encoder: Maps states and actions to parameters and values.
        initial_q: The value of an action that was never tried. Only greedy exploration uses it.
        base_error_lines: The lines at which the unchanged base bot is known to raise errors.
        agent_file: The user's Lua. Only an agent with macro-actions can have one.
    """

    side_count = 2

    config: TuningConfig
    encoder: ParameterEncoder
    initial_q: float = 0.0
    base_error_lines: frozenset[int | None] = frozenset()
    agent_file: AgentFile | None = None

    @classmethod
    def from_config(cls, config: TuningConfig, players: Players, game_version: str) -> TuningAgent:
        """Create the agent for `config`, whose base bot is in `players`."""
        bot = TunableBot(players[config.base], config.positions if config.actions == "waiting" else [])
        bot.entry_points.require_isolated(get_api_version(game_version))
        if isinstance(config, GreedyTuningConfig):
            select_action = partial(select_greedy_action, initial_q=config.initial_q)
            return cls(config, ParameterEncoder(bot, game_version, select_action), config.initial_q)
        assert isinstance(config, ThompsonTuningConfig)
        return cls(config, ParameterEncoder(bot, game_version, PosteriorSelector(config.confidence)))

    @property
    def name(self) -> str:
        return self.config.template or TUNING_TEMPLATE

    def freeze_parameters(self, states: Collection[int]) -> TuningAgent:
        """Return a copy whose learner leaves the code of the parameters `states` as it is."""
        encoder = copy(self.encoder)
        encoder.bot = encoder.bot.freeze_parameters(states)
        return replace(self, encoder=encoder)

    def render_learner(
        self,
        table: QTable,
        score: tuple[int, int] = (0, 0),
        rally_count: int = 0,
        remaining_frames: float = math.inf,
        opponent_index: int = 0,
    ) -> Script:
        report_key = create_report_key(self.config.seed)
        source = self._render_learning_source(
            table,
            limits=compute_game_limits(
                self.config, score, rally_count, remaining_frames, GAME_RALLIES, self._game_frames
            ),
            report_key=report_key,
            baseline_state=-opponent_index,
        )
        return Script(self.name, source, LEARNER_FILE, report_key)

    @property
    def _game_frames(self) -> int:
        return max(MIN_GAME_FRAMES, round((self.config.frames or 0) * GAME_BUDGET_FRACTION))

    def render_bot(self, table: QTable) -> Script:
        """Return the base bot's source with the best values of `table`."""
        source = self.encoder.render_base_bot(self.encoder.select_changed_actions(table))
        if self.config.annotate and table.rows:
            source = self._render_source(format_child_template("parts/tuned_bot"), table, tuned_source=source)
        return Script(self.name, source, BOT_FILE)

    def render_adaptive_bot(self, table: QTable) -> Script:
        """Return a bot that starts from `table`, continues to learn in the unmodified game, and reports nothing."""
        rows = {state: _limit_weights(row) if is_parameter_state(state) else row for state, row in table.rows.items()}
        source = self._render_learning_source(QTable(rows=rows), baseline_state=0)
        return Script("adaptive", source)

    def render_non_exploring_learner(self) -> Script:
        """Return a learner that always selects the original values, draws no random number, and reports nothing."""
        source = self._render_source(
            format_child_template(TUNING_TEMPLATE), QTable(), is_learning=True, baseline_state=0, is_exploring=False
        )
        return Script(self.name, source)

    def _render_learning_source(self, table: QTable, **variables: Any) -> bytes:
        return self._render_source(format_child_template(TUNING_TEMPLATE), table, is_learning=True, **variables)

    def _render_source(self, template_text: str, table: QTable, /, **variables: Any) -> bytes:
        shared_variables = {
            "config": self.config,
            "header": create_header(self.config),
            "is_exploring": True,
            "base_bot_has_errors": bool(self.base_error_lines),
        }
        variables = shared_variables | variables
        return render_agent_template(template_text, self.encoder, table, self.initial_q, variables)


def _limit_weights(row: Row) -> Row:
    """Return `row` with its weights scaled down to a mean of at most MAX_ADAPTIVE_WEIGHT."""
    total_weight = sum(entry["weight"] for entry in row.entries.values())
    scale = min(1, MAX_ADAPTIVE_WEIGHT * row.action_count / max(total_weight, 1))
    entries = {action: entry | {"weight": entry["weight"] * scale} for action, entry in row.entries.items()}
    return Row(action_count=row.action_count, entries=entries)
