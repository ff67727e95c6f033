"""Loading a Lua bot into a simulated game."""

from collections.abc import Callable
from ctypes import c_float
from dataclasses import dataclass
from typing import Any

import numpy as np

from bridge.core.engine import MAX_OUTPUT_LINES, MAX_TRACE_ENTRIES, MAX_TRACE_ENTRY_LENGTH
from bridge.core.events import Event, OutputEvent, ReportEvent, ScriptErrorEvent, TraceEvent
from bridge.core.players import PythonPolicy, Script
from bridge.lua.channel import ReportReader
from bridge.lua.luajit_sandbox import LuaJitState
from bridge.lua.sandbox import Sandbox
from bridge.sim.lua_script import LuaScript, parse_runtime_error
from bridge.sim.simulated_version import SimulatedVersion
from bridge.sim.tracing import trace_decisions, trace_moveto

_BOT_CHUNK_NAME = "bot"
_POLICY_BINDING = b"""
local box, select_action = ...
function box.env.select_python_action(is_rally_start, observation)
  return select_action(is_rally_start, table.unpack(observation))
end
"""


@dataclass(frozen=True)
class PlayerSlot:
    """The player on `side` of game number `index`, in the arrays from `create_game_states`."""

    game_states: np.ndarray
    player_states: np.ndarray
    index: int
    side: int

    @property
    def player_state(self) -> Any:
        return self.player_states[self.index, self.side]

    @property
    def game_state_address(self) -> int:
        return self.game_states[self.index :].ctypes.data


class LuaBot(LuaScript):
    """A bot that is loaded into its own sandbox and attached to a player slot.

    Keep a reference for as long as the slot is used, because the slot's record points into the Lua state.

    Args:
        bot: The bot to load.
        simulated_version: The game version whose API the bot gets.
        slot: The player that the bot controls. Its handicap must be set already.
        points: The result of `getScoreToWin()`.
        emit: Receives the bot's output, reports, errors and trace events.
        traced: Whether to emit trace events and record the targets of `moveto`.
        jit_state: The LuaJIT state to load the bot into. With None, it gets a new state of the game's Lua version.

    Raises:
        InputError: If the bot raises an error while it loads.
    """

    def __init__(
        self,
        bot: Script | PythonPolicy,
        simulated_version: SimulatedVersion,
        slot: PlayerSlot,
        points: int,
        emit: Callable[[Event], None],
        traced: bool = False,
        jit_state: LuaJitState | None = None,
    ) -> None:
        super().__init__(bot.name, simulated_version, slot.player_states[slot.index, slot.side :], jit_state)
        sandbox = self._sandbox
        player_state = slot.player_state
        player_state["side"] = slot.side
        player_state["game_state_address"] = slot.game_state_address
        player_state["is_lua"] = True

        listener = _BotListener(bot, slot, emit, traced)
        self._install_api(listener.on_print, listener.on_error, slot.side, int(player_state["strength"]), points)
        if isinstance(bot, PythonPolicy):
            _bind_policy(sandbox, bot)
        self._run_api_scripts("bot")
        if traced:
            trace_moveto(sandbox)
        self._run_script(bot.source, _BOT_CHUNK_NAME)
        if traced:
            trace_decisions(sandbox, bot.source, listener.on_decision)

        self._has_on_bounce = sandbox.state.lupa.lua_type(sandbox.env[b"OnBounce"]) == "function"
        self.attach_to(player_state)

    def attach_to(self, record: Any) -> None:
        super().attach_to(record)
        record["has_on_bounce"] = self._has_on_bounce


class _BotListener:
    """Converts one bot's prints, errors and decisions to events, up to the limits on their counts."""

    def __init__(
        self, bot: Script | PythonPolicy, slot: PlayerSlot, emit: Callable[[Event], None], traced: bool
    ) -> None:
        self._side = slot.side
        self._emit = emit
        self._frame_view = slot.game_states["frame"][slot.index :]  # its first item is the current frame
        self._remaining_output_lines = MAX_OUTPUT_LINES
        self._remaining_trace_entries = MAX_TRACE_ENTRIES if traced else 0
        self._report_reader = ReportReader(bot.report_key) if isinstance(bot, Script) and bot.report_key else None

    def on_print(self, value: float | bytes) -> None:
        if self._report_reader:
            if (report_values := self._report_reader.feed(float(value))) is not None:
                self._emit(ReportEvent(self._side, report_values))
        elif self._remaining_output_lines or self._remaining_trace_entries:
            # Game 1.0 prints a number as a float32 with 6 digits.
            text = value.decode(errors="replace") if isinstance(value, bytes) else f"{c_float(value).value:g}"
            self._emit_trace_event("print", text)
            if self._remaining_output_lines:
                self._remaining_output_lines -= 1
                self._emit(OutputEvent(self._side, text.partition("\n")[0]))

    def on_error(self, text: bytes) -> None:
        line, message = parse_runtime_error(text, _BOT_CHUNK_NAME)
        self._emit(ScriptErrorEvent(self._side, line, message))
        self._emit_trace_event("error", f"line {line}: {message}" if line else message)

    def on_decision(self, kind: bytes, text: bytes) -> None:
        self._emit(TraceEvent(self._frame_view.item(0), self._side, kind.decode(), text.decode(errors="replace")))

    def _emit_trace_event(self, kind: str, text: str) -> None:
        if self._remaining_trace_entries:
            self._remaining_trace_entries -= 1
            self._emit(TraceEvent(self._frame_view.item(0), self._side, kind, text[:MAX_TRACE_ENTRY_LENGTH]))


def _bind_policy(sandbox: Sandbox, bot: PythonPolicy) -> None:
    """Define the Lua global `select_python_action`, through which the bot's source gets each action from its policy."""
    run_policy = bot.policy.create_runner(1)

    def select_action(is_rally_start: bool, *observation: float) -> int:
        return int(run_policy(np.array([observation], np.float32), np.array([is_rally_start]))[0])

    sandbox.run_trusted(_POLICY_BINDING, select_action)
