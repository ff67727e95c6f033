"""The config classes of parameter tuning. The key `exploration` selects one."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from bridge.core.config import Config, Real, validate_config
from bridge.lua.templates import hash_template_files
from bridge.training.config import TrainingConfig
from bridge.training.tabular.config import QLearningConfig
from bridge.training.tabular.key_encoders import KEY_ENCODERS
from bridge.training.tabular.shared_config import (
    TUNING_TEMPLATE,
    AgentFileConfig,
    BaseBotConfig,
    EpsilonGreedyConfig,
    TemplateName,
)

MACRO_TEMPLATE = "parts/macro_agent"


class _MacroActionSwitch(Config):
    macro_actions: bool


class TuningConfig(BaseBotConfig):
    """The keys of both variants of parameter tuning.

    Attributes:
        template: Only `contextual`, which is used in any case.
        exploration: Epsilon-greedy exploration (`greedy`) or Thompson sampling (`thompson`).
        actions: Whether to tune only the hard-coded targets of `moveto` (`waiting`), or `all` parameters.
        confirm: Screen the tuned bot for forfeits, and keep the base bot unless the final test shows a gain.
        gauntlet: Also play the gauntlet with the base bot and the candidate, and let it count in the confirmation.
        annotate: Begin bot.lua with a header that lists the changes.
        macro_actions: Also learn a Q-table over shots, which may override the base bot after each touch.
    """

    template: TemplateName | None = None
    exploration: Literal["greedy", "thompson"] = "greedy"
    actions: Literal["waiting", "all"] = "waiting"
    confirm: bool = False
    gauntlet: bool = False
    annotate: bool = True
    macro_actions: bool = False

    @classmethod
    def select_class(cls, values: Mapping[str, Any]) -> type[TrainingConfig]:
        if str(values.get("template")).lower() in KEY_ENCODERS:  # it has no base bot, so its class refuses `hold`
            return QLearningConfig.select_class(values)
        if str(values.get("exploration")).lower() != "thompson":
            return GreedyTuningConfig
        switch = validate_config(_MacroActionSwitch, {"macro_actions": values.get("macro_actions", False)})
        return MacroActionConfig if switch.macro_actions else ThompsonTuningConfig

    def find_inactive_keys(self) -> dict[str, str]:
        inactive_keys = super().find_inactive_keys()
        if self.template not in (None, TUNING_TEMPLATE):
            inactive_keys["template"] = f"with hold=rally, which always uses the template {TUNING_TEMPLATE}"
        if self.actions == "all":
            inactive_keys["positions"] = "with actions=all"
        if not (self.confirm and self.test_games):
            inactive_keys["gauntlet"] = "without confirm and a test"
        if self.exploration == "greedy":
            inactive_keys["macro_actions"] = "with exploration=greedy"
        return inactive_keys

    def requires_confirmation(self) -> bool:
        return self.confirm

    def requires_gauntlet(self) -> bool:
        return self.gauntlet

    def hash_input_files(self) -> dict[str, str]:
        return hash_template_files(TUNING_TEMPLATE)


class GreedyTuningConfig(EpsilonGreedyConfig, TuningConfig):
    """Tuning in which an action's value is the mean of its discounted returns."""

    description = "parameter tuning with greedy exploration"


class ThompsonTuningConfig(TuningConfig):
    """Tuning in which an action's value is its effect on the log-odds of winning the point.

    Attributes:
        confidence: The finished bot has a changed value only if that is a gain with at least this probability.
    """

    description = "parameter tuning with Thompson sampling"

    confidence: Annotated[Real, Field(ge=0.5, lt=1)] = 0.8


class MacroActionConfig(AgentFileConfig, ThompsonTuningConfig):
    """Tuning together with Q-learning over macro-actions. A step of the latter lasts from one decision to the next.

    Attributes:
        deviation_cost: By how much a macro-action's value must exceed the base bot's to override it. By default,
            the smallest cost that leaves more than half of the decisions to the base bot.
    """

    description = "contextual Q-learning with macro-actions"
    section_names = ("states", "macro_actions", "reward", "explore", "update")

    deviation_cost: Annotated[Real, Field(ge=0)] | None = None

    def find_inactive_keys(self) -> dict[str, str]:
        return super().find_inactive_keys() | {"annotate": "with macro_actions, whose bot always has a header"}

    def hash_input_files(self) -> dict[str, str]:
        return hash_template_files(MACRO_TEMPLATE)
