"""Keeps learned values out of the finished bot if they make it forfeit or raise errors.

The learner recovers from a stall or an error by restoring the original values, and seldom plays a match's first serve.
The finished bot has no such recovery.
"""

from bisect import bisect_left
from collections.abc import Sequence

from bridge.core.engine import MAX_SERVE_FRAMES, UNLIMITED_POINTS, Engine, GameSetup
from bridge.core.players import Player, Script
from bridge.core.seeds import derive_seed
from bridge.evaluation.runner import play_game
from bridge.training.tabular.table import QTable
from bridge.training.tuning.agent import TuningAgent

# Short games against the opponent test the start of a match.
SHORT_GAME_COUNT = 12
SHORT_GAME_POINTS = 3
# A serve may fail once in hundreds, so a long game on each side follows, against a bot that concedes every point.
LONG_GAME_COUNT = 2
MAX_GAME_FRAMES = 150_000
CONCEDING_BOT = Script(
    "conceding bot",
    b"function OnServe() moveto(215) jump() end function OnGame() moveto(0) end OnOpponentServe = OnGame",
)
# A game ends with its first long rally, but not before a stalled serve after a dead ball is detected.
DEAD_BALL_FRAMES = 500
RALLY_LIMIT = MAX_SERVE_FRAMES + DEAD_BALL_FRAMES
MAX_BANS = 30
BANNED_ENTRY = {"q": -10.0, "weight": 1000.0}  # far lower and far more certain than any evidence from rallies


def ban_forfeiting_actions(
    table: QTable, agent: TuningAgent, engine: Engine, opponent: Player, rules: Script | None = None
) -> QTable:
    """Return a copy of `table` in which each action that causes a forfeit or an error in screening is banned.

    Args:
        table: What `agent` learned.
        agent: Selects the actions and writes them into its base bot.
        engine: Plays the screening games.
        opponent: The opponent in the short games.
        rules: The rules script, or None for the default rules.
    """

    def is_failing(changes: Sequence[tuple[int, int]], game_number: int) -> bool:
        """Return whether the base bot with `changes`, each a state and an action, forfeits or has a new error."""
        candidate = Script("candidate", agent.encoder.render_base_bot(dict(changes)))
        is_short = game_number < SHORT_GAME_COUNT
        game_opponent = opponent if is_short else CONCEDING_BOT
        points = SHORT_GAME_POINTS if is_short else UNLIMITED_POINTS
        side = game_number % 2
        left, right = (game_opponent, candidate) if side else (candidate, game_opponent)
        seed = derive_seed(agent.config.seed, "screening", game_number)
        setup = GameSetup(left, right, points, agent.config.strength, seed, rules, rally_limit=RALLY_LIMIT)
        result = play_game(engine, setup, stop_condition=lambda partial_result: partial_result.frames > MAX_GAME_FRAMES)
        error_lines = {error.line for error in result.errors if error.side == side}
        return result.forfeiting_side == side or not error_lines <= agent.base_error_lines

    def find_failing_change(changes: Sequence[tuple[int, int]]) -> tuple[int, int] | None:
        """Return the last change of the shortest prefix of `changes` that fails a game that the base bot passes."""
        game_numbers = range(SHORT_GAME_COUNT + LONG_GAME_COUNT)
        failed_games = (number for number in game_numbers if is_failing(changes, number))
        game_number = next((number for number in failed_games if not is_failing([], number)), None)
        if game_number is None:
            return None
        indices = range(len(changes))
        return changes[bisect_left(indices, True, key=lambda index: is_failing(changes[: index + 1], game_number))]

    table = table.model_copy(deep=True)
    for _ in range(MAX_BANS):
        changes = list(agent.encoder.select_changed_actions(table).items())
        failing_change = find_failing_change(changes) if changes else None
        if failing_change is None:
            break
        state, action = failing_change
        entries = table.rows[state].entries
        entries[action] = {"updates": 0} | entries.get(action, {}) | BANNED_ENTRY
    return table
