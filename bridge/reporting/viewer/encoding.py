"""Encodes the rallies of a game for the viewer; decoding.js is the counterpart.

Each rally is compressed separately and decoded on demand, so a long match opens as fast as a short one.
"""

import json
import zlib
from base64 import b64encode
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import TypedDict

import numpy as np

from bridge.core.events import LEFT, PERCEPTION_FIELDS, RIGHT, SIDE_NAMES, TraceEvent
from bridge.evaluation.game_result import GameResult
from bridge.replays.rallies import ReplayedRally, replay_rallies
from bridge.sim import physics

MISSING_VALUE = -9999  # in a column, for a frame without a value
MAX_COLUMN_VALUE = 9000  # magnitudes are clipped to this, so no value equals MISSING_VALUE
DELTA_BIAS = 128  # added to each delta, so that the high byte of a small delta is 0
COMPRESSION_LEVEL = 4
_PERSISTENT_EVENT_KINDS = ("state", "action")  # such an event applies until the next of its kind and side


class EncodedRally(TypedDict):
    """A rally as the viewer's JavaScript reads it. Sides are courts, and an offset counts frames from `firstFrame`.

    Attributes:
        firstFrame: The number of its first frame in the whole replay.
        frameCount: The number of its frames, including those after the point.
        endOffset: The offset of the point, or of the last frame if there is no point.
        winner: The side that won the point, or None if there is no point.
        server: The side that served.
        cause: Why the point was lost, or "" if there is no point.
        endBallX: The ball's x position at `endOffset`.
        score: Both scores after the rally.
        firstBotSide: The court of the bot that the page names first.
        touchOffsets: The offsets at which a touch count changes.
        printCount: The number of lines that both bots printed.
        errorCount: The number of their runtime errors.
        firstErrorOffset: The offset of the first of those, or None.
        columnNames: The names of the per-frame values in `columns`.
        columns: The output of `encode_columns`, compressed.
        traceEvents: The output of `_encode_trace_events`, compressed.
    """

    firstFrame: int
    frameCount: int
    endOffset: int
    winner: int | None
    server: int
    cause: str
    endBallX: int
    score: tuple[int, int]
    firstBotSide: int
    touchOffsets: list[int]
    printCount: int
    errorCount: int
    firstErrorOffset: int | None
    columnNames: list[str]
    columns: str
    traceEvents: str


def encode_rallies(
    game: GameResult, game_version: str, first_frame: int, first_bot_side: int
) -> Iterator[EncodedRally]:
    """Replay the keys of `game`, and yield each of its rallies.

    Args:
        game: A recorded game, which may be traced.
        game_version: The version whose physics reproduces the states.
        first_frame: The number of the game's first frame in the whole replay.
        first_bot_side: The court of the bot that the page names first.
    """
    keys = game.key_array
    perceptions = np.frombuffer(game.perceptions, np.float32).reshape(-1, len(SIDE_NAMES), len(PERCEPTION_FIELDS))
    persistent_events: dict[tuple[int, str], TraceEvent] = {}
    next_event_index = 0
    for replayed in replay_rallies(keys, game_version, game.rules_setup):
        frame_count = len(replayed.states)
        frames = slice(replayed.first_frame, replayed.first_frame + frame_count)

        end_event_index = bisect_left(game.trace_events, frames.stop, next_event_index, key=lambda event: event.frame)
        events = [*persistent_events.values(), *game.trace_events[next_event_index:end_event_index]]
        next_event_index = end_event_index
        persistent_events = {
            (event.side, event.kind): event for event in events if event.kind in _PERSISTENT_EVENT_KINDS
        }

        columns = _create_columns(replayed, keys[frames], perceptions[frames])
        error_offsets = [event.frame - replayed.first_frame for event in events if event.kind == "error"]
        yield EncodedRally(
            firstFrame=first_frame + replayed.first_frame,
            frameCount=frame_count,
            endOffset=replayed.end_index,
            winner=replayed.rally.winner if replayed.rally else None,
            server=RIGHT if replayed.get_state(0).server == RIGHT else LEFT,
            cause=replayed.rally.description if replayed.rally else "",
            endBallX=round(replayed.get_state(replayed.end_index).ball_x),
            score=replayed.score,
            firstBotSide=first_bot_side,
            touchOffsets=(np.flatnonzero(np.diff(_count_touches(replayed)).any(axis=0)) + 1).tolist(),
            printCount=sum(event.kind == "print" for event in events),
            errorCount=len(error_offsets),
            firstErrorOffset=min(error_offsets, default=None),
            columnNames=list(columns),
            columns=_compress_to_base64(encode_columns(list(columns.values()), frame_count)),
            traceEvents=_compress_to_base64(_encode_trace_events(events, replayed.first_frame)),
        )


