"""The fraction of its decisions that a finished bot leaves to its base bot, and the deviation cost that sets it."""

import math
from bisect import bisect_left
from dataclasses import replace
from statistics import fmean

from bridge.core.engine import MAX_OUTPUT_LINES, UNLIMITED_POINTS, Engine, GameSetup
from bridge.core.events import LEFT
from bridge.core.players import Script
from bridge.core.seeds import derive_seed
from bridge.evaluation.runner import play_game
from bridge.training.learner import TrainingContext
from bridge.training.tabular.table import QTable
from bridge.training.tuning.config import TuningConfig
from bridge.training.tuning.macro_agent import MacroActionAgent
from bridge.training.tuning.macro_space import BASE_ACTION, list_candidate_costs

MIN_DEFAULT_RATE = 0.53  # one half, plus twice the standard error of a measurement
MAX_FRAMES = 200_000  # against all opponents together
_DECISION_PRINTER = (
    b"function blobby_bridge_trace(action) (debug or print)(action) end "  # the hook of the replay viewer
)


def calibrate_deviation_cost(
    agent: MacroActionAgent, table: QTable, context: TrainingContext, simulator: Engine
) -> float:
    """Return the least cost that bisection finds with which the finished bot has MIN_DEFAULT_RATE or more."""

    def has_min_rate(cost: float) -> bool:
        bot = agent.set_deviation_cost(cost).render_bot(table)
        return measure_base_action_rate(bot, agent.config, context, simulator) >= MIN_DEFAULT_RATE

    costs = list_candidate_costs(table, agent.initial_q)  # the last gives the rate 1
    return costs[bisect_left(costs, True, hi=len(costs) - 1, key=has_min_rate)]


def measure_base_action_rate(bot: Script, config: TuningConfig, context: TrainingContext, simulator: Engine) -> float:
    """Play `bot` against each opponent, and return its mean rate. Without macro-actions that is 1."""
    if b"blobby_bridge_trace" not in bot.source:
        return 1.0
    printing_bot = replace(bot, source=_DECISION_PRINTER + bot.source)
    rates = []
    for key in config.opponent:
        setup = GameSetup(
            printing_bot,
            context.players[key],
            UNLIMITED_POINTS,
            config.strength,
            derive_seed(config.seed, "base action rate"),
            context.rules,
            frame_limit=math.ceil(MAX_FRAMES / len(config.opponent)),
        )
        actions = play_game(simulator, setup, lambda game: len(game.output[LEFT]) >= MAX_OUTPUT_LINES).output[LEFT]
        rates.append(actions.count(str(BASE_ACTION)) / len(actions) if actions else 1.0)
    return round(fmean(rates), 3)
