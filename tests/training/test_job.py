"""The training job from start to bot.lua."""

import csv
import json
from pathlib import Path

import pytest

import bridge
from bridge.core.engine import GameSetup
from bridge.game import home
from bridge.game.engine import RealGame
from bridge.game.menu import open_menu
from bridge.game.process import launch_game
from tests.helpers import CHASER, create_bot, run_command, wait_until

SHORT_TRAINING = {"points": 4, "points_per_game": 2, "seed": 1, "strength": 25, "test_games": 0}
MARKER = b"424242"


def play_without_harness(installation, bot_source, directory):
    """Play `bot_source` with no harness and no referee, and return the game's output once the bot has served."""
    opponent_source = CHASER.encode() + b"\nfunction OnGame() (debug or print)(%s) end" % MARKER
    setup = GameSetup(create_bot(""), create_bot(""), strength=0)
    settings = home.build_config_variables(setup, None) | {"rules": "default.lua"}
    files = {
        "config.xml": home.render_config_xml(installation, settings),
        "scripts/l.lua": bot_source,
        "scripts/r.lua": opponent_source,
    }
    environment = RealGame(installation).write_game_files(directory, files, {})
    output = bytearray()
    with (
        RealGame(installation).open_display(directory) as display,
        launch_game(installation.command, directory, display.environment | environment) as process,
        open_menu(display, installation.api_version.start_button) as menu,
    ):

        def is_rally_running():
            menu.click_start(process.pid)
            output.extend(process.read(0.02))
            return output.count(MARKER) >= 100

        wait_until(is_rally_running)
    return output


@pytest.mark.parametrize(
    "agent", ["deferred", *(pytest.param(agent, marks=pytest.mark.slow) for agent in ("pure", "standard"))]
)
def test_training_spans_games_and_its_bot_plays_silently_in_the_unmodified_game(installation, agent, tmp_path):
    result = bridge.train(agent, game=installation.binary, opponent="gintonicV9", **SHORT_TRAINING)
    rows = list(csv.DictReader((result.folder / "points.csv").read_text().splitlines()))
    assert int(rows[-1]["game"]) >= 2
    assert f"{rows[-1]['agent_score']}:{rows[-1]['opponent_score']}" == result.training["score"]
    servers = ["agent", *(row["winner"] for row in rows)]  # the agent also serves first in each later game
    scoring_rows = [
        row
        for row, previous_row, server in zip(rows, [rows[0], *rows], servers, strict=False)
        if row["winner"] == (server if row["game"] == previous_row["game"] else "agent")
    ]
    assert len(scoring_rows) == sum(map(int, result.training["score"].split(":")))  # side-out scoring
    assert json.loads((result.folder / "run.json").read_text())["game_version"] == installation.version
    assert {"learner.lua", "config.xml", "learned.json", "output"} <= {path.name for path in result.folder.iterdir()}

    output = play_without_harness(installation, result.bot.read_bytes(), tmp_path)
    assert b"Error" not in output
    assert not [line for line in output.split(b"\n")[:-1] if line[-1:].isdigit() and MARKER not in line]


@pytest.mark.slow
def test_train_command_prints_a_summary_and_refuses_to_overwrite_a_run():
    Path("short.yaml").write_text("test_games: 1\ntest_points: 2\n")
    first = run_command("train", "pure", "--points", 2, "--out", "mine", "--config", "short.yaml")
    assert first.returncode == 0
    assert "reduced in points" in first.stdout
    assert "mine/bot.lua" in first.stdout
    second = run_command("train", "pure", "--out", "mine")
    assert second.returncode == 2
    assert "not empty" in second.stderr
    assert "Traceback" not in second.stderr


def test_non_finite_value_ends_the_run_as_diverged():
    result = bridge.train("pure", update="literal", step_reward=1e308, gamma=1, **SHORT_TRAINING)
    assert result.training["outcome"] == "diverged"
    assert bridge.check(result.folder).ok


@pytest.mark.slow
def test_agent_trains_for_its_minutes_and_is_tested_against_each_opponent():
    Path("agent.yaml").write_text("learner: tabular\ntemplate: pure\npoints: 1\nengine: sim\ntest_points: 1")
    result = bridge.train("agent.yaml", minutes=0.01, opponent=["Union", "axji-0-2"])
    assert result.training["seconds"] >= 0.6
    assert [test.names[1] for test in (result.test, *result.further_tests)] == ["Union", "axji-0-2"]
