"""The report sections of parameter tuning: the learning curve, any tactics, and the changed parameters."""

from bridge.core.runs import RunDirectory
from bridge.core.tables import Table
from bridge.reporting.page import Section
from bridge.training.manifest import TrainingManifest
from bridge.training.results import RESULT_FILE, EvaluationResult
from bridge.training.tabular.checkpoint import read_checkpoint
from bridge.training.tabular.learning_curve import create_learning_curve_section
from bridge.training.tabular.table import QTable
from bridge.training.tuning.changes import is_candidate_confirmed
from bridge.training.tuning.config import TuningConfig
from bridge.training.tuning.macro_agent import MacroActionAgent, create_tuning_agent
from bridge.training.tuning.parameter_space import tabulate_changes
from bridge.training.tuning.policy_plot import plot_policy


def create_report_sections(run: RunDirectory, manifest: TrainingManifest) -> list[Section]:
    """Return the sections that describe the training in `run`, which may be unfinished."""
    config = manifest.load_config()
    assert isinstance(config, TuningConfig)
    agent = create_tuning_agent(config, manifest.load_players(run), manifest.game_version)
    checkpoint = read_checkpoint(run)
    sections = [create_learning_curve_section(run, checkpoint)]
    if isinstance(agent, MacroActionAgent):
        metrics = run.read(RESULT_FILE, EvaluationResult).training if run.has_file(RESULT_FILE) else {}
        if "deviation_cost" in metrics:
            agent = agent.set_deviation_cost(metrics["deviation_cost"])
        sections.append(_create_tactics_section(agent, checkpoint.table))
    text = "Lines are those of the base bot. A gain is the learner's own estimate, near an even game."
    if not is_candidate_confirmed(run):
        text += " No test confirmed these changes, so only candidate.lua has them."
    return [*sections, Section("What it learned", text, tabulate_changes(agent.encoder.list_changes(checkpoint.table)))]


def _create_tactics_section(agent: MacroActionAgent, table: QTable) -> Section:
    rows = [
        [tactic.situation, tactic.action, f"{tactic.q:.2f}", f"{tactic.base_q:.2f}", f"{tactic.decisions:,}"]
        for tactic in agent.encoder.list_tactics(table, agent.initial_q)
    ]
    text = (
        "The bars under the own court show the action by where the ball comes down, and the arcs lead to each shot's "
        "target. A gap is a state that never occurred. If a shot is out of reach, the bot takes the next best action."
    )
    image = plot_policy(agent.encoder, agent.encoder.select_best_actions(table, agent.initial_q))
    return Section("Tactics", text, Table(["situation", "action", "Q", "Q of the base bot", "decisions"], rows), image)
