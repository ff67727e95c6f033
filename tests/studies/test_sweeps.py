"""Sweeps: resuming, intervals over seeds, crashed tests and results.csv."""

import csv
from pathlib import Path

import pytest

import bridge
from bridge.core.errors import InputError
from bridge.evaluation.game_result import GameResult
from tests.helpers import CHASER, run_command

TWO_CONDITION_SWEEP = """seeds: 2
settings: {engine: sim, points: 3, test_games: 1, test_points: 1, strength: 25}
conditions:
  - {name: plain q, agent: pure, settings: {update: q}}
  - {name: control, bot: Union, seeds: 1}
"""
CHASER_SWEEP = """settings: {engine: sim, points: 2, test_points: 2, opponent: mine.lua}
conditions: [{name: a, agent: pure}]
"""


@pytest.fixture
def chaser_sweep_file():
    Path("mine.lua").write_text(CHASER)
    Path("sweep.yaml").write_text(CHASER_SWEEP)
    return "sweep.yaml"


def test_resume_returns_the_same_result_and_rejects_a_changed_config():
    Path("sweep.yaml").write_text(TWO_CONDITION_SWEEP)
    result = bridge.sweep("sweep.yaml", out="sweep")
    assert [row[:2] for row in result.table().rows] == [["plain q", 2], ["control", 1]]
    assert bridge.sweep("sweep.yaml", out="sweep", resume=True) == result
    assert run_command("report", "sweep/trials/plain_q-1").returncode == 0

    Path("sweep.yaml").write_text(TWO_CONDITION_SWEEP.replace("update: q", "update: azar"))
    with pytest.raises(InputError, match="update is azar now, but was q"):
        bridge.sweep("sweep.yaml", out="sweep", resume=True)


def test_seeds_with_equal_shares_have_an_interval_of_positive_width():
    Path("sweep.yaml").write_text(
        "seeds: 2\n"
        "settings: {engine: sim, points: 1, test_games: 1, test_points: 2, rules: default}\n"
        "conditions: [{name: weak, agent: pure}]"
    )
    result = bridge.sweep("sweep.yaml", out="sweep")
    assert result.list_shares("weak") == [0, 0]
    _, _, high = result.share("weak")
    assert high > 0.1


@pytest.mark.slow
def test_crashed_test_is_excluded_and_retried_on_resume(chaser_sweep_file, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("bridge.evaluation.match.play_game", lambda *_: GameResult(outcome="crashed", fault="signal 9"))
        crashed = bridge.sweep(chaser_sweep_file, out="sweep", jobs=1)
    _, _, share_cell, *_ = crashed.table().rows[0]
    assert crashed.failed
    assert share_cell == "no result"
    assert "signal 9" in str(crashed)

    resumed = bridge.sweep(chaser_sweep_file, out="sweep", resume=True)
    assert not resumed.failed
    assert resumed.share("a") == bridge.sweep(chaser_sweep_file).share("a")


def test_results_csv_has_numeric_cells(chaser_sweep_file):
    results_file = bridge.sweep(chaser_sweep_file).folder / "results.csv"
    (row,) = csv.DictReader(results_file.read_text().splitlines())
    numbers = [float(cell) for column, cell in row.items() if cell and column not in ("condition", "opponent")]
    assert len(numbers) >= 9


def test_control_that_is_also_the_opponent_leaves_it_its_name(chaser_sweep_file):
    Path(chaser_sweep_file).write_text(CHASER_SWEEP.replace("pure}", "pure}, {name: control, bot: mine.lua}"))
    result = bridge.sweep(chaser_sweep_file)
    assert result.list_opponents("control") == result.list_opponents("a") == ["mine"]
    assert "a" in result.comparisons
