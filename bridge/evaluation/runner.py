"""The game runner: plays one game on an engine, and collects its events into a `GameResult`."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing

from bridge.core.engine import (
    MAX_DISTINCT_ERRORS,
    MAX_SCORELESS_RALLIES,
    UNLIMITED_POINTS,
    Engine,
    GameSetup,
    RulesSetup,
    Transcript,
)
from bridge.core.errors import EngineError
from bridge.core.events import (
    EndEvent,
    Event,
    KeysEvent,
    OutputEvent,
    PerceptionEvent,
    PointEvent,
    ReportEvent,
    ScriptErrorEvent,
    StartEvent,
    TraceEvent,
)
from bridge.core.rallies import Rally
from bridge.evaluation.game_result import INITIAL_SCORE, KEY_BYTES_PER_FRAME, ErrorCount, GameResult, ScoreChange

DEFAULT_ATTEMPTS = 3

StopCondition = Callable[[GameResult], object]
"""Receives the result so far, and returns a truthy value to stop the game."""


def play_game(
    engine: Engine,
    setup: GameSetup,
    stop_condition: StopCondition | None = None,
    transcript: Transcript | None = None,
    attempts: int = DEFAULT_ATTEMPTS,
) -> GameResult:
    """Play one game until it ends or `stop_condition` holds.

    Args:
        engine: The real game or the simulator.
        setup: The players, seed and limits of the game.
        stop_condition: Called after each point, each report and each batch of recorded keys.
        transcript: Receives the engine's input and output of the last attempt.
        attempts: The maximum number of times to start the game. It restarts after an `EngineError`, which changes no
            result, because the seed determines the game.

    Returns:
        The result. Its outcome is "crashed" if all attempts failed.
    """
    fault = ""
    for _ in range(attempts):
        if transcript:
            transcript.output.clear()
        try:
            with closing(engine.play(setup, transcript)) as events:
                return _collect_events(events, _create_empty_result(engine, setup), stop_condition)
        except EngineError as error:
            fault = str(error)
    return GameResult(outcome="crashed", fault=f"failed in all {attempts} attempts: {fault}" if attempts > 1 else fault)


def _create_empty_result(engine: Engine, setup: GameSetup) -> GameResult:
    result = GameResult(outcome="stopped", target=setup.points if setup.points < UNLIMITED_POINTS else 0)
    if setup.rules:
        result.rules = setup.rules.origin or setup.rules.name
        result.rules_setup = RulesSetup(setup.rules, setup.points, engine.binary_path)
    return result


def _collect_events(events: Iterable[Event], result: GameResult, stop_condition: StopCondition | None) -> GameResult:
    error_counts = Counter[ScriptErrorEvent]()
    start_time = time.perf_counter()
    for event in events:
        match event:
            # These four can occur in every frame, and do not trigger the stop condition.
            case ScriptErrorEvent():
                has_capacity = event in error_counts or len(error_counts) < MAX_DISTINCT_ERRORS
                error_counts[event if has_capacity else ScriptErrorEvent(event.side, None, "other errors")] += 1
                continue
            case OutputEvent():
                result.output[event.side].append(event.text)
                continue
            case TraceEvent():
                result.trace_events.append(event)
                continue
            case PerceptionEvent():
                result.perceptions += event.values
                continue
            case StartEvent():
                result.lua_runtimes = event.lua_runtimes
                continue
            case PointEvent():
                _record_point(result, event)
            case KeysEvent():
                result.keys += event.key_masks
                result.frames = result.recorded_frame_count
            case ReportEvent():
                result.reports.append(event)
            case EndEvent():
                _record_end(result, event)
                break
        if result.target and has_scoreless_streak(result.points):
            result.outcome = "tied"
        if result.outcome == "tied" or (stop_condition and stop_condition(result)):
            result.seconds = time.perf_counter() - start_time
            break
    result.errors = [
        ErrorCount(side=error.side, line=error.line, message=error.message, count=count)
        for error, count in error_counts.items()
    ]
    return result


def has_scoreless_streak(points: Sequence[ScoreChange]) -> bool:
    """Return whether the last MAX_SCORELESS_RALLIES rallies left the score unchanged, so play may never be decided."""
    return len(points) > MAX_SCORELESS_RALLIES and points[-1][1:] == points[-1 - MAX_SCORELESS_RALLIES][1:]


def _record_point(result: GameResult, event: PointEvent) -> None:
    previous_score = result.points[-1] if result.points else INITIAL_SCORE
    result.rallies.append(Rally.from_point(event, previous_score.frame))
    result.points.append(ScoreChange(event.frame, event.left, event.right))
    result.rally_hashes.append(event.rally_hash)
    result.frames = event.frame


def _record_end(result: GameResult, event: EndEvent) -> None:
    result.outcome = event.outcome
    result.forfeiting_side = event.forfeiting_side
    result.frames = event.frame
    if event.outcome in ("endless", "stopped"):  # the real game has polled the keys of the next frame
        del result.keys[KEY_BYTES_PER_FRAME * event.frame :]
    result.seconds = event.seconds
    if event.score and event.score != result.played_score:
        result.final_score = event.score
    if result.target and event.target:  # the rules may have changed the target
        result.target_factor = max(1, event.target // result.target)
        result.target = event.target
