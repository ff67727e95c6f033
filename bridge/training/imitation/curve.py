"""The learning curve of imitation learning, which also records the rounds that are finished."""

from collections.abc import Sequence
from typing import NamedTuple

from bridge.core.runs import RunDirectory
from bridge.training.results import CURVE_FILE


class RoundResult(NamedTuple):
    """A row of curve.csv. The field names are its columns.

    Attributes:
        round: The round's number, from 1.
        steps: The number of decisions in the dataset, including earlier rounds and held-out rallies.
        agreement: The fraction of the held-out decisions in which the student chose the teacher's action.
        seconds: The training time up to the end of the round.
    """

    round: int
    steps: int
    agreement: float
    seconds: float


def read_curve(run: RunDirectory) -> list[RoundResult]:
    """Return the finished rounds of `run`."""
    return [
        RoundResult(
            round=int(row["round"]),
            steps=int(row["steps"]),
            agreement=float(row["agreement"]),
            seconds=float(row.get("seconds", 0)),  # format 1 lacks this column
        )
        for row in run.read_csv(CURVE_FILE)
    ]


def write_curve(run: RunDirectory, curve: Sequence[RoundResult]) -> None:
    """Store `curve` as the finished rounds of `run`."""
    run.write_csv(CURVE_FILE, list(RoundResult._fields), curve)
