"""The files of a tuning run that list the changed parameters."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from bridge.core.runs import RunDirectory
from bridge.training.results import BOT_FILE, CANDIDATE_FILE
from bridge.training.tuning.parameter_space import ParameterChange

CHANGES_FILE = "changes.csv"  # of the latest training, confirmed or not
KEPT_CHANGES_FILE = "kept-changes.csv"  # those in BOT_FILE, from before a resume


def write_changes(run: RunDirectory, changes: Sequence[ParameterChange]) -> None:
    """Write CHANGES_FILE. Call it before CANDIDATE_FILE is replaced, so that confirmed changes stay on record."""
    if run.has_file(CHANGES_FILE) and run.has_file(CANDIDATE_FILE) and is_candidate_confirmed(run):
        run.write(KEPT_CHANGES_FILE, run.read_bytes(CHANGES_FILE))
    run.write_csv(CHANGES_FILE, ParameterChange._fields, changes)


def read_confirmed_changes(run: RunDirectory) -> list[ParameterChange]:
    """Return the changes that BOT_FILE has."""
    rows = run.read_csv(CHANGES_FILE if is_candidate_confirmed(run) else KEPT_CHANGES_FILE)
    return [TypeAdapter(ParameterChange).validate_python(row) for row in rows]


def is_candidate_confirmed(run: RunDirectory) -> bool:
    """Return whether BOT_FILE has the changes of the latest training."""
    if not run.has_file(CANDIDATE_FILE):
        return True
    return run.has_file(BOT_FILE) and run.read_bytes(BOT_FILE) == run.read_bytes(CANDIDATE_FILE)
