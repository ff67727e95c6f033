"""Every parameter that takes a bot accepts the same references, and paths resolve against their config file."""

import os
import shutil
from pathlib import Path

import pytest

import bridge
from bridge.core.errors import InputError
from tests.helpers import CHASER, run_command

TABULAR_OPTIONS = {"engine": "sim", "points": 2, "test_games": 1, "test_points": 1, "seed": 1}
NETWORK_OPTIONS = {"envs": 16, "rollout": 8, "steps": 100, "test_games": 0, "seed": 1}
ENTRY_POINTS = {
    "check": bridge.check,
    "match": lambda name: bridge.match(name, "Union"),
    "opponent": lambda name: bridge.train("pure", opponent=name),
    "base": lambda name: bridge.train("deferred", base=name),
    "sparring": lambda name: bridge.train("ppo", sparring=[{"bot": name, "games": 2}]),
    "environment": bridge.BlobbyEnv,
    "improve": bridge.improve,
    "install": bridge.install,
}


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
def test_missing_file_does_not_resolve_to_builtin_bot(entry_point):
    with pytest.raises(InputError, match=r"no such bot file or directory: reduced\.lua. The built-in one is 'reduced'"):
        ENTRY_POINTS[entry_point]("reduced.lua")


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
def test_search_player_is_rejected_where_lua_is_required(entry_point):
    with pytest.raises(InputError, match="mcts is not a Lua bot but searches with the simulator, so it cannot"):
        ENTRY_POINTS[entry_point]("mcts")


def test_suggestions_and_doctor_include_bots_in_old_directory():
    with pytest.raises(InputError, match=r"Did you mean 'old/hyperion6'"):
        bridge.check("hyperion6")
    assert "old/hyperion6" in run_command("doctor").stdout


@pytest.mark.slow
def test_run_stores_each_player_and_resumes_from_another_directory(tmp_path, monkeypatch):
    Path("mine.lua").write_text(CHASER)
    first_run = bridge.train("ppo", out="first", **NETWORK_OPTIONS).folder
    sparring = [{"bot": name, "games": 2} for name in ("champion", "mine.lua", first_run, "old/hyp09")]
    bridge.train("ppo", out="second", sparring=sparring, start_from="champion", **NETWORK_OPTIONS)
    shutil.rmtree(first_run)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert bridge.train("ppo", out=tmp_path / "second", resume=True, steps=400).training["samples"] >= 400
    assert len(list((tmp_path / "second/inputs").iterdir())) == 4


def test_path_in_config_is_relative_to_config_directory():
    Path("study/reduced").mkdir(parents=True)
    Path("study/mine.lua").write_text(CHASER)
    Path("mine.lua").write_text("not Lua")
    Path("study/agent.yaml").write_text("learner: tabular\ntemplate: pure\nopponent: mine.lua\nholdout: reduced")
    result = bridge.train(Path("study/agent.yaml"), **TABULAR_OPTIONS)
    assert (result.test.names[1], result.holdouts[0].names[1]) == ("mine", "reduced")
    Path("study/sweep.yaml").write_text(
        "settings: {engine: sim, points: 2, test_points: 1}\n"
        "conditions: [{name: a, agent: agent.yaml}, {name: b, bot: mine.lua}]"
    )
    assert bridge.sweep("study/sweep.yaml").list_tests("b")[0].names == ("mine", "reduced")
    Path("study/mine.lua").rename("mine.lua")
    with pytest.raises(InputError, match=r"no such bot file or directory: study/mine\.lua"):
        bridge.train("study/agent.yaml")


def test_equal_names_are_disambiguated():
    for directory in ("a", "b"):
        Path(directory).mkdir()
        Path(directory, "mine.lua").write_text(CHASER)
    assert bridge.match("a/mine.lua", "b/mine.lua", engine="sim", points=1).names == ("a/mine.lua", "b/mine.lua")
    assert bridge.match("Union", "Union", engine="sim", points=1).names == ("Union", "Union (2)")


def test_latin_1_filename_works_in_train_tournament_and_review():
    name = os.fsdecode(b"caf\xe9.lua")
    Path(name).write_text(CHASER)
    run_directory = bridge.train("deferred", opponent=name, base=name, out=name + " run", **TABULAR_OPTIONS).folder
    assert bridge.train("deferred", out=run_directory, resume=True, points=3).test.names[1] == "caf\\xe9"
    assert "caf" in str(bridge.tournament([name, run_directory], engine="sim", points=1))
    assert bridge.review(bridge.record(name, name + ".npz", frames=1000), against=name).report.exists()
