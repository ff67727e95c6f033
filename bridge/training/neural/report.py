"""The learning curves in a neural learner's report. Needs no PyTorch."""

from bridge.core.runs import RunDirectory
from bridge.reporting import plots
from bridge.reporting.page import Section
from bridge.training.manifest import TrainingManifest
from bridge.training.results import CURVE_FILE, SHARE_COLUMN_PREFIX


def create_report_sections(run: RunDirectory, manifest: TrainingManifest) -> list[Section]:
    """Return one section for each opponent in curve.csv, with the share of points against it over the training."""
    rows = run.read_csv(CURVE_FILE)
    share_columns = [column for column in (rows[0] if rows else ()) if column.startswith(SHARE_COLUMN_PREFIX)]
    sections = []
    for column in share_columns:
        million_samples = [float(row["steps"]) / 1e6 for row in rows if row[column]]
        shares = [float(row[column]) for row in rows if row[column]]
        image = plots.plot_share_curve(million_samples, shares, "million samples", "share of the rallies")
        title = f"Learning curve against {column.removeprefix(SHARE_COLUMN_PREFIX)}"
        sections.append(Section(title, "In the training games, with exploration.", image=image))
    return sections
