"""The learning curve in the report of a write-back training."""

from bridge.core.runs import RunDirectory
from bridge.evaluation.comparison import estimate_share
from bridge.reporting import plots
from bridge.reporting.page import Section
from bridge.training.controls import UNTRAINED
from bridge.training.results import RESULT_FILE, EvaluationResult
from bridge.training.tabular.checkpoint import Checkpoint


def create_learning_curve_section(run: RunDirectory, checkpoint: Checkpoint) -> Section:
    """Plot the running share of the points in training, beside the untrained bot's share if `run` has tested it."""
    controls = run.read(RESULT_FILE, EvaluationResult).controls if run.has_file(RESULT_FILE) else {}
    untrained_tests = controls.get(UNTRAINED)
    untrained_share = estimate_share(untrained_tests).mean if untrained_tests else None
    if checkpoint.evaluations:
        rallies = [evaluation.rallies for evaluation in checkpoint.evaluations]
        shares = [evaluation.share for evaluation in checkpoint.evaluations]
        image = plots.plot_share_curve(rallies, shares, "rallies of training", "share of the rallies", untrained_share)
        return Section("Learning curve", "The greedy policy, without exploration.", image=image)
    image = plots.plot_running_share(checkpoint.list_point_outcomes(), untrained_share)
    return Section("Learning curve", "While it explores.", image=image)
