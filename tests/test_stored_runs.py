"""Runs that earlier releases stored still open. The files in format_1/ and format_2/ are never regenerated."""

import json
import shutil
from pathlib import Path

import pytest

import bridge
from tests.helpers import ROOT

FORMAT_1_RUNS = ["landing", "ppo", "tree", "sweep/trials/Gr_e-1"]
FORMAT_2_TABULAR_RUNS = [
    ("deferred", "deferred", {"points": 6}),
    ("landing", "landing", {"points": 6}),
    ("own", "agent.yaml", {"points": 6}),
    ("contextual", "contextual", {"rallies": 24}),
    ("held", "deferred", {"rallies": 12}),
]
FORMAT_2_NEURAL_RUNS = [
    ("ppo", "ppo"),
    ("self_play", "ppo"),
    ("dqn", "dqn"),
    ("linear", "linear"),
    ("league", "champion"),
]
FORMAT_2_IMITATION_RUNS = ["dagger", "tree", "nearest"]


@pytest.fixture
def format_1(use_empty_directory, on_1_0):
    shutil.copytree(ROOT / "tests/format_1", ".", dirs_exist_ok=True)


@pytest.fixture
def format_2(use_empty_directory, on_1_0):
    shutil.copytree(ROOT / "tests/format_2", ".", dirs_exist_ok=True)


@pytest.fixture(params=["format_1", "format_2"])
def any_format(request):
    request.getfixturevalue(request.param)


def read_json(path):
    return json.loads(Path(path).read_text())


def read_files(directory):
    return {file: file.read_bytes() for file in Path(directory).rglob("*.*")}


def assert_resume_appends_points(directory, agent, **budget):
    points_before = Path(directory, "points.csv").read_text()
    result = bridge.train(agent, out=directory, resume=True, test_games=0, **budget)
    points_after = Path(directory, "points.csv").read_text()
    assert points_after.startswith(points_before)
    assert points_after != points_before
    return result


def test_format_1_tabular_run_resumes(format_1):
    assert_resume_appends_points("landing", "landing", points=4)


@pytest.mark.parametrize("agent", ["pure", "deferred", "standard"])
def test_format_1_thesis_agent_resumes_with_migrated_table(format_1, agent):
    result = assert_resume_appends_points(agent, agent, points=30)
    states = set(read_json(f"{agent}/learned.json")["table"]["rows"])
    assert agent == "pure" or not {"12", "13"} & states  # the states after a point that had 55 actions
    assert result.training["generations"] > 5


@pytest.mark.parametrize(("directory", "agent", "budget"), FORMAT_2_TABULAR_RUNS)
def test_format_2_tabular_run_resumes(format_2, directory, agent, budget):
    assert_resume_appends_points(directory, agent, **budget)


@pytest.mark.parametrize(("directory", "agent"), [run[:2] for run in FORMAT_2_TABULAR_RUNS])
@pytest.mark.slow
def test_format_2_table_and_test_survive_a_resume_without_training(format_2, directory, agent):
    table = read_json(f"{directory}/learned.json")["table"]
    (game,) = read_json(f"{directory}/result.json")["test"]["games"]
    result = bridge.train(agent, out=directory, resume=True)
    assert read_json(f"{directory}/learned.json")["table"] == table
    assert [list(point) for point in result.test.games[0].points] == game["points"]


def test_format_2_improve_run_resumes(format_2):
    rallies_before = read_json("improve/result.json")["training"]["rallies"]
    result = bridge.improve("mine.lua", out="improve", resume=True, rallies=2 * rallies_before)
    assert result.as_dict()["rallies"] >= 2 * rallies_before


def test_format_1_neural_run_resumes(format_1):
    samples = read_json("ppo/result.json")["training"]["samples"]
    result = bridge.train("ppo", out="ppo", resume=True, steps=samples + 1, test_games=0)
    assert result.training["samples"] == 2 * samples


