"""Checks by play that the learner, with the original values, plays exactly as its base bot does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bridge.core.engine import UNLIMITED_POINTS, Engine, GameSetup
from bridge.core.errors import InputError
from bridge.core.events import LEFT, RIGHT
from bridge.core.players import Player
from bridge.evaluation.engines import open_engine
from bridge.evaluation.game_result import GameResult, ScoreChange
from bridge.evaluation.runner import play_game
from bridge.training.tuning.agent import TuningAgent

CHECK_FRAMES = 4_000  # on each side; a game ends with the first point after them, or with a rally of this length
CHECK_SEED = 1  # constant, so that every run and every resume freezes the same parameters


class _Behavior(NamedTuple):
    """All that must be equal in two games with equivalent bots."""

    points: list[ScoreChange]
    rally_hashes: list[int]
    keys: bytes
    error_count: int


def freeze_unsafe_parameters(agent: TuningAgent, engine: Engine) -> TuningAgent:
    """Return `agent` without the parameters whose rewriting changes how its base bot plays, and with that bot's errors.

    Args:
        agent: The agent to check.
        engine: The engine to train on. The check runs on the simulator of its game version, without LuaJIT.

    Raises:
        InputError: The base bot plays differently inside the learner even if all parameters are frozen.
    """
    simulator = open_engine("sim", game=engine.binary_path)
    base_bot = agent.encoder.bot.script
    all_states = sorted(set(range(1, len(agent.encoder.bot.parameters) + 1)) - agent.encoder.bot.frozen_numbers)

    def play_check_game(bot: Player, side: int) -> GameResult:
        left, right = (bot, base_bot) if side == LEFT else (base_bot, bot)
        strength = agent.config.strength
        setup = GameSetup(left, right, UNLIMITED_POINTS, strength, CHECK_SEED, rally_limit=CHECK_FRAMES, record=True)
        return play_game(simulator, setup, lambda result: result.points and result.points[-1].frame > CHECK_FRAMES)

    expected = play_check_game(base_bot, LEFT)  # both sides are the base bot

    def is_equivalent(tuned_states: Sequence[int]) -> bool:
        learner = agent.freeze_parameters(set(all_states) - set(tuned_states)).render_non_exploring_learner()
        try:
            return all(
                _get_behavior(play_check_game(learner, side), side) == _get_behavior(expected, side)
                for side in (LEFT, RIGHT)
            )
        except InputError:  # it does not load
            return False

    def add_safe_states(safe_states: list[int], candidates: Sequence[int]) -> list[int]:
        """Return `safe_states` and those `candidates` that keep the learner equivalent, which bisection finds."""
        if is_equivalent([*safe_states, *candidates]):
            return [*safe_states, *candidates]
        if len(candidates) <= 1:
            return safe_states
        middle = len(candidates) // 2
        return add_safe_states(add_safe_states(safe_states, candidates[:middle]), candidates[middle:])

    agent = replace(agent, base_error_lines=frozenset(error.line for error in expected.errors))
    if not all_states or is_equivalent(all_states):
        return agent
    if not is_equivalent([]):
        raise InputError(
            f"cannot tune {base_bot.origin or base_bot.name}: with no value changed, it plays differently inside the "
            "learner than on its own"
        )
    return agent.freeze_parameters(set(all_states) - set(add_safe_states([], all_states)))


def _get_behavior(result: GameResult, side: int) -> _Behavior:
    # A stopped game ends with a point, so the hashes cover all its keys, of which the last batch may be missing.
    keys = b"" if result.outcome == "stopped" else bytes(result.keys)
    return _Behavior(result.points, result.rally_hashes, keys, result.count_errors(side))
