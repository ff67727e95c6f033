"""Looks up learners by their config values, and agent configs by name."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from bridge.core.config import read_yaml
from bridge.core.errors import create_unknown_name_error, require_extra
from bridge.core.files import OptionalPath, escape_filename, get_resource_directory
from bridge.players.resolver import read_config_file
from bridge.training.learner import Learner

# By the value of the config key `learner`. Each module defines LEARNER. Its package has a module `report` with
# create_report_sections, and may define REQUIRED_EXTRAS, which maps module names to the extras that install them.
LEARNER_MODULES = {
    "tabular": "bridge.training.tabular.trainer",
    "linear": "bridge.training.neural.linear",
    "dqn": "bridge.training.neural.dqn",
    "reinforce": "bridge.training.neural.reinforce",
    "imitation": "bridge.training.imitation.trainer",
    "ppo": "bridge.training.neural.ppo",
    "league": "bridge.training.neural.league",
}
TUNING_MODULE = "bridge.training.tuning.trainer"  # `learner: tabular` with `hold: rally`


def get_learner_package(values: Mapping[str, Any]) -> str:
    """Return the name of the package that has the learner for the config `values`, without importing it."""
    return _get_learner_module(values).rpartition(".")[0]


def load_learner(values: Mapping[str, Any]) -> Learner:
    """Import the learner for the config `values`.

    Raises:
        InputError: `values["learner"]` is unknown.
        BridgeError: The learner needs an extra that is not installed.
    """
    package = import_module(get_learner_package(values))
    for module, extra in getattr(package, "REQUIRED_EXTRAS", {}).items():
        require_extra(module, extra)
    return import_module(_get_learner_module(values)).LEARNER


def _get_learner_module(values: Mapping[str, Any]) -> str:
    name = str(values.get("learner")).lower()
    if name not in LEARNER_MODULES:
        raise create_unknown_name_error("learner", values.get("learner"), LEARNER_MODULES)
    if name == "tabular" and str(values.get("hold")).lower() == "rally":
        return TUNING_MODULE
    return LEARNER_MODULES[name]


def is_config_file(agent: str) -> bool:
    """Return whether `agent` is the path of a user's YAML file, as opposed to the name of a built-in config."""
    return agent.lower().endswith((".yaml", ".yml"))


def get_agent_name(agent: str) -> str:
    """Return the name under which runs of `agent`, a built-in config's name or a path, are stored."""
    return escape_filename(Path(agent).stem).lower()


def list_builtin_configs() -> dict[str, Path]:
    """Return the files in configs/, by agent name."""
    return {path.stem: path for path in sorted(get_resource_directory("configs").glob("*.yaml"))}


def read_agent_config(agent: str, game: OptionalPath = None) -> dict[str, Any]:
    """Read the unvalidated config values of an agent.

    Args:
        agent: The name of a built-in config, or the path of a YAML file.
        game: The installation whose built-in bot names must not be taken for paths.
    """
    if is_config_file(agent):
        return read_config_file(agent, game)
    configs = list_builtin_configs()
    if agent.lower() not in configs:
        raise create_unknown_name_error("agent", agent, configs)
    return read_yaml(configs[agent.lower()])
