"""A user's agent file: `new agent`, training, error locations, and a sweep."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bridge
from bridge.api.scaffolding import COPYABLE_AGENTS
from bridge.core.errors import InputError
from bridge.training.controls import UNTRAINED
from tests.helpers import ROOT, run_command

SHORT_TRAINING = {"engine": "sim", "points": 4, "test_games": 0, "seed": 1, "strength": 25}
# What `new agent NAME --from AGENT` wrote in release 0.3. These files are never regenerated.
RELEASE_0_3_AGENTS = Path(__file__).with_name("release_0_3_agents")


def train_table(agent, **overrides):
    run_directory = bridge.train(agent, **SHORT_TRAINING | overrides).folder
    table = json.loads((run_directory / "learned.json").read_text())["table"]
    assert any(row["pairs"] for row in table["rows"].values())
    return table


@pytest.mark.slow
def test_starter_agent_learns(on_1_0):
    assert "train ideas/mine.yaml" in run_command("new", "agent", "ideas/mine").stdout
    result = bridge.train("ideas/mine.yaml", seed=1, out="run")
    assert result.verdict.startswith("Learning helped")
    assert "-- jump  <-- best" in result.bot.read_text()
    assert "What each state learned" in Path("run/report.html").read_text()


@pytest.mark.slow
def test_starter_test_has_distinct_points_and_separates_trained_from_untrained(installation):
    config_path, _ = bridge.new("agent", "mine")
    result = bridge.train(config_path, seed=1, game=installation.binary)
    [untrained_test] = result.controls[UNTRAINED]
    for test in (result.test, untrained_test):
        assert test.repeated_points < 0.1 * sum(len(game.point_winners) for game in test.games)
    assert result.test.interval[0] > untrained_test.interval[1]
    assert result.verdict.startswith("Learning helped")


def test_new_refuses_existing_files():
    bridge.new("agent", "ideas/mine")
    with pytest.raises(InputError, match="exists"):
        bridge.new("agent", "ideas/mine")


def test_resume_rejects_edited_agent_file_and_uses_stored_copy_without_one():
    config_path, lua_path = bridge.new("agent", "ideas/mine")
    bridge.train(config_path, out="run", **SHORT_TRAINING)
    lua_path.write_text(lua_path.read_text().replace("17, 12", "17, 13"))
    with pytest.raises(InputError, match="mine has changed"):
        bridge.train(config_path, out="run", resume=True, points=14)
    assert "14" in bridge.train("mine.yaml", out="run", resume=True, points=14).training["score"]


@pytest.mark.parametrize("agent", COPYABLE_AGENTS)
@pytest.mark.slow
def test_current_and_release_0_3_copies_learn_table_of_builtin_agent(agent):
    expected_table = train_table(agent)
    config_path, lua_path = bridge.new("agent", "mine", start=agent)
    assert train_table(config_path) == expected_table
    if agent != "contextual":  # release 0.3 could not copy it
        shutil.copy(RELEASE_0_3_AGENTS / f"{agent}.lua", lua_path)
        assert train_table(config_path) == expected_table


def test_release_0_3_starter_learns_table_of_current_starter():
    config_path, _ = bridge.new("agent", "mine")
    assert train_table(ROOT / "tests/format_2/agent.yaml", points=20) == train_table(config_path, points=20)


@pytest.mark.parametrize(
    ("old", "new", "error_location", "message"),
    [
        ("math.abs(ballx()", "math.abs(balx()", "balx", "balx"),
        ("local frames_to_land =", "local frames_to_land = =", "= =", "unexpected symbol"),
        ("elseif action == 4 then jump() end", "", "local function press", "'end' expected"),
        ('result == "won" and WIN', 'result.x == "won" and WIN', "result.x", "attempt to index"),
        ("return DISTANCE_BINS + POSITION_BINS", "return 0.5", "local GRAVITY", "integer of 1 or more"),
        ("--- reward", "--- rewards", "--- rewards", "Did you mean 'reward'"),
        ("local function press", "local function push", "--- actions", "must define the local press"),
    ],
)
def test_error_is_reported_with_line_in_agent_file(old, new, error_location, message):
    config_path, lua_path = bridge.new("agent", "mine")
    source = lua_path.read_text().replace(old, new)
    lua_path.write_text(source.replace("\n", "\r\n"))
    expected_line = source[: source.index(error_location)].count("\n") + 1
    with pytest.raises(InputError, match=rf"mine\.lua:{expected_line}: .*{re.escape(message)}"):
        bridge.train(config_path, **SHORT_TRAINING)


@pytest.mark.slow
def test_grid_sweep_writes_csv_files_and_figures():
    config_path, _ = bridge.new("agent", "mine")
    conditions = [
        {"name": "mine", "agent": config_path, "grid": {"Gamma": [0.5, 0.9], "greed": [0.9]}},
        {"name": "untrained", "agent": config_path, "untrained": True},
    ]
    shared_values = {"points": 20, "test_games": 1, "test_points": 3}
    directory = bridge.sweep({"seeds": 2, "conditions": conditions}, settings=shared_values).folder
    trials = pd.read_csv(directory / "trials.csv")
    assert trials.groupby("condition").gamma.first().to_dict() == {
        "mine gamma=0.5 greed=0.9": 0.5,
        "mine gamma=0.9 greed=0.9": 0.9,
        "untrained": 0.97,
    }
    assert np.allclose(trials.share, trials.points_won / (trials.points_won + trials.points_lost))
    curves = pd.read_csv(directory / "curves.csv")
    assert (curves.groupby("seed").ngroups, curves.share.dtype, curves.amount.dtype) == (4, float, int)
    assert len(list(directory.glob("figures/*.pdf"))) == len(list(directory.glob("figures/*.png"))) == 3
    assert "Difference from untrained" in (directory / "report.html").read_text()
