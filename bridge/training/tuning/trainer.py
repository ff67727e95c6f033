"""The learner for parameter tuning, with or without macro-actions: `learner: tabular` with `hold: rally`."""

from bridge.core.runs import RunDirectory
from bridge.evaluation.engines import open_engine
from bridge.training.learner import Learner, Metrics, Players, TrainingContext
from bridge.training.results import BOT_FILE, CANDIDATE_FILE
from bridge.training.tabular.checkpoint import Checkpoint, read_checkpoint, write_points
from bridge.training.tabular.table import QTable
from bridge.training.tabular.write_back import WriteBackLoop
from bridge.training.tuning.agent import TuningAgent
from bridge.training.tuning.base_action_rate import calibrate_deviation_cost, measure_base_action_rate
from bridge.training.tuning.changes import write_changes
from bridge.training.tuning.config import TuningConfig
from bridge.training.tuning.equivalence import freeze_unsafe_parameters
from bridge.training.tuning.macro_agent import MacroActionAgent, create_tuning_agent
from bridge.training.tuning.screening import ban_forfeiting_actions

ADAPTIVE_BOT_FILE = "adaptive.lua"


def generate_learner(config: TuningConfig, players: Players, game_version: str) -> bytes:
    """Return the learner's Lua with an empty table."""
    return create_tuning_agent(config, players, game_version).render_learner(QTable()).source


def generate_untrained_bot(config: TuningConfig, players: Players, game_version: str) -> bytes:
    """Return the finished bot's Lua before any learning, which is the base bot's."""
    return create_tuning_agent(config, players, game_version).render_bot(QTable()).source


def train_agent(config: TuningConfig, context: TrainingContext) -> Metrics:
    """Continue from the run's checkpoint until a budget is spent, write the bots, and return the metrics."""
    agent = create_tuning_agent(config, context.players, context.engine.version)
    agent = freeze_unsafe_parameters(agent, context.engine)
    parameter_count = len(agent.encoder.bot.parameters) - len(agent.encoder.bot.frozen_numbers)
    is_trainable = parameter_count > 0 or isinstance(agent, MacroActionAgent)
    simulator = open_engine("sim", game=context.engine.binary_path, jit=config.jit)
    loop = WriteBackLoop(agent, context, read_checkpoint(context.run))
    macro_metrics: Metrics = {}
    try:
        if is_trainable:
            loop.run_until_finished()
        if config.confirm:
            opponent = context.players[config.opponent[0]]
            table = ban_forfeiting_actions(loop.checkpoint.table, agent, simulator, opponent, context.rules)
            loop.store_checkpoint(loop.checkpoint.model_copy(update={"table": table}))
        if isinstance(agent, MacroActionAgent):
            cost = agent.config.deviation_cost
            if cost is None:
                cost = calibrate_deviation_cost(agent, loop.checkpoint.table, context, simulator)
            agent = agent.set_deviation_cost(cost)
            macro_metrics = {"deviation_cost": cost}
    finally:  # these files depend on the checkpoint alone, so a run that was killed gets them when it resumes
        if loop.checkpoint.games or not is_trainable:
            _write_results(context.run, agent, loop.checkpoint)

    bot = agent.render_bot(loop.checkpoint.table)
    return loop.checkpoint.collect_metrics() | {
        "rallies": loop.checkpoint.rally_count,
        "choices": parameter_count,
        "changed": len(agent.encoder.select_changed_actions(loop.checkpoint.table)),
        "base_action_rate": measure_base_action_rate(bot, config, context, simulator),
        **macro_metrics,
    }


def _write_results(run: RunDirectory, agent: TuningAgent, checkpoint: Checkpoint) -> None:
    write_changes(run, agent.encoder.list_changes(checkpoint.table))
    run.write(CANDIDATE_FILE if agent.config.confirm else BOT_FILE, agent.render_bot(checkpoint.table).source)
    run.write(ADAPTIVE_BOT_FILE, agent.render_adaptive_bot(checkpoint.table).source)
    if not run.has_file(BOT_FILE):  # the base bot stays until a candidate is confirmed
        run.write(BOT_FILE, agent.encoder.bot.script.source)
    if checkpoint.games:
        write_points(run, checkpoint)


LEARNER = Learner(TuningConfig, generate_learner, train_agent, generate_untrained_bot)
