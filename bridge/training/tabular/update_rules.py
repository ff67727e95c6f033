"""What an agent's update rule needs from the template and the write-back, and the checks of a user's own rule."""

import re
from typing import Any

from bridge.core.errors import InputError
from bridge.training.tabular.agent_file import INVALID_STATE_FUNCTION, AgentFile
from bridge.training.tabular.shared_config import AgentFileConfig, UpdateRuleConfig
from bridge.training.tabular.table import ENTRY_FIELDS

MAX_OWN_FIELDS = 16
_DOUBLE_Q_FIELDS = ("q_a", "q_b")
_RESERVED_FIELDS = (*ENTRY_FIELDS, "row", "changed")
_LUA_KEYWORDS = (
    "and break do else elseif end false for function goto if in local nil not or repeat return then true until while"
)


def list_entry_fields(config: UpdateRuleConfig, agent_file: AgentFile | None) -> tuple[str, ...]:
    """Return the fields of a Q-table entry that the write-back stores."""
    if agent_file and _has_own_update(agent_file):
        return (*ENTRY_FIELDS, *agent_file.parse_string_list("update", "FIELDS"))
    return (*ENTRY_FIELDS, *_DOUBLE_Q_FIELDS) if config.update == "double_q" else ENTRY_FIELDS


def is_sample_average(config: UpdateRuleConfig, agent_file: AgentFile | None) -> bool:
    """Return whether each value is the unweighted mean of its targets."""
    has_plain_update = config.update in ("q", "sarsa") and not config.has_traces and not _has_own_update(agent_file)
    return has_plain_update and not config.learning_rate


def create_template_variables(config: UpdateRuleConfig, agent_file: AgentFile | None) -> dict[str, Any]:
    """Return the variables of parts/agent.lua.j2 that depend on the update rule and the agent file."""
    has_own_update = _has_own_update(agent_file)
    return {
        "agent_file": agent_file,
        "invalid_state_function": INVALID_STATE_FUNCTION,
        "has_own_update": has_own_update,
        "needs_next_action": has_own_update or config.update == "sarsa" or config.has_traces,
        "entry_fields": list_entry_fields(config, agent_file),
    }


def validate_agent_file(config: AgentFileConfig, agent_file: AgentFile) -> None:
    """Raise InputError if `agent_file` would ignore a key of `config`, or lose a value between games."""
    path = agent_file.path
    used_parameters = set(re.findall(r"(?<![\w.])parameters\.(\w+)", agent_file.get_code(*agent_file.sections)))
    for name in sorted(used_parameters ^ set(config.parameters)):
        if name in used_parameters:
            raise InputError(f"{path} reads parameters.{name}, which the config's `parameters` does not have")
        raise InputError(f"the parameter {name} has no effect, since {path} never reads parameters.{name}")
    experience = agent_file.get_code("experience")
    if (config.update == "sarsa" or config.has_traces) and experience and "next_action" not in experience:
        raise InputError(
            f"{path}: SARSA and traces need the next action, so `experience` must take next_action as its sixth "
            "argument, and pass it to `learn` as the fifth"
        )
    if _has_own_update(agent_file):
        _validate_own_update(config, agent_file)


def _validate_own_update(config: AgentFileConfig, agent_file: AgentFile) -> None:
    location = f"{agent_file.path}:{agent_file.sections['update'].first_line - 1}"
    if config.update != "q" or config.has_traces:
        raise InputError(
            f"{location}: the section update replaces the rule, so the config needs `update: q` and no trace_decay, "
            f"not update={config.update} and trace_decay={config.trace_decay:g}"
        )
    fields = agent_file.parse_string_list("update", "FIELDS")
    if len(fields) > MAX_OWN_FIELDS:
        raise InputError(f"{location}: FIELDS has {len(fields)} names, more than {MAX_OWN_FIELDS}")
    for field in fields:
        is_identifier = field.isascii() and field.isidentifier() and field not in _LUA_KEYWORDS.split()
        if not is_identifier or field in _RESERVED_FIELDS:
            raise InputError(
                f"{location}: {field!r} in FIELDS must be a Lua name other than {', '.join(_RESERVED_FIELDS)}"
            )
    for field in re.findall(r"\bq_entry\.(\w+)", agent_file.get_code("update")):
        if field not in (*fields, *_RESERVED_FIELDS):
            raise InputError(
                f'{location}: q_entry.{field} would be lost between games; add `local FIELDS = {{"{field}"}}`'
            )


def _has_own_update(agent_file: AgentFile | None) -> bool:
    return agent_file is not None and "update" in agent_file.sections
