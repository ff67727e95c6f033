"""A sweep's file: its conditions, and the config that each one gets."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from bridge.core.config import Config, Fraction, PositiveInteger, Reference, Seed, ensure_list
from bridge.core.errors import InputError, create_unknown_name_error
from bridge.core.files import OptionalPath
from bridge.core.seeds import derive_seed
from bridge.training.config import NO_LEARNER, TrainingConfig
from bridge.training.config_builder import (
    PARAMETER_PREFIX,
    build_training_config,
    list_effective_keys,
    merge_values,
    select_config_class,
)
from bridge.training.registry import is_config_file, read_agent_config

DEFAULT_THRESHOLD = 0.75
# The values of these keys in the built-in configs differ between releases. A stored sweep resumes with its own.
RELEASE_DEPENDENT_KEYS = {"rules", "macro_actions", "confidence", "rallies", "frames", "test_points"}
MAX_GRID_SIZE = 1_000
SeedCount = Annotated[PositiveInteger, Field(le=10_000)]


class Condition(Config):
    """An entry in a sweep's file.

    Attributes:
        name: Identifies it in results, and determines its trials' seeds.
        agent: The agent to train.
        bot: A bot to test as it is, in place of an agent.
        untrained: Test the agent without training it.
        seeds: The number of trials. By default, the sweep's.
        settings: Config keys of this condition alone. Each must have an effect.
        grid: Lists of values for config keys. Each combination becomes a condition.
    """

    name: str
    agent: Reference | None = None
    bot: Reference | None = None
    untrained: bool = False
    seeds: SeedCount | None = None
    settings: dict[str, Any] = {}
    grid: dict[str, Annotated[list[Any], BeforeValidator(ensure_list), Field(min_length=1)]] = {}

    @model_validator(mode="after")
    def _require_one_player(self) -> Condition:
        if (self.agent is None) == (self.bot is None):
            raise InputError(f"{self.name} needs either `agent` or `bot`")
        if self.bot and self.untrained:
            raise InputError(f"{self.name}: untrained has no effect on the bot {self.bot}; it applies to an `agent`")
        return self

    def expand_grid(self) -> list[Condition]:
        """Return one condition for each combination of the grid's values."""
        size = math.prod(map(len, self.grid.values()))
        if size > MAX_GRID_SIZE:
            raise InputError(f"the grid of {self.name} has {size:,} combinations, more than {MAX_GRID_SIZE:,}")
        if duplicate_keys := set(self.grid) & set(self.settings):
            raise InputError(f"{self.name} has {duplicate_keys.pop()} both in its settings and in its grid")
        conditions = []
        for values in product(*self.grid.values()):
            combination = dict(zip(self.grid, values, strict=True))
            name = " ".join([self.name, *(f"{key}={value}" for key, value in combination.items())])
            conditions.append(
                self.model_copy(update={"name": name, "settings": self.settings | combination, "grid": {}})
            )
        return conditions

    def build_config(
        self, shared_values: Mapping[str, Any], game: OptionalPath, stored_config: TrainingConfig | None = None
    ) -> TrainingConfig:
        """Return the config with this condition's settings, and with those `shared_values` that affect its learner.

        Args:
            shared_values: The sweep's `settings`.
            game: The installation. None is the default one.
            stored_config: The config with which an earlier release ran this condition.
        """
        defaults = read_agent_config(self.agent, game) if self.agent else {"learner": NO_LEARNER, "bot": self.bot}
        is_user_file = is_config_file(self.agent or "")
        if stored_config and not is_user_file:
            defaults |= stored_config.model_dump(include=set(defaults) & RELEASE_DEPENDENT_KEYS)
        config_class = select_config_class({**defaults, **shared_values, **self.settings})
        known_keys = {
            *config_class.model_fields,
            *(PARAMETER_PREFIX + name for name in defaults.get("parameters") or {}),
        }
        known_values = {key: value for key, value in shared_values.items() if key in known_keys}
        overrides = known_values | self.settings
        effective_keys = list_effective_keys(merge_values(config_class.adjust_defaults(defaults, overrides), overrides))
        effective_values = {key: value for key, value in known_values.items() if key in effective_keys}
        return build_training_config(defaults, effective_values | self.settings, check_defaults=is_user_file)


def _expand_grids(conditions: list[Condition]) -> list[Condition]:
    return [expanded for condition in conditions for expanded in condition.expand_grid()]


class SweepConfig(Config):
    """The content of a sweep's file.

    Attributes:
        seed: The seed from which each trial's seed is derived.
        seeds: The number of trials for each condition.
        settings: Shared config keys. Each goes to the conditions that have it.
        conditions: The conditions, with their grids expanded.
        control: The name of the condition that the others are compared with.
        threshold: The share of the rallies that a greedy learning curve is to reach.
    """

    seed: Seed = 0
    seeds: SeedCount = 1
    settings: dict[str, Any] = {}
    conditions: Annotated[list[Condition], Field(min_length=1), AfterValidator(_expand_grids)]
    control: str | None = None
    threshold: Fraction | None = None

    @model_validator(mode="after")
    def _check_names_and_seeds(self) -> SweepConfig:
        names = [condition.name for condition in self.conditions]
        if duplicates := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two conditions are called {duplicates[0]!r}")
        if self.control and self.control not in names:
            raise create_unknown_name_error("control", self.control, names)
        if "seed" in self.settings or any("seed" in condition.settings for condition in self.conditions):
            raise InputError("`settings` cannot have a seed: each trial's seed is derived from the top-level `seed`")
        return self

    def get_control_name(self) -> str:
        """Return `control`, or else the first condition that does not train, or else the first condition."""
        untrained = (condition for condition in self.conditions if condition.bot or condition.untrained)
        return self.control or next(untrained, self.conditions[0]).name

    def derive_trial_seed(self, condition: Condition, number: int) -> int:
        """Return the seed of the trial `number`, from 1, of `condition`."""
        return derive_seed(self.seed, condition.name, number)

    def build_configs(
        self, game: OptionalPath, stored_configs: Mapping[int, TrainingConfig]
    ) -> dict[str, TrainingConfig]:
        """Return each condition's config, by name. `stored_configs` has those of an earlier release's trials, by seed.

        Raises:
            InputError: A config is invalid, or a shared key has an effect on no condition.
        """
        configs = {
            condition.name: condition.build_config(
                self.settings, game, stored_configs.get(self.derive_trial_seed(condition, 1))
            )
            for condition in self.conditions
        }
        for name, config in configs.items():
            if not config.test_games:
                raise InputError(f"{name}: a sweep compares tests, so test_games must be 1 or more, not 0")
        if self.threshold is not None and not any(
            getattr(config, "eval_interval", None) for config in configs.values()
        ):
            raise InputError(f"threshold={self.threshold:g} has no effect, since no condition has an eval_interval")
        effective_keys = {key for config in configs.values() for key in list_effective_keys(config)}
        for key in self.settings:
            if key not in effective_keys:
                raise create_unknown_name_error("setting", key, effective_keys, "for every condition of the sweep")
        return configs
