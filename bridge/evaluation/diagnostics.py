"""Diagnostics of a game: messages for abnormal terminations and runtime errors, and the checks that reject a bot."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from bridge.core.engine import MAX_SCORELESS_RALLIES, MAX_SERVE_FRAMES, MAX_TIE_POINTS, Engine, GameSetup
from bridge.core.errors import BridgeError
from bridge.core.events import LuaRuntime, ScriptErrorEvent
from bridge.core.players import Player, Script
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.runner import has_scoreless_streak, play_game
from bridge.players.champion_files import CHAMPION_FILE

MAX_ERROR_RATE = 0.5  # runtime errors per frame; the built-in bots reach 0.01
SMOKE_TEST_FRAMES = 2_000
SMOKE_TEST_POINTS = 2
FAILURE_OUTCOMES = ("hung", "crashed")


def describe_termination(game: GameResult, names: Sequence[str]) -> str:
    """Return why `game` ended abnormally, or "" if it finished or was stopped. `names` has each side's name."""
    name = _get_rules_label(game) if game.forfeiting_side is None else names[game.forfeiting_side]
    messages = {
        "stalled": f"{name} stalled: it did not serve within {MAX_SERVE_FRAMES:,} frames",
        "endless": "a rally did not end within the rally limit",
        "tied": (
            f"no point was scored in {MAX_SCORELESS_RALLIES} rallies"
            if has_scoreless_streak(game.points)
            else f"neither bot led by two, {MAX_TIE_POINTS} points past the target"
        ),
        "hung": f"{name} hung in an endless loop or recursion and was stopped",
        "crashed": f"the game crashed: {game.fault}",
        "closed": "the game was closed before it finished",
    }
    message = messages.get(game.outcome, "")
    if game.forfeiting_side is not None and game.target:
        message += ", and forfeits the game"
    return message


def _get_rules_label(game: GameResult) -> str:
    """Return the name for an error or a timeout that is no bot's."""
    return f"the rules script {game.rules}" if game.rules else "a script"


def collect_diagnostics(game: GameResult, names: Sequence[str]) -> Counter[str]:
    """Count the messages for an abnormal termination of `game` and its runtime errors. `names` has each side's name."""
    diagnostics = Counter[str]()
    if termination_message := describe_termination(game, names):
        diagnostics[termination_message] = 1
    for error in game.errors:
        name = _get_rules_label(game) if error.side is None else names[error.side]
        diagnostics[ScriptErrorEvent(error.side, error.line, error.message).describe(name)] += error.count
    return diagnostics


def format_diagnostics(diagnostics: Mapping[str, int]) -> list[str]:
    """Return one line for each message, with its count if that is above 1."""
    return [f"{message} ({count:,} times)" if count > 1 else message for message, count in diagnostics.items()]


def log_diagnostics(diagnostics: Mapping[str, int]) -> None:
    """Log each message as a warning. This serves commands that return only a file path."""
    for line in format_diagnostics(diagnostics):
        logging.getLogger("bridge").warning(line)


def require_valid_game(game: GameResult, names: Sequence[str]) -> Counter[str]:
    """Check that `game` is usable as training data, and return its diagnostics. `names` has each side's name.

    Raises:
        BridgeError: The game crashed, a bot hung, or a bot's error rate is above `MAX_ERROR_RATE`.
    """
    # Without a target the messages mention no forfeit, which has no meaning in training.
    diagnostics = collect_diagnostics(game.model_copy(update={"target": 0}), names)
    details = "; ".join(format_diagnostics(diagnostics))
    for side, name in enumerate(names):
        error_count = game.count_errors(side)
        if error_count > MAX_ERROR_RATE * max(game.frames, 1):
            raise BridgeError(
                f"{name} fails in most frames ({error_count:,} runtime errors in {game.frames:,} frames): {details}"
            )
    if game.outcome in FAILURE_OUTCOMES:
        raise BridgeError(details)
    return diagnostics


def describe_lua_runtimes(runtimes: Mapping[str, LuaRuntime]) -> str:
    """Return one line that says which bots ran on LuaJIT. `runtimes` has the runtime of each by its name."""
    other_names = [name for name, runtime in runtimes.items() if runtime != "luajit"]
    if len(other_names) == len(runtimes):
        return "no bot ran on LuaJIT"
    return "bots ran on LuaJIT" + (f", except for {', '.join(other_names)}" if other_names else "")


@lru_cache(maxsize=256)
def run_smoke_test(engine: Engine, player: Player) -> Counter[str]:
    """Play a short game of `player` against itself, to reject a faulty bot before a long job. Return its diagnostics.

    The game's main built-in bots, the champion and players that are not Lua scripts are not tested.

    Raises:
        BridgeError: The game fails `require_valid_game`.
    """
    # A built-in bot in a subdirectory, such as old/, may be faulty.
    is_main_builtin = player.origin in engine.get_builtin_files("scripts") and "/" not in player.origin
    if not isinstance(player, Script) or is_main_builtin or player.origin == str(CHAMPION_FILE):
        return Counter()
    setup = GameSetup(player, player, points=SMOKE_TEST_POINTS, rally_limit=SMOKE_TEST_FRAMES)
    result = play_game(engine, setup, stop_condition=lambda game: game.frames > SMOKE_TEST_FRAMES)
    if result.outcome == "endless":  # reaching the smoke test's short rally limit is not a fault
        result.outcome = "stopped"
    return require_valid_game(result, setup.names)