@pytest.mark.parametrize(("directory", "agent"), FORMAT_2_NEURAL_RUNS)
def test_format_2_neural_run_resumes(format_2, directory, agent):
    samples = read_json(f"{directory}/result.json")["training"]["samples"]
    curve = Path(directory, "curve.csv").read_text().splitlines()
    result = bridge.train(agent, out=directory, resume=True, steps=samples + 1, test_games=0)
    assert result.training["samples"] > samples
    assert len(Path(directory, "curve.csv").read_text().splitlines()) == len(curve) + 1


def test_format_1_student_keeps_its_bot_and_resumes(format_1):
    bot = Path("tree/bot.lua").read_bytes()
    Path("mine.lua").unlink()
    assert bridge.train("tree", out="tree", resume=True).bot.read_bytes() == bot
    assert bridge.train("tree", out="tree", resume=True, rounds=3).training["rounds"] == 3


@pytest.mark.parametrize("agent", FORMAT_2_IMITATION_RUNS)
def test_format_2_student_keeps_its_bot_and_resumes(format_2, agent):
    bot = Path(agent, "bot.lua").read_bytes()
    assert bridge.train(agent, out=agent, resume=True, test_games=0).bot.read_bytes() == bot
    assert bridge.train(agent, out=agent, resume=True, rounds=3).training["rounds"] == 3


def test_run_that_used_a_removed_key_opens_but_does_not_resume(format_1):
    manifest = read_json("ppo/run.json")
    manifest["settings"]["pressure"] = 0.5
    Path("ppo/run.json").write_text(json.dumps(manifest))
    assert bridge.report("ppo").exists()
    with pytest.raises(bridge.InputError, match=r"pressure=0\.5.*start_from"):
        bridge.train("ppo", out="ppo", resume=True)


def test_tournament_keeps_its_games(any_format):
    games = read_files("tournament/games")
    standings = bridge.tournament(["mine.lua", "other.lua"], out="tournament", resume=True).standings()
    assert sum(row["wins"] for row in standings) == len(games) == 2
    assert read_files("tournament/games") == games


def test_format_1_tournament_keeps_its_ratings(format_1):
    ladder = bridge.tournament(["mine.lua", "other.lua"], out="tournament", resume=True).ladder()
    assert [list(row[:4]) for row in ladder.rows] == [[name, "+0 ± 129", 1, 1] for name in ("mine", "other")]


def test_format_1_sweep_keeps_its_trials_and_detects_a_change(format_1):
    trials = read_files("sweep/trials")
    assert [row[3] for row in bridge.sweep("sweep.yaml", out="sweep", resume=True).table().rows] == ["0:2", "3:1"]
    assert read_files("sweep/trials") == trials
    Path("sweep.yaml").write_text(Path("sweep.yaml").read_text().replace("points: 2,", "points: 2, fps: 900,"))
    with pytest.raises(bridge.InputError, match="fps is 900 now, but was not set"):
        bridge.sweep("sweep.yaml", out="sweep", resume=True)


def test_format_2_sweep_keeps_its_trials_and_detects_a_changed_control(format_2):
    trials = read_files("sweep/trials")
    results = Path("sweep/results.csv").read_text()
    for _ in range(2):  # the second resume reads the manifest that the first one migrated
        bridge.sweep("sweep.yaml", out="sweep", resume=True)
    assert read_files("sweep/trials") == trials
    new_lines = Path("sweep/results.csv").read_text().splitlines()  # they have further columns
    assert all(new.startswith(f"{old},") for new, old in zip(new_lines, results.splitlines(), strict=True))
    Path("sweep.yaml").write_text(Path("sweep.yaml").read_text().replace("bot: mine.lua", "bot: other.lua"))
    with pytest.raises(bridge.InputError, match="the bot mine has changed"):
        bridge.sweep("sweep.yaml", out="sweep", resume=True)


@pytest.mark.parametrize("directory", FORMAT_1_RUNS)
def test_format_1_report_is_written(format_1, directory):
    assert "Training run of" in bridge.report(directory).read_text()


def test_format_2_reports_are_written(format_2):
    manifests = sorted(Path().rglob("run.json"))
    assert len(manifests) == 17
    for manifest in manifests:
        assert "Training run of" in bridge.report(manifest.parent).read_text()


def test_recording_can_be_reviewed(any_format):
    assert bridge.review("recording.npz").report.exists()
