"""Parses the output of the real game, with the harness around its bots and rules, into events."""

import re
import time
from collections.abc import Iterator

from bridge.core.engine import GameSetup, Transcript, is_tied
from bridge.core.events import (
    LEFT,
    RIGHT,
    EndEvent,
    Event,
    KeysEvent,
    OutputEvent,
    PointEvent,
    RallyEndState,
    ReportEvent,
    ScriptErrorEvent,
    TerminationReason,
)
from bridge.core.players import Script
from bridge.core.versions import ApiVersion
from bridge.game.display import MAX_QUOTED_OUTPUT_LENGTH
from bridge.game.harness import PADDING, OutputMarkers
from bridge.game.home import RULES_FILE, get_script_names
from bridge.lua.channel import ReportReader
from bridge.lua.error_messages import parse_error_message

MAX_TRANSCRIPT_BYTES = 16_000_000
_LUA_ERROR_PREFIX = b"Lua Error: "
_START_ERROR_PREFIXES = (b"Script Error", b"X Error", b"terminate called")
_SIDES_BY_ERROR_PREFIX = {f"{side}@": side for side in (LEFT, RIGHT)}  # added by harness/bot.lua.j2

# What print_status in harness/referee.lua.j2 prints after the marker.
_STATUS_LINE_PATTERN = (
    rb" (?P<status>\w+) (?P<frame>\d+) (?P<left_score>\d+) (?P<right_score>\d+) (?P<target_score>-?\d+)"
    rb" (?P<rally_count>\d+) (?P<rally_hash>\d+) (?P<rally_end_state>[-\d ]+) \[(?P<key_masks>\d*)\]"
)
# The outcome and the forfeiting side for each status that ends a game.
_FINAL_STATUSES: dict[bytes, tuple[TerminationReason, int | None]] = {
    b"finished": ("finished", None),
    b"endless": ("endless", None),
    b"stopped": ("stopped", None),
    b"left_stalled": ("stalled", LEFT),
    b"right_stalled": ("stalled", RIGHT),
}


class MatchStartError(Exception):
    """The game printed an error before the match. It would wait forever, or play without the referee."""


