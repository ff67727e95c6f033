"""Instrumentation of a Lua bot in a traced game. It does not change how the bot plays.

A bot reports each decision with

    if blobby_bridge_trace then blobby_bridge_trace(action, describe, argument, is_constant) end

The global exists only in a traced game, after the bot has loaded. `action` is a 1-based index. `describe(argument)`
returns the state's label, the list of action names, the list of action values and, optionally, the number of decimals
of the values (default: six significant digits). If `is_constant` is true, the description is cached by `argument`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from bridge.core.engine import MAX_TRACE_ENTRIES
from bridge.lua.sandbox import Sandbox
from bridge.lua.templates import render_template
from bridge.sim.legacy_tracing import trace_legacy_decisions

TRACE_HOOK_NAME = b"blobby_bridge_trace"
# For each bot and game. Events are stored in Python, where the sandbox's memory limit does not apply.
MAX_DECISION_EVENTS = 2 * MAX_TRACE_ENTRIES
MAX_DECISION_BYTES = 256 * 2**20


def trace_moveto(sandbox: Sandbox) -> None:
    """Make `moveto` record its target. Call this before the bot loads, since it may keep the function in a local."""
    sandbox.run_trusted(render_template("sim/moveto_tracing"))


def trace_decisions(sandbox: Sandbox, source: bytes, emit: Callable[[bytes, bytes], None]) -> None:
    """Make a bot report its decisions. Call this after the bot has loaded.

    Args:
        sandbox: The sandbox that runs the bot.
        source: The bot's Lua source.
        emit: Called with a kind and a text when either changes. For b"state", the text is the label, the action names
            and the action values, separated by tabs, with "|" inside the lists. For b"action", it is the 1-based index.
    """
    limited_emit = _LimitedEmitter(emit, MAX_DECISION_EVENTS, MAX_DECISION_BYTES).emit_event
    if TRACE_HOOK_NAME in source:
        sandbox.run_trusted(render_template("sim/decisions"), limited_emit)
    else:
        trace_legacy_decisions(sandbox, source, limited_emit)


@dataclass
class _LimitedEmitter:
    """Passes events on until either limit is reached, and drops all later ones."""

    emit: Callable[[bytes, bytes], None]
    remaining_events: int
    remaining_bytes: int

    def emit_event(self, kind: bytes, text: bytes) -> None:
        self.remaining_events -= 1
        self.remaining_bytes -= len(text)
        if self.remaining_events >= 0 and self.remaining_bytes >= 0:
            self.emit(kind, text)
