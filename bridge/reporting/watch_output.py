"""The files that `watch` writes: a viewer page, a .bvr file or a rally's GIF, from a new game or a recording."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from bridge.core.engine import UNLIMITED_POINTS, Engine, GameSetup
from bridge.core.errors import BridgeError
from bridge.evaluation.diagnostics import collect_diagnostics, format_diagnostics
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.runner import play_game
from bridge.lua.rules import DEFAULT_RULES
from bridge.replays.recordings import Recording

# The renderers import Numba, and that of GIFs also Pillow. Both are slow to import, so the functions import them.


class RenderedGame(NamedTuple):
    """The content of a file, and the game that was played for it."""

    content: bytes
    result: GameResult


def render_game_page(engine: Engine, setup: GameSetup, seed: int) -> RenderedGame:
    """Play the game, and render it as a viewer page. `seed` is the user's seed, which the page shows."""
    from bridge.reporting.replays import play_traced_game, render_replay_page

    result = play_traced_game(engine, setup)
    return RenderedGame(render_replay_page(engine, setup, result, f"seed {seed}"), result)


def render_game_bvr(engine: Engine, setup: GameSetup) -> RenderedGame:
    """Play the game, and return it as a replay for the real game."""
    from bridge.replays.bvr.conversion import serialize_bvr

    result = play_game(engine, replace(setup, record=True))
    if not result.keys:
        raise BridgeError(
            "no frame was played: " + "; ".join(format_diagnostics(collect_diagnostics(result, setup.names)))
        )
    default_rules_source = engine.get_builtin_files("rules").get(DEFAULT_RULES, b"")
    content = serialize_bvr(result.key_array, setup.names, engine.version, result.rules_setup, default_rules_source)
    return RenderedGame(content, result)


def render_game_gif(engine: Engine, setup: GameSetup, rally_number: int) -> RenderedGame:
    """Play the game up to the end of rally `rally_number`, counted from 1, and render that rally as a GIF.

    Raises:
        BridgeError: The game ended before that rally did.
    """
    endless_setup = replace(setup, points=UNLIMITED_POINTS, record=True)
    result = play_game(engine, endless_setup, lambda partial_result: len(partial_result.points) >= rally_number)
    content = _render_rally([(result, setup.names)], engine.version, rally_number)
    if content is None:
        reason = "; ".join(format_diagnostics(collect_diagnostics(result, setup.names)))
        raise BridgeError(f"there is no rally {rally_number}: {reason}")
    return RenderedGame(content, result)


def render_recording_page(recording: Recording) -> bytes:
    """Return a viewer page with all games of `recording`."""
    from bridge.reporting.viewer.page import render_viewer_page

    metadata = recording.metadata
    names = (metadata.player, metadata.opponent)
    captions = [f"a recording; version {metadata.game_version}"]
    return render_viewer_page(recording.to_game_results(), names, metadata.game_version, captions, metadata.sides)


def render_recording_gif(recording: Recording, rally_number: int) -> bytes:
    """Return a GIF of rally `rally_number`, counted from 1 across the games of `recording`.

    Raises:
        BridgeError: The recording has fewer finished rallies.
    """
    metadata = recording.metadata
    names = (metadata.player, metadata.opponent)
    names_by_game = [(names[side], names[1 - side]) for side in metadata.sides]
    games = zip(recording.to_game_results(), names_by_game, strict=True)
    content = _render_rally(games, metadata.game_version, rally_number)
    if content is None:
        raise BridgeError(f"there is no rally {rally_number}: the recording ends before it")
    return content


def _render_rally(
    games: Iterable[tuple[GameResult, tuple[str, str]]], game_version: str, rally_number: int
) -> bytes | None:
    """Return the GIF, or None if `games` lack that rally. The simulator's physics turns their keys into positions.

    Args:
        games: Each game, with the names of its left and right player.
        game_version: The version whose physics applies.
        rally_number: Counts the finished rallies of all `games`, from 1.
    """
    from bridge.replays.rallies import replay_rallies
    from bridge.reporting.animation import render_rally_gif

    finished_rallies = (
        (replayed, names)
        for game, names in games
        for replayed in replay_rallies(game.key_array, game_version, game.rules_setup)
        if replayed.rally
    )
    selected = next(islice(finished_rallies, rally_number - 1, None), None)
    return render_rally_gif(*selected) if selected else None
