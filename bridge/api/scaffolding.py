"""`new`."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from bridge.core.errors import InputError, create_unknown_name_error
from bridge.core.files import OptionalPath, get_resource_directory, require_new_path, write_atomically
from bridge.core.options import reject_ineffective_options
from bridge.game.installation import get_builtin_bots
from bridge.lua.scripts import find_script, load_starter_bot
from bridge.training.job_runner import JobRequest, create_job
from bridge.training.registry import list_builtin_configs
from bridge.training.tabular.agent import QLearningAgent
from bridge.training.tabular.config import CustomizableConfig
from bridge.training.tuning.config import MacroActionConfig
from bridge.training.tuning.macro_agent import MacroActionAgent, create_tuning_agent

KINDS = ("bot", "agent")
COPYABLE_AGENTS = ("pure", "flappy", "landing", "deferred", "standard", "contextual")


def new(kind: str, name: str | Path, *, start: str | None = None, game: OptionalPath = None) -> list[Path]:
    """Write the files of a bot or an agent of your own, and return their paths. Nothing is overwritten.

    Args:
        kind: "bot", for NAME.lua; or "agent", for NAME.yaml and NAME.lua.
        name: The files' name, which may begin with a directory.
        start: A built-in bot to copy, such as "reduced", or a built-in tabular agent, such as "contextual". By
            default, a short starter.
        game: The program, directory or version of a game other than the system's.
    """
    if kind.lower() not in KINDS:
        raise create_unknown_name_error("kind", kind, KINDS)
    stem = str(name).removesuffix(".yaml").removesuffix(".lua")
    if not Path(stem).name:
        raise InputError(f"name={str(name)!r} has no file name for the new {kind.lower()}")
    if not start:
        reject_ineffective_options("without --from", game=game)
    if kind.lower() == "agent":
        return _write_agent(stem, start, game)
    bot = find_script(start, get_builtin_bots(game)) if start else load_starter_bot()
    bot_path = require_new_path(f"{stem}.lua")
    write_atomically(bot_path, bot.source)
    return [bot_path]


def _write_agent(stem: str, builtin_agent: str | None, game: OptionalPath) -> list[Path]:
    config_path = require_new_path(f"{stem}.yaml")
    lua_path = require_new_path(f"{stem}.lua")
    if builtin_agent:
        config_text, lua_text = _copy_builtin_agent(builtin_agent, game)
    else:
        config_text = _read_starter_file("starter.yaml")
        lua_text = _read_starter_file("starter.lua")
    write_atomically(lua_path, lua_text)
    write_atomically(config_path, f"{config_text}\nlua: {json.dumps(lua_path.name, ensure_ascii=False)}\n")
    return [config_path, lua_path]


def _read_starter_file(file_name: str) -> str:
    return (get_resource_directory("lua_templates") / file_name).read_text()


def _copy_builtin_agent(agent_name: str, game: OptionalPath) -> tuple[str, str]:
    """Return the texts of a config and of an agent file that train exactly as the built-in agent does."""
    if agent_name.lower() not in COPYABLE_AGENTS:
        raise create_unknown_name_error("agent to start from", agent_name, COPYABLE_AGENTS)
    job = create_job(JobRequest(agent_name, {}, game))
    config = job.config
    assert isinstance(config, CustomizableConfig | MacroActionConfig)
    section_names = tuple(
        name for name in config.section_names if name != "update"
    )  # it would replace the key `update`
    if isinstance(config, MacroActionConfig):
        agent = create_tuning_agent(config, job.players, job.engine.version)
        assert isinstance(agent, MacroActionAgent)
        sections = agent.render_sections(section_names)
    else:
        sections = QLearningAgent.from_config(config, job.players, job.engine.version).render_sections(section_names)
    introduction = _read_starter_file("starter.lua").partition("\n--- states")[0]
    lua_text = f"{introduction}\n{sections}"
    config_text = list_builtin_configs()[agent_name.lower()].read_text()
    return _comment_out_keys(config_text, job.config.find_inactive_keys()), lua_text


def _comment_out_keys(config_text: str, inactive_keys: Mapping[str, str]) -> str:
    """Turn the lines that set `inactive_keys` into comments, since a user's config must not have such a key."""
    for key, condition in inactive_keys.items():
        config_text = re.sub(rf"^{key}:.*", rf"# \g<0>  # has no effect {condition}", config_text, flags=re.MULTILINE)
    return config_text
