"""The learner for tabular Q-learning: `learner: tabular` with `hold: frame`."""

from bridge.core.errors import InputError
from bridge.core.runs import RunDirectory
from bridge.core.versions import get_api_version
from bridge.lua.loading import find_load_errors
from bridge.training.learner import Learner, Metrics, Players, TrainingContext
from bridge.training.results import BOT_FILE
from bridge.training.tabular.agent import QLearningAgent
from bridge.training.tabular.call_path_encoder import CallPathEncoder, migrate_after_point_states
from bridge.training.tabular.checkpoint import Checkpoint, read_checkpoint, write_points
from bridge.training.tabular.config import QLearningConfig
from bridge.training.tabular.table import QTable
from bridge.training.tabular.write_back import WriteBackLoop


def generate_learner(config: QLearningConfig, players: Players, game_version: str) -> bytes:
    """Return the learner's Lua with an empty Q-table.

    Raises:
        InputError: The user's agent file keeps the script from loading.
    """
    agent = QLearningAgent.from_config(config, players, game_version)
    learner = agent.render_learner(QTable())
    if agent.agent_file:
        for error in find_load_errors(learner, get_api_version(game_version)):
            user_error = agent.agent_file.translate_error(learner.source, error.line, error.message, is_load_error=True)
            raise user_error or InputError(f"{agent.agent_file.path}: {error.message}")
    return learner.source


def generate_untrained_bot(config: QLearningConfig, players: Players, game_version: str) -> bytes:
    """Return the finished bot's Lua with an empty Q-table."""
    return QLearningAgent.from_config(config, players, game_version).render_bot(QTable()).source


def read_agent_checkpoint(run: RunDirectory, agent: QLearningAgent) -> Checkpoint:
    """Return the checkpoint of `run`, with its table migrated to the current states of `agent`."""
    checkpoint = read_checkpoint(run)
    if isinstance(agent.encoder, CallPathEncoder):
        checkpoint.table = migrate_after_point_states(checkpoint.table)
    return checkpoint


def train_agent(config: QLearningConfig, context: TrainingContext) -> Metrics:
    """Continue from the run's checkpoint until a budget is spent, write bot.lua, and return the metrics."""
    agent = QLearningAgent.from_config(config, context.players, context.engine.version)
    loop = WriteBackLoop(agent, context, read_agent_checkpoint(context.run, agent))
    try:
        loop.run_until_finished()
    finally:  # these files depend on the checkpoint alone, so a run that was killed gets them when it resumes
        if loop.checkpoint.games:
            context.run.write(BOT_FILE, agent.render_bot(loop.checkpoint.table).source)
            write_points(context.run, loop.checkpoint)

    table = loop.checkpoint.table
    metrics = loop.checkpoint.collect_metrics()
    if isinstance(agent.encoder, CallPathEncoder) and (
        position := agent.encoder.find_rally_position(table, config.initial_q)
    ):
        metrics["waits_at"] = position
    return metrics | {"generations": table.generation, "states_seen": len(table.rows)}


LEARNER = Learner(QLearningConfig, generate_learner, train_agent, generate_untrained_bot)
