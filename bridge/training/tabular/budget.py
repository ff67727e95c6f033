"""The budgets of the write-back loop: when the training ends, and when one game does."""

import math
from typing import NamedTuple

from bridge.core.engine import MAX_SCORELESS_RALLIES, UNLIMITED_POINTS, is_tied
from bridge.training.tabular.checkpoint import Checkpoint
from bridge.training.tabular.shared_config import WriteBackConfig

INITIAL_FPS_ESTIMATE = 30_000  # fits the first game into a budget of minutes
WINNING_LEAD = 2
SECONDS_PER_MINUTE = 60


class GameLimits(NamedTuple):
    """When a learner ends its game and reports: at the first point at which one of these limits is reached.

    Attributes:
        initial_score: The agent's and the opponent's points in all earlier games.
        winning_score: The total score, over all games, that wins with a lead of two.
        max_rallies: The number of rallies in this game.
        max_frames: The number of frames in this game. Q-learning counts its decisions instead.
    """

    initial_score: tuple[int, int]
    winning_score: int
    max_rallies: int
    max_frames: int


def compute_game_limits(
    config: WriteBackConfig,
    score: tuple[int, int],
    rally_count: int,
    remaining_frames: float,
    default_rallies: int,
    max_frames: int,
) -> GameLimits:
    """Return the limits of one game. Parallel learners split the remaining budget equally.

    Args:
        config: Has the budgets.
        score: The agent's and the opponent's points so far.
        rally_count: The number of rallies so far.
        remaining_frames: The rest of the budgets `frames` and `minutes`, in frames.
        default_rallies: The length of the game if the config has no `points_per_game`.
        max_frames: An upper bound on the game's frames.
    """
    remaining_points = (config.points or UNLIMITED_POINTS) - max(score)
    remaining_rallies = (config.rallies or UNLIMITED_POINTS) - rally_count
    if config.eval_interval:
        remaining_rallies = min(remaining_rallies, config.eval_interval - rally_count % config.eval_interval)
    return GameLimits(
        initial_score=score,
        winning_score=max(score) + math.ceil(remaining_points / config.learners),
        max_rallies=min(config.points_per_game or default_rallies, math.ceil(remaining_rallies / config.learners)),
        max_frames=math.ceil(min(max_frames, remaining_frames / config.learners)),
    )


def estimate_remaining_frames(config: WriteBackConfig, checkpoint: Checkpoint) -> float:
    """Return the number of frames that the budgets `frames` and `minutes` still allow. It may be infinite."""
    fps = checkpoint.frames / checkpoint.seconds if checkpoint.frames else config.fps or INITIAL_FPS_ESTIMATE
    remaining_seconds = (config.minutes or math.inf) * SECONDS_PER_MINUTE - checkpoint.seconds
    return min((config.frames or math.inf) - checkpoint.frames, remaining_seconds * fps)


def compute_spent_fraction(
    config: WriteBackConfig, checkpoint: Checkpoint, score: tuple[int, int], rally_count: int
) -> float:
    """Return the largest spent fraction of any budget. The counts may include a game that `checkpoint` lacks."""
    amounts_and_budgets = (
        (max(score), config.points),
        (rally_count, config.rallies),
        (checkpoint.frames, config.frames),
        (checkpoint.seconds / SECONDS_PER_MINUTE, config.minutes),
    )
    return max(amount / budget for amount, budget in amounts_and_budgets if budget)


def is_budget_spent(config: WriteBackConfig, checkpoint: Checkpoint) -> bool:
    """Return whether the training has reached a budget. `points` also requires a lead of two, or a declared tie."""
    agent_score, opponent_score = score = checkpoint.score
    winning_score = config.points or UNLIMITED_POINTS
    is_undecided = (
        max(score) >= winning_score
        and abs(agent_score - opponent_score) < WINNING_LEAD
        and not is_tied(score, winning_score)
    )
    if config.points and checkpoint.count_scoreless_rallies() > MAX_SCORELESS_RALLIES:
        return True
    return compute_spent_fraction(config, checkpoint, score, checkpoint.rally_count) >= 1 and not is_undecided
