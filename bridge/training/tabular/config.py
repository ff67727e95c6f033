"""The config classes of tabular Q-learning. The key `template` selects one."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import field_validator, model_validator

from bridge.core.config import PositiveInteger, Real, Reference
from bridge.core.errors import InputError
from bridge.lua.call_sites import MovetoCalls
from bridge.lua.templates import hash_template_files
from bridge.training.config import PlayerRole, TrainingConfig
from bridge.training.tabular.key_encoders import KEY_ENCODERS
from bridge.training.tabular.shared_config import (
    EMBEDDING_PURPOSE,
    TUNING_TEMPLATE,
    AgentFileConfig,
    BaseBotConfig,
    TemplateName,
    UpdateRuleConfig,
)

THESIS_TEMPLATES = ("pure", "deferred", "standard")
LEARNING_SECTIONS = ("reward", "explore", "experience", "update")


class QLearningConfig(UpdateRuleConfig):
    """The keys of all variants of Q-learning that select an action in every frame, or every few frames.

    Attributes:
        template: The name of a file in lua_templates/.
    """

    template: TemplateName

    @field_validator("template")
    @classmethod
    def _reject_tuning_template(cls, template: str) -> str:
        if template == TUNING_TEMPLATE:
            raise InputError(f"{TUNING_TEMPLATE} requires `hold: rally`")
        return template

    @classmethod
    def select_class(cls, values: Mapping[str, Any]) -> type[TrainingConfig]:
        template = str(values.get("template")).lower()
        if template == "minimax":
            return MinimaxConfig
        return KeyPressConfig if template in KEY_ENCODERS else WaitingPositionConfig

    def hash_input_files(self) -> dict[str, str]:
        return hash_template_files(self.template)


class CustomizableConfig(AgentFileConfig, QLearningConfig):
    """The keys of the variants that take an agent file."""

    section_names: ClassVar[tuple[str, ...]] = LEARNING_SECTIONS

    def get_no_gain_hint(self) -> str:
        if self.template in THESIS_TEMPLATES and not self.lua:
            return "For the thesis's idea in a form that does learn, train the agent `contextual`."
        return ""


class KeyPressConfig(CustomizableConfig):
    """Q-learning whose actions are key presses.

    Attributes:
        frame_skip: The number of frames for which an action is held.
        teacher: A Lua bot that gives advice.
        advice: Whether the teacher plays every other rally (`imitation`), or its action earns a `bonus`.
        advice_points: The number of points after which the advice ends.
        advice_bonus: The extra reward for the advised action.
        imitation_runs: The number of times that each of the teacher's rallies is replayed.
    """

    description = "Q-learning that presses keys"
    section_names = ("states", "actions", *LEARNING_SECTIONS)

    frame_skip: PositiveInteger = 1
    teacher: Reference | None = None
    advice: Literal["imitation", "bonus"] = "imitation"
    advice_points: PositiveInteger = 200
    advice_bonus: Real = 5.0
    imitation_runs: PositiveInteger = 5

    @model_validator(mode="after")
    def _reject_on_policy_advice(self) -> Self:
        if self.teacher and (self.update == "sarsa" or self.has_traces):
            raise InputError("advice replays single transitions, so a teacher excludes update=sarsa and trace_decay")
        return self

    def find_inactive_keys(self) -> dict[str, str]:
        inactive_keys = super().find_inactive_keys()
        if not self.teacher:
            advice_keys = ("advice", "advice_points", "advice_bonus", "imitation_runs")
            return inactive_keys | dict.fromkeys(advice_keys, "without a teacher")
        other_form_key = "advice_bonus" if self.advice == "imitation" else "imitation_runs"
        return inactive_keys | {other_form_key: f"with advice={self.advice}"}

    def list_player_roles(self) -> list[PlayerRole]:
        roles = super().list_player_roles()
        return [*roles, PlayerRole(self.teacher, EMBEDDING_PURPOSE)] if self.teacher else roles


class MinimaxConfig(QLearningConfig):
    """Minimax-Q, whose actions are key presses.

    Attributes:
        frame_skip: The number of frames for which an action is held.
    """

    description = "minimax-Q"

    update: Literal["q"] = "q"
    frame_skip: PositiveInteger = 1

    def find_inactive_keys(self) -> dict[str, str]:
        return super().find_inactive_keys() | {"trace_decay": "in minimax-Q"}


class WaitingPositionConfig(BaseBotConfig, CustomizableConfig):
    """Q-learning that selects where a base bot waits.

    Attributes:
        moveto_calls: The calls whose argument the agent selects: those with a `constant` one, those and the calls of
            the own `serve`, or `all`.
        selection: How an action is drawn from the n best or least visited ones: `uniform`, or `literal` as the thesis
            prints it, which draws from the first n actions of the state.
    """

    description = "Q-learning on a base bot (`hold: frame`)"

    moveto_calls: MovetoCalls = "constant"
    selection: Literal["uniform", "literal"] = "uniform"
