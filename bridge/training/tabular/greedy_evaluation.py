"""Evaluates the greedy policy during a training, for a learning curve without exploration."""

from functools import partial
from statistics import fmean

from bridge.core.engine import UNLIMITED_POINTS, Engine, GameSetup
from bridge.core.events import LEFT
from bridge.core.players import Script
from bridge.core.seeds import derive_seed
from bridge.evaluation.match_result import EVEN_SHARE
from bridge.evaluation.runner import play_game
from bridge.evaluation.workers import get_default_job_count, order_results, run_tasks
from bridge.training.learner import TrainingContext
from bridge.training.tabular.checkpoint import Checkpoint, GreedyEvaluation
from bridge.training.tabular.shared_config import WriteBackConfig


def is_evaluation_due(config: WriteBackConfig, checkpoint: Checkpoint) -> bool:
    """Return whether the training has no evaluation yet, or has reached a multiple of eval_interval since the last."""
    if not config.eval_interval or not checkpoint.evaluations:
        return bool(config.eval_interval)
    return checkpoint.rally_count // config.eval_interval > checkpoint.evaluations[-1].rallies // config.eval_interval


def evaluate_greedy_bot(
    bot: Script, config: WriteBackConfig, context: TrainingContext, rally_count: int
) -> GreedyEvaluation:
    """Play `bot` against each opponent on the training's engine, on seeds that depend on `rally_count`."""
    setups = [
        GameSetup(
            context.prepare_player(bot),
            context.prepare_player(context.players[key]),
            UNLIMITED_POINTS,
            config.strength,
            derive_seed(config.seed, "evaluation", rally_count),
            context.rules,
        )
        for key in config.opponent
    ]
    tasks = (partial(_measure_share, context.engine, setup, config.eval_rallies) for setup in setups)
    job_count = min(len(setups), context.jobs or get_default_job_count(context.engine.name))
    return GreedyEvaluation(rallies=rally_count, share=fmean(order_results(run_tasks(tasks, job_count))))


def _measure_share(engine: Engine, setup: GameSetup, rally_count: int) -> float:
    """Return the left bot's share of `rally_count` rallies. After a forfeit, the other side wins the remaining ones."""
    result = play_game(engine, setup, lambda game: len(game.points) >= rally_count)
    winners = result.point_winners
    if result.forfeiting_side is not None:
        winners += [1 - result.forfeiting_side] * (rally_count - len(winners))
    return winners.count(LEFT) / len(winners) if winners else EVEN_SHARE
