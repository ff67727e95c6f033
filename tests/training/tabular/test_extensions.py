"""What a student adds to an agent: parameters, named states, an update rule, and greedy learning curves."""

import csv
import json
from pathlib import Path

import pytest

import bridge
from bridge.core.errors import InputError
from bridge.core.tables import Table
from bridge.studies.learning_curves import LearningCurve, summarize_curves
from tests.lua_agents import create_q_learning_agent

SHORT_TRAINING = {"rallies": 20, "test_games": 0, "seed": 1}
OWN_RULE = """
--- update
local FIELDS = {"count"}
local function update_entry(q_entry, row, reward, next_row, next_action)
  q_entry.count = (q_entry.count or 0) + 1
  q_entry.q = interpolate_value(q_entry.q, reward + parameters.bonus + GAMMA * next_row.state_value, 0.1)
end
"""


@pytest.fixture
def agent_config():
    config_path, lua_path = bridge.new("agent", "mine")
    config_path.write_text(config_path.read_text() + "parameters: {bonus: 0.5}\n")
    lua_path.write_text(lua_path.read_text() + OWN_RULE)
    return config_path


def test_own_fields_and_state_names_survive_the_write_back(agent_config):
    result = bridge.train(agent_config, points_per_game=5, **SHORT_TRAINING, **{"parameters.bonus": "1e-1"})
    rows = json.loads((result.folder / "learned.json").read_text())["table"]["rows"]
    entries = [entry for row in rows.values() for entry in row["pairs"].values()]
    assert result.training["games"] == 4
    assert [entry["count"] for entry in entries] == [entry["updates"] for entry in entries] != []
    assert 'local parameters = {["bonus"] = 0.1}' in result.bot.read_text()
    assert 'label = "serving, distance bin' in result.bot.read_text()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"parameters.bonsu": 1}, "unknown parameter 'bonsu'. Did you mean 'bonus'"),
        ({"bonus": 1}, "its key is parameters.bonus"),
        ({"parameters": {"other": 1}}, "the parameter other has no effect"),
        ({"parameters.bonus": "many"}, "parameters.bonus: must be a plain number"),
        ({"gamma.x": 1}, "unknown setting 'gamma.x'"),
        ({"update": "sarsa"}, "the section update replaces the rule"),
    ],
)
def test_key_that_the_agent_file_would_ignore_is_refused(agent_config, overrides, message):
    with pytest.raises(InputError, match=message):
        bridge.generate(agent_config, **overrides)


@pytest.mark.parametrize(
    ("source", "overrides", "message"),
    [
        ("--- update\nlocal function update_entry(q_entry) q_entry.n = 1 end", {}, "q_entry.n would be lost"),
        ('--- update\nlocal FIELDS = {"end"}\nlocal function update_entry() end', {}, "must be a Lua name"),
        ("--- reward\nlocal function reward_of() return parameters.x end", {}, "reads parameters.x"),
        ("--- experience\nlocal function experience() end", {"update": "sarsa"}, "must take next_action"),
    ],
)
def test_agent_file_that_would_lose_a_value_is_refused(source, overrides, message):
    with pytest.raises(InputError, match=message):
        create_q_learning_agent("flappy", agent_file=source, **overrides)


def test_curve_summary_has_the_mean_share_and_the_median_amount():
    curves = [
        LearningCurve("rallies", [0, 10, 20], [0, 1, 1]),
        LearningCurve("rallies", [0, 10, 20, 30], [0, 0.5, 1, 0]),
        LearningCurve("rallies", [0, 10, 20], [0.25, 0.25, 0.25]),
    ]
    (summary,) = summarize_curves({"a": curves}, threshold=0.9).values()
    assert summary.area.mean == pytest.approx((0.75 + 0.5 + 0.25) / 3)
    assert (summary.median_amount, summary.reached_count) == (20, 2)


def test_latex_table_keeps_cells_as_text():
    latex = Table(["a_b", "share"], [["[x] & \\input{y}", "5%"]]).format_latex()
    assert r"a\_b & share \\" in latex
    assert r"{[}x] \& \textbackslash{}input\{y\} & 5\% \\" in latex


@pytest.mark.slow
def test_sweep_varies_a_parameter_and_reports_greedy_curves(agent_config):
    settings = {"rallies": 30, "eval_interval": 10, "eval_rallies": 4, "test_games": 1, "test_points": 1}
    conditions = [
        {"name": "mine", "agent": str(agent_config), "grid": {"parameters.bonus": [0, 1]}},
        {"name": "untrained", "agent": str(agent_config), "untrained": True},
    ]
    result = bridge.sweep({"settings": settings, "threshold": 0, "conditions": conditions}, out="sweep")
    assert "area under the curve" in str(result)
    assert "rallies to 0\\%" in Path("sweep/results.tex").read_text()
    trials = list(csv.DictReader(Path("sweep/trials.csv").read_text().splitlines()))
    assert [trial["parameters.bonus"] for trial in trials] == ["0.0", "1.0", "0.5"]
    curve_rows = list(csv.DictReader(Path("sweep/curves.csv").read_text().splitlines()))
    assert [row["amount"] for row in curve_rows] == ["0", "10", "20", "30"] * 2
