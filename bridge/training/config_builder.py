"""Builds a learner's config from an agent's defaults and a user's overrides, and refuses keys without an effect."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

from bridge.core.config import validate_config
from bridge.core.errors import InputError, create_unknown_name_error
from bridge.training.config import NO_LEARNER, FixedBotConfig, TrainingConfig
from bridge.training.registry import load_learner

PARAMETER_PREFIX = "parameters."  # of a key that overrides one item of `parameters`
REMOVED_KEYS = ("stages", "pressure", "balance")  # of networks before release 0.3; a run that used them cannot resume


def select_config_class(values: Mapping[str, Any]) -> type[TrainingConfig]:
    """Return the config class of the learner that the unvalidated `values` select."""
    if values.get("learner") == NO_LEARNER and "bot" in values:
        return FixedBotConfig
    return load_learner(values).config_class.select_class(values)


def build_training_config(
    defaults: Mapping[str, Any], overrides: Mapping[str, Any], check_defaults: bool = False
) -> TrainingConfig:
    """Validate the config of a new run.

    Args:
        defaults: The agent's config values. A key that `overrides` leave without an effect is dropped.
        overrides: The user's values. Each must have an effect.
        check_defaults: Whether the user wrote `defaults` too. A key that has no effect with `overrides`, and would
            have none without them, is then refused.

    Raises:
        InputError: A value is invalid, or a key is unknown or has no effect.
    """
    config_class = select_config_class({**defaults, **overrides})
    config = merge_values(config_class.adjust_defaults(defaults, overrides), overrides)
    require_effective_keys(config, overrides)
    if check_defaults:
        ineffective_keys = set(defaults) - list_effective_keys(config) - _list_effective_default_keys(defaults)
        require_effective_keys(config, {key: value for key, value in defaults.items() if key in ineffective_keys})
    return config


def build_resumed_config(stored: Mapping[str, Any], overrides: Mapping[str, Any]) -> TrainingConfig:
    """Validate the config values `stored` in a manifest, with the user's `overrides` applied.

    Keys that an earlier release stored although the learner ignored them are dropped.
    """
    for key in REMOVED_KEYS:
        if stored.get(key):
            raise InputError(
                f"the run has {key}={stored[key]!r}, a key that release 0.3 removed, so it cannot be resumed; "
                "give it as start_from to a new run"
            )
    return merge_values(stored, overrides)


def list_effective_keys(config: TrainingConfig) -> set[str]:
    """Return the keys whose values affect a job with this `config`."""
    parameter_keys = {f"{PARAMETER_PREFIX}{name}" for name in getattr(config, "parameters", {})}
    return {*type(config).model_fields, *parameter_keys} - set(config.find_inactive_keys())


def require_effective_keys(config: TrainingConfig, values: Mapping[str, Any]) -> None:
    """Raise InputError if `config`'s class lacks a key of `values`, or if a value that is set has no effect."""
    _require_known_keys(type(config), values)
    inactive_keys = config.find_inactive_keys()
    for key, value in values.items():
        if key in inactive_keys and value not in (None, [], {}):
            raise InputError(f"{key}={value} has no effect {inactive_keys[key]}")


def _require_known_keys(config_class: type[TrainingConfig], keys: Iterable[str]) -> None:
    for key in keys:
        if ("parameters" if key.startswith(PARAMETER_PREFIX) else key) not in config_class.model_fields:
            raise create_unknown_name_error(
                "setting", key, config_class.model_fields, f"for {config_class.description}"
            )


def merge_values(defaults: Mapping[str, Any], overrides: Mapping[str, Any]) -> TrainingConfig:
    """Validate `overrides` over those `defaults` that the selected class has. A budget replaces the default ones."""
    config_class = select_config_class({**defaults, **overrides})
    overrides = _nest_parameters(defaults, overrides, config_class.model_fields)
    _require_known_keys(config_class, overrides)
    budget_keys = config_class.get_budget_keys(defaults)
    cleared_budgets = dict.fromkeys(budget_keys) if any(overrides.get(key) for key in budget_keys) else {}
    known_defaults = {
        key: value for key, value in {**defaults, **cleared_budgets}.items() if key in config_class.model_fields
    }
    return validate_config(config_class, known_defaults, overrides)


def _nest_parameters(
    defaults: Mapping[str, Any], overrides: Mapping[str, Any], config_keys: Container[str]
) -> dict[str, Any]:
    """Return `overrides` with each `parameters.NAME` moved into `parameters`, which keeps its other defaults."""
    default_parameters = defaults.get("parameters") or {}
    given_parameters = overrides.get("parameters") or {}
    if not (isinstance(default_parameters, dict) and isinstance(given_parameters, dict)):
        return dict(overrides)  # validation refuses it
    parameters = default_parameters | given_parameters
    nested = {}
    for key, value in overrides.items():
        name = key.removeprefix(PARAMETER_PREFIX)
        if name == key and name in parameters and name not in config_keys:
            raise InputError(f"{key} is a parameter of the agent, so its key is {PARAMETER_PREFIX}{key}")
        if name == key:
            nested[key] = value
        elif name in parameters:
            parameters[name] = value
        else:
            raise create_unknown_name_error("parameter", name, parameters, "in the agent's `parameters`")
    return nested | {"parameters": parameters} if parameters != default_parameters or given_parameters else nested


def _list_effective_default_keys(defaults: Mapping[str, Any]) -> set[str]:
    """Return the effective keys of `defaults` alone. If they are incomplete, return all keys of their class."""
    try:
        return list_effective_keys(merge_values(defaults, {}))
    except InputError:
        return set(select_config_class(defaults).model_fields) if "learner" in defaults else set()
