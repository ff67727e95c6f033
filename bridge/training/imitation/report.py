"""The imitation learner's part of a training report."""

from bridge.core.runs import RunDirectory
from bridge.reporting import plots
from bridge.reporting.page import Section
from bridge.training.imitation.curve import read_curve
from bridge.training.manifest import TrainingManifest


def create_report_sections(run: RunDirectory, manifest: TrainingManifest) -> list[Section]:
    """Return a plot of the held-out agreement after each round."""
    curve = read_curve(run)
    round_numbers = [float(result.round) for result in curve]
    agreements = [result.agreement for result in curve]
    image = plots.plot_share_curve(round_numbers, agreements, "round", "held-out agreement")
    return [Section("Learning curve", image=image)]
