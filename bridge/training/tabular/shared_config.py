"""The groups of config keys that Q-learning and parameter tuning share."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from bridge.core.config import Fraction, Integer, Points, PositiveInteger, Real, Reference, ensure_list
from bridge.core.errors import InputError, create_unknown_name_error
from bridge.core.files import get_resource_directory
from bridge.training.config import PlayerRole, TrainingConfig

TUNING_TEMPLATE = "contextual"
DEFAULT_WAITING_POSITIONS = list(range(32, 357, 6))  # as in the thesis
EMBEDDING_PURPOSE = "be written into a Lua agent"  # the PlayerRole.lua_purpose of a base bot or a teacher
_TEMPLATE_SUFFIX = ".lua.j2"


def _validate_template_name(name: str) -> str:
    paths = get_resource_directory("lua_templates").glob(f"*{_TEMPLATE_SUFFIX}")
    builtin_names = [path.name.removesuffix(_TEMPLATE_SUFFIX) for path in paths]
    if name.lower() not in builtin_names:
        raise create_unknown_name_error("template", name, builtin_names)
    return name.lower()


TemplateName = Annotated[str, AfterValidator(_validate_template_name)]
Positions = Annotated[list[Integer], BeforeValidator(ensure_list), Field(min_length=1, max_length=400)]


class WriteBackConfig(TrainingConfig):
    """The keys of the write-back loop. The first budget that is spent ends the training.

    Attributes:
        learners: The number of games that start from the same table in each round.
        points: A budget: one side has this many points and leads by two.
        rallies: A budget: the number of rallies, whoever wins them.
        frames: A budget: the number of frames.
        points_per_game: A fixed number of rallies for each game. By default, the agent chooses.
        eval_interval: The number of rallies between evaluations of the greedy policy during training.
        eval_rallies: The number of rallies in each such evaluation, against each opponent.
    """

    learners: Annotated[PositiveInteger, Field(le=256)] = 1
    points: Points | None = 100
    rallies: PositiveInteger | None = None
    frames: PositiveInteger | None = None
    points_per_game: PositiveInteger | None = None
    eval_interval: PositiveInteger | None = None
    eval_rallies: PositiveInteger = 50

    @model_validator(mode="after")
    def _require_budget(self) -> Self:
        if not (self.points or self.minutes or self.rallies or self.frames):
            raise InputError("the config has no budget: set `points`, `rallies`, `frames` or `minutes`")
        return self

    @classmethod
    def get_budget_keys(cls, values: Mapping[str, Any]) -> set[str]:
        return {"minutes", "points", "rallies", "frames"}

    def find_inactive_keys(self) -> dict[str, str]:
        return super().find_inactive_keys() | ({} if self.eval_interval else {"eval_rallies": "without eval_interval"})


class EpsilonGreedyConfig(WriteBackConfig):
    """The keys of an agent that estimates discounted returns and explores epsilon-greedily.

    Attributes:
        initial_q: The value of an action that was never tried.
        gamma: The discount factor.
        greed: The probability of selecting a greedy action, which is 1 - epsilon.
        step_reward: The reward for a step that ends no point.
        win_reward: The reward for a won point.
        lose_reward: The reward for a lost point.
    """

    initial_q: Real = 0.0
    gamma: Fraction = 0.7
    greed: Fraction = 0.8
    step_reward: Real = -0.1
    win_reward: Real = 1.0
    lose_reward: Real = -100.0


class UpdateRuleConfig(EpsilonGreedyConfig):
    """The keys of an agent that learns from transitions.

    Attributes:
        update: The update rule: Speedy Q-learning as published (`azar`) or as the thesis prints it (`literal`),
            Q-learning (`q`), `sarsa`, or Double Q-learning (`double_q`).
        learning_rate: The step size of the last three rules. By default, 1 over the entry's number of updates.
        learning_rate_decay: The factor by which each update multiplies `learning_rate`.
        trace_decay: Lambda, the decay of the eligibility traces of `q` and `sarsa`. With 0 there are none.
        idle_serve_frames: The number of frames without a serve after which the agent's action is overridden.
    """

    update: Literal["azar", "literal", "q", "sarsa", "double_q"] = "azar"
    learning_rate: Annotated[Real, Field(gt=0, le=1)] | None = None
    learning_rate_decay: Fraction = 1.0
    trace_decay: Fraction = 0.0
    idle_serve_frames: Annotated[Integer, Field(ge=0, le=1_000)] = 150

    @property
    def has_traces(self) -> bool:
        return self.trace_decay > 0 and "trace_decay" not in self.find_inactive_keys()

    def find_inactive_keys(self) -> dict[str, str]:
        inactive_keys = super().find_inactive_keys()
        if self.update in ("azar", "literal"):
            condition = f"with update={self.update}, which sets its own rates; use update=q"
            inactive_keys |= dict.fromkeys(("learning_rate", "learning_rate_decay"), condition)
        elif not self.learning_rate:
            inactive_keys["learning_rate_decay"] = "without a learning_rate"
        if self.update not in ("q", "sarsa"):
            inactive_keys["trace_decay"] = f"with update={self.update}; use update=q or update=sarsa"
        return inactive_keys


class AgentFileConfig(UpdateRuleConfig):
    """The keys of an agent whose Lua a user can replace, section by section.

    Attributes:
        section_names: The sections that the file `lua` may have.
        lua: A user's agent file, whose sections replace the template's blocks.
        parameters: Numbers that this file reads as `parameters.NAME`. The key `parameters.NAME` overrides one.
    """

    section_names: ClassVar[tuple[str, ...]]

    lua: Reference | None = None
    parameters: dict[Annotated[str, Field(pattern=r"^[a-z_][a-z0-9_]*$")], Real] = {}

    def find_inactive_keys(self) -> dict[str, str]:
        return super().find_inactive_keys() | ({} if self.lua else {"parameters": "without an agent file `lua`"})

    def list_player_roles(self) -> list[PlayerRole]:
        roles = super().list_player_roles()
        return [*roles, PlayerRole(self.lua, is_code=True)] if self.lua else roles


class BaseBotConfig(WriteBackConfig):
    """The keys of an agent that keeps the logic of a base bot.

    Attributes:
        base: The base bot.
        hold: For how long an action is held. Q-learning holds it for a `frame`, or until the `state` changes.
            `rally` selects parameter tuning.
        positions: The x coordinates that may replace a hard-coded target of `moveto`.
    """

    base: Reference = "reduced"
    hold: Literal["frame", "state", "rally"] = "frame"
    positions: Positions = DEFAULT_WAITING_POSITIONS

    def list_player_roles(self) -> list[PlayerRole]:
        return [*super().list_player_roles(), PlayerRole(self.base, EMBEDDING_PURPOSE)]

    def get_base_bot(self) -> str:
        return self.base