def encode_columns(columns: Sequence[np.ndarray], frame_count: int) -> bytes:
    """Round the values to int16 and delta-encode them. Return all low bytes, then all high bytes, which compress well.

    NaN and the frames past the end of a column become `MISSING_VALUE`.
    """
    table = np.full((len(columns), frame_count), MISSING_VALUE, np.int16)
    for row, values in zip(table, columns, strict=True):
        clipped_values = np.clip(values.astype(np.float32), -MAX_COLUMN_VALUE, MAX_COLUMN_VALUE)
        row[: len(values)] = np.nan_to_num(clipped_values.round(), nan=MISSING_VALUE)
    deltas = np.diff(table, prepend=np.int16(0)) + np.int16(DELTA_BIAS)
    return deltas.astype("<i2").view(np.uint8).reshape(-1, 2).T.tobytes()


def _count_touches(replayed: ReplayedRally) -> np.ndarray:
    """Return the touch counts, indexed [side, frame]. The game resets them at the point, but here they last."""
    touches = np.array([replayed.columns.left_touches, replayed.columns.right_touches])
    if rally := replayed.rally:
        final_touches = touches[:, replayed.end_index - 1].copy()
        loser = 1 - rally.winner
        if rally.is_lost_by_touch or (rally.touched and not final_touches[loser]):  # it touched in the point's frame
            final_touches[loser] += 1
            final_touches[rally.winner] = 0
        touches[:, replayed.end_index :] = final_touches[:, None]
    return touches


def _create_columns(replayed: ReplayedRally, keys: np.ndarray, perceptions: np.ndarray) -> dict[str, np.ndarray]:
    """Return the per-frame values by name, in court coordinates with y downward. A bot's names end with its side."""
    states = replayed.columns
    true_ball_x = states.ball_x[: len(perceptions)]
    true_ball_y = states.ball_y[: len(perceptions)]
    columns = {"ballX": states.ball_x, "ballY": states.ball_y}
    touches = _count_touches(replayed)
    for side, blob_x, blob_y in ((LEFT, states.left_x, states.left_y), (RIGHT, states.right_x, states.right_y)):
        # A bot's own coordinates have y upward, and put it in the left court.
        was_called, perceived_x, perceived_y, target_x = perceptions[:, side].T
        if side == RIGHT:
            perceived_x = physics.WIDTH - perceived_x
            target_x = physics.WIDTH - target_x
        columns |= {
            f"blobX{side}": blob_x,
            f"blobY{side}": blob_y,
            f"touches{side}": touches[side],
            f"keys{side}": keys[:, side],
            f"wasCalled{side}": was_called,
            f"targetX{side}": target_x,
            f"perceptionErrorX{side}": perceived_x - true_ball_x,
            f"perceptionErrorY{side}": physics.HEIGHT - perceived_y - true_ball_y,
        }
    return columns


def _encode_trace_events(events: Sequence[TraceEvent], first_frame: int) -> bytes:
    """Return JSON with the distinct texts, and for each kind and side its events' frame deltas and text indices."""
    index_by_text: dict[str, int] = {}
    events_by_series: dict[str, list[TraceEvent]] = {}
    for event in events:
        index_by_text.setdefault(event.text, len(index_by_text))
        events_by_series.setdefault(f"{event.kind}{event.side}", []).append(event)
    series = {}
    for name, series_events in events_by_series.items():
        offsets = [max(event.frame - first_frame, 0) for event in series_events]
        series[name] = {
            "frameDeltas": np.diff(offsets, prepend=0).tolist(),
            "textIndices": [index_by_text[event.text] for event in series_events],
        }
    return json.dumps({"texts": list(index_by_text), "series": series}, separators=(",", ":")).encode()


def _compress_to_base64(data: bytes) -> str:
    return b64encode(zlib.compress(data, COMPRESSION_LEVEL)).decode()
