"""Plays a game with tracing, and renders it as a page of the replay viewer."""

from dataclasses import replace

from bridge.core.engine import Engine, GameSetup, format_strength
from bridge.core.errors import BridgeError
from bridge.evaluation.diagnostics import collect_diagnostics, format_diagnostics
from bridge.evaluation.engines import open_engine
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.runner import StopCondition, play_game
from bridge.reporting.viewer.page import render_viewer_page

MAX_EXCERPT_POINTS = 20
MAX_EXCERPT_FRAMES = 40_000  # nine minutes of play


def play_traced_game(engine: Engine, setup: GameSetup, stop_condition: StopCondition | None = None) -> GameResult:
    """Play a game, and return its result with its keys, perceptions and trace events.

    Only the simulator can trace a bot, so a game on the real engine is played again on the simulator. If the keys of
    the two differ, the result has only the keys of the real game.
    """
    setup = replace(setup, record=True)
    if engine.name == "sim":
        return play_game(engine, replace(setup, traced=True), stop_condition)
    result = play_game(engine, setup, stop_condition)
    simulator = open_engine("sim", game=engine.binary_path)
    simulated_result = play_traced_game(simulator, setup, lambda game: game.frames >= result.frames)
    if simulated_result.keys.startswith(result.keys):
        result.perceptions = simulated_result.perceptions
        result.trace_events = simulated_result.trace_events
    return result


def render_replay_page(engine: Engine, setup: GameSetup, result: GameResult, description: str) -> bytes:
    """Return the viewer's page for a result of `play_traced_game`. Its header starts with `description`.

    Raises:
        BridgeError: `result` has no recorded frame.
    """
    diagnostic_lines = format_diagnostics(collect_diagnostics(result, setup.names))
    if not result.keys:
        raise BridgeError("no frame was played: " + "; ".join(diagnostic_lines))
    summary = (
        f"{description}; engine {engine.name}, version {engine.version}, strength {format_strength(setup.strength)}"
    )
    return render_viewer_page([result], setup.names, engine.version, [summary, *diagnostic_lines])


def render_excerpt_page(engine: Engine, setup: GameSetup, description: str) -> bytes:
    """Simulate the beginning of a game that was played on `engine`, and return the viewer's page for it."""
    simulator = open_engine("sim", game=engine.binary_path)
    result = play_traced_game(simulator, setup, _has_reached_excerpt_limit)
    return render_replay_page(simulator, setup, result, description)


def _has_reached_excerpt_limit(game: GameResult) -> bool:
    return len(game.points) >= MAX_EXCERPT_POINTS or game.frames >= MAX_EXCERPT_FRAMES
