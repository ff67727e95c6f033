"""Renders a template that contains a Q-table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bridge.lua.templates import render_template_text, to_lua_comment
from bridge.training.config import TEST_KEYS
from bridge.training.tabular.shared_config import DEFAULT_WAITING_POSITIONS, WriteBackConfig
from bridge.training.tabular.state_encoder import BaseBotEncoder, StateEncoder
from bridge.training.tabular.table import ENTRY_FIELDS, QTable

BASE_BOT_HEADING = "-- The base bot ".ljust(119, "-")
_KEYS_WITHOUT_HEADER_LINE = {"learner", "engine", "fps", "confirm", "annotate", "gauntlet", *TEST_KEYS}
_PATH_KEYS = ("base", "teacher", "lua", "rules")


def create_header(config: WriteBackConfig) -> dict[str, Any]:
    """Return the config values that a generated script lists. Files appear by name, since bots get shared."""
    header = {
        key: value
        for key, value in config.dump_active_values().items()
        if key not in _KEYS_WITHOUT_HEADER_LINE and value != {}
    }
    header |= {key: Path(header[key]).stem for key in _PATH_KEYS if key in header}
    header["opponent"] = ", ".join(Path(reference).stem for reference in config.opponent)
    if header.get("positions") == DEFAULT_WAITING_POSITIONS:
        del header["positions"]
    return header


def render_agent_template(
    template_text: str, encoder: StateEncoder, table: QTable, initial_q: float, variables: Mapping[str, Any]
) -> bytes:
    """Return the Lua source of an agent.

    Args:
        template_text: A Jinja template, which may extend the built-in ones.
        encoder: Labels the states and actions.
        table: The Q-table to write into the script.
        initial_q: The value of an action that has no entry in `table`.
        variables: The template's other variables, which parts/agent.lua.j2 lists.
    """

    def render_source(encoder: StateEncoder) -> bytes:
        shared_variables = {
            "encoder": encoder,
            "table": table,
            "initial_q": initial_q,
            "format_rows": format_rows,
            "summary": encoder.summarize_table(table, initial_q),
            "entry_fields": ENTRY_FIELDS,
            "base_bot_heading": BASE_BOT_HEADING,
            "is_learning": False,
            "has_generations": False,
            "report_key": None,
        }
        return render_template_text(template_text, **{**shared_variables, **variables})

    source = render_source(encoder)
    if isinstance(encoder, BaseBotEncoder):  # labels cite lines of the base bot, whose offset the first pass measures
        return render_source(encoder.shift_lines(count_lines_before_base_bot(source)))
    return source


def count_lines_before_base_bot(source: bytes) -> int:
    """Return the number of lines that precede the base bot in the generated script `source`."""
    return source.partition(BASE_BOT_HEADING.encode())[0].count(b"\n") + 1


def format_rows(encoder: StateEncoder, table: QTable, initial_q: float, is_learning: bool) -> str:
    """Return the rows of the Lua table, whose values must be finite. A loop in Jinja would take ten times as long.

    A script that does not learn gets only the values `q`, and only the rows that have a choice.
    """
    lines = []
    for state, row in sorted(table.rows.items()):
        if not (is_learning or (row.entries and row.action_count > 1)):
            continue
        marked_actions = encoder.list_marked_actions(row, initial_q)
        state_expression, label = encoder.format_state_expression(state), encoder.format_label_literal(state)
        lines.append(f"  {{state = {state_expression}, actions = {row.action_count}, label = {label},\n")
        for action, entry in sorted(row.entries.items()):
            fields = ", ".join([f"{name} = {value}" for name, value in entry.items() if is_learning or name == "q"])
            comment = to_lua_comment(encoder.describe_action(state, action))
            lines.append(
                f"    [{action}] = {{{fields}}}, -- {comment}{'  <-- best' if action in marked_actions else ''}\n"
            )
        lines.append("  },\n")
    return "".join(lines)