class OutputParser:
    """The incremental parser of one launch's output.

    Attributes:
        markers: The markers that the harness prints.
        transcript: Receives the raw output, without the padding.
        are_bots_loaded: Whether the last bot has printed `markers.loaded`.
        heartbeat_count: Increases with each line that shows that no script hangs.
        last_called_side: The side that printed `markers.called` last, unless that call has returned.
        score: The latest score, as (left, right).
    """

    def __init__(
        self, game: GameSetup, api_version: ApiVersion, markers: OutputMarkers, transcript: Transcript, window: bool
    ) -> None:
        self.markers = markers
        self.transcript = transcript
        self.are_bots_loaded = False
        self.heartbeat_count = 0
        self.last_called_side: int | None = None
        self.score = (0, 0)

        self._number_prefix = api_version.number_prefix
        self._padding_line = self._number_prefix + PADDING.encode()
        self._status_line_pattern = re.compile(markers.referee.encode() + _STATUS_LINE_PATTERN)
        self._sides_by_chunk_name: dict[str | None, int | None] = {f"rules/{RULES_FILE}".removesuffix(".lua"): None}
        for side, script_name in enumerate(get_script_names(game, window)):
            self._sides_by_chunk_name[f"scripts/{script_name}"] = side
        self._report_readers = {
            side: ReportReader(bot.report_key)
            for side, bot in enumerate(game.bots)
            if isinstance(bot, Script) and bot.report_key
        }

        self._start_time: float | None = None
        self._frame = 0
        self._rally_count = 0
        self._target_score = game.points
        self._reporting_side: int | None = None  # the side whose report is incomplete
        self._printing_side: int | None = None  # the side whose output the next line is
        self._incomplete_line = b""
        transcript.output += api_version.log_header
        self._output_start = len(transcript.output)

    @property
    def has_started(self) -> bool:
        """Whether the referee has printed its first status line."""
        return self._start_time is not None

    def feed(self, output: bytes) -> Iterator[Event]:
        """Yield the events of the lines that `output` completes. Raise MatchStartError if the match cannot start."""
        *lines, self._incomplete_line = (self._incomplete_line + output).split(b"\n")
        for line in lines:
            if line == self._padding_line and self._printing_side is None:
                continue
            if len(self.transcript.output) < MAX_TRANSCRIPT_BYTES:
                self.transcript.output += line + b"\n"
            yield from self._parse_line(line)

    def get_output_tail(self) -> str:
        """Return the end of the output so far, for an error message."""
        tail = self.transcript.output[self._output_start :][-MAX_QUOTED_OUTPUT_LENGTH:]
        return tail.decode(errors="replace").strip()

    def create_end_event(self, outcome: TerminationReason, forfeiting_side: int | None = None) -> EndEvent:
        """Return the event that ends the game at the latest reported frame."""
        seconds = 0.0 if self._start_time is None else time.perf_counter() - self._start_time
        return EndEvent(outcome, self._frame, seconds, forfeiting_side, self._target_score, self.score)

    def _parse_line(self, line: bytes) -> Iterator[Event]:
        if self._printing_side is not None:
            side = self._printing_side
            self._printing_side = None
            yield OutputEvent(side, line.removeprefix(self._number_prefix).decode(errors="replace"))
        elif self._reporting_side is None and (match := self._status_line_pattern.search(line)):
            yield from self._parse_status_line(match)
        elif line.startswith(_START_ERROR_PREFIXES) and not self.has_started:
            raise MatchStartError
        elif line.startswith(_LUA_ERROR_PREFIX):
            error = self._parse_script_error(line.removeprefix(_LUA_ERROR_PREFIX).decode(errors="replace"))
            yield error
            if error.message.endswith("stack overflow"):  # endless recursion, which would make every frame slow
                yield self.create_end_event("hung", error.side)
        elif line.startswith(self._number_prefix):
            try:
                number = float(line.removeprefix(self._number_prefix))
            except ValueError:
                return  # one of the game's own log messages
            yield from self._parse_number(number)

    def _parse_number(self, number: float) -> Iterator[Event]:
        if (reporting_side := self._reporting_side) is not None:
            self.heartbeat_count += 1
            if (values := self._report_readers[reporting_side].feed(number)) is not None:
                self._reporting_side = None
                yield ReportEvent(reporting_side, values)
        elif number in self.markers.output:
            self._printing_side = self.markers.output.index(int(number))
        elif number in self.markers.called:
            self.last_called_side = self.markers.called.index(int(number))
        elif number == self.markers.returned:
            self.last_called_side = None
        elif number == self.markers.loaded:
            self.are_bots_loaded = True
        else:
            for side, reader in self._report_readers.items():
                reader.feed(number)
                if reader.is_in_report:
                    self._reporting_side = side

    def _parse_status_line(self, match: re.Match[bytes]) -> Iterator[Event]:
        self._target_score = int(match["target_score"])  # the rules may have changed it
        self.heartbeat_count += 1
        if self._start_time is None:
            self._start_time = time.perf_counter()
        frame = int(match["frame"])
        if frame < self._frame:  # the user went back to the menu and started another match
            yield self.create_end_event("closed")
        self._frame = frame

        if key_masks := match["key_masks"]:
            yield KeysEvent(bytes(map(int, key_masks.decode())))
        score = self.score = (int(match["left_score"]), int(match["right_score"]))
        has_rally_ended = int(match["rally_count"]) != self._rally_count
        if has_rally_ended:
            self._rally_count = int(match["rally_count"])
            end_state = RallyEndState(*map(int, match["rally_end_state"].split()))
            yield PointEvent(frame, *score, int(match["rally_hash"]), end_state)
        if match["status"] in _FINAL_STATUSES:
            yield self.create_end_event(*_FINAL_STATUSES[match["status"]])
        elif has_rally_ended and is_tied(score, self._target_score):
            yield self.create_end_event("tied")

    def _parse_script_error(self, text: str) -> ScriptErrorEvent:
        calling_side = _SIDES_BY_ERROR_PREFIX.get(text[:2])
        error = parse_error_message(text if calling_side is None else text[2:])
        chunk_name = error.chunk_name and error.chunk_name.removesuffix(".lua")
        if chunk_name not in self._sides_by_chunk_name:  # no location, or a line in one of the game's API scripts
            return ScriptErrorEvent(calling_side, None, error.message)
        return ScriptErrorEvent(self._sides_by_chunk_name[chunk_name], error.line, error.message)
