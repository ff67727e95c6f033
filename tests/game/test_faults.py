"""Crashes, freezes and interrupts of the game, of Xvfb and of Python."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import bridge
from bridge.core.engine import GameSetup
from bridge.core.errors import BridgeError, EngineError
from bridge.core.events import PointEvent
from bridge.evaluation.runner import play_game
from bridge.game.engine import RealGame
from bridge.game.menu import open_menu
from experiments.processes import find_processes
from tests.conftest import require_installation
from tests.helpers import CHASER, COMMAND, create_bot, load_builtin_bot, wait_until

TRAINING_OPTIONS = {"seed": 1, "points": 6, "points_per_game": 2, "test_games": 0}
TRAIN_COMMAND = [*COMMAND, "train", "pure", *(f"--set={key}={value}" for key, value in TRAINING_OPTIONS.items())]
NOBODY_ID = 65534


@pytest.fixture
def temporary_directory(tmp_path, monkeypatch):
    """The TMPDIR that identifies all processes of the test. None of them may outlive it."""
    directory = tmp_path / "temporary"
    directory.mkdir()
    monkeypatch.setenv("TMPDIR", str(directory))
    monkeypatch.setattr("tempfile.tempdir", str(directory))
    yield directory
    wait_until_no_process_remains(directory)


@pytest.fixture(scope="module")
def uninterrupted_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("uninterrupted")
    bridge.train("pure", out=directory, **TRAINING_OPTIONS)
    return directory


def list_pids(directory, expected_kind):
    return [pid for pid, kind in find_processes(directory).items() if kind == expected_kind]


def wait_for_process(directory, kind):
    return wait_until(lambda: list_pids(directory, kind))[0]


def wait_until_no_process_remains(directory):
    wait_until(lambda: not find_processes(directory), 5)


@pytest.mark.parametrize(
    ("process_kind", "signal_number", "message"),
    [("game", signal.SIGKILL, "signal 9"), ("Xvfb", signal.SIGKILL, "Xvfb died"), ("game", signal.SIGSTOP, "froze")],
)
def test_fault_during_a_match_raises(real_1_0, temporary_directory, monkeypatch, process_kind, signal_number, message):
    if signal_number == signal.SIGSTOP:
        monkeypatch.setattr("bridge.game.engine.FREEZE_TIMEOUT_SECONDS", 1)
    events = real_1_0.play(GameSetup(load_builtin_bot(real_1_0), load_builtin_bot(real_1_0), points=1000))
    assert isinstance(next(events), PointEvent)
    os.kill(wait_for_process(temporary_directory, process_kind), signal_number)
    with pytest.raises(EngineError, match=message):
        list(events)


def test_display_that_freezes_before_the_match_raises(real_1_0, temporary_directory, monkeypatch):
    def freeze_display_and_open_menu(*arguments):
        os.kill(wait_for_process(temporary_directory, "Xvfb"), signal.SIGSTOP)
        return open_menu(*arguments)

    monkeypatch.setattr("bridge.game.engine.MENU_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr("bridge.game.engine.open_menu", freeze_display_and_open_menu)
    with pytest.raises(EngineError):
        list(real_1_0.play(GameSetup(create_bot(CHASER), create_bot(CHASER))))


@pytest.mark.parametrize("missing_file", ["api.lua", "rules_api.lua"])
def test_failed_match_start_raises_with_the_output_of_the_game(missing_file):
    installation = require_installation("1.1")
    data_directory = Path("data").absolute()
    shutil.copytree(installation.data_directory, data_directory, ignore=shutil.ignore_patterns(missing_file))
    engine = RealGame(replace(installation, data_directory=data_directory))
    with pytest.raises(BridgeError, match=r"could not start the match; its output.*Could not create LuaGameLogic"):
        play_game(engine, GameSetup(create_bot(CHASER), create_bot(CHASER)))


@pytest.mark.parametrize(
    ("process_kind", "signal_number", "expected_status"),
    [("python", signal.SIGINT, 130), ("python", signal.SIGKILL, -signal.SIGKILL), ("game", signal.SIGKILL, 0)],
)
@pytest.mark.slow
def test_interrupted_and_resumed_training_equals_an_uninterrupted_one(
    uninterrupted_run, temporary_directory, process_kind, signal_number, expected_status
):
    with subprocess.Popen([*TRAIN_COMMAND, "--out", "run"], stderr=subprocess.PIPE) as training:
        wait_until(Path("run/learned.json").exists)
        game_pid = wait_for_process(temporary_directory, "game")
        os.kill(training.pid if process_kind == "python" else game_pid, signal_number)
        assert b"Traceback" not in training.stderr.read()
    assert training.returncode == expected_status
    wait_until_no_process_remains(temporary_directory)

    bridge.train("pure", out="run", resume=True)
    for file_name in ("points.csv", "bot.lua"):
        assert Path("run", file_name).read_bytes() == (uninterrupted_run / file_name).read_bytes()


def test_training_fails_after_three_crashes_of_the_game(temporary_directory):
    # Uncapped, the first game could end before it is killed, and the next game would have three attempts of its own.
    with subprocess.Popen([*TRAIN_COMMAND, "--fps", "10"], stderr=subprocess.PIPE, text=True) as training:
        for _ in range(3):
            game_pid = wait_for_process(temporary_directory, "game")
            os.kill(game_pid, signal.SIGKILL)
            wait_until(lambda game_pid=game_pid: game_pid not in find_processes(temporary_directory))
        assert "failed in all 3 attempts" in training.stderr.read()
    assert training.returncode == 1


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_workers_and_their_games_exit_with_the_command(temporary_directory, signal_number):
    with subprocess.Popen([*COMMAND, "match", "reduced", "reduced", "--games", "9"], stderr=subprocess.PIPE) as match:
        wait_until(lambda: len(list_pids(temporary_directory, "game")) >= 2)
        match.send_signal(signal_number)
        assert b"Traceback" not in match.stderr.read()
    wait_until_no_process_remains(temporary_directory)


def test_exception_in_the_caller_leaks_no_process_or_file(real_1_0, temporary_directory):
    game = GameSetup(load_builtin_bot(real_1_0), create_bot(CHASER))
    with pytest.raises(ZeroDivisionError):
        play_game(real_1_0, game, stop_condition=lambda result: 1 / 0)
    assert find_processes(temporary_directory) == {}
    assert list(temporary_directory.iterdir()) == []


@pytest.mark.slow
def test_eight_concurrent_matches_give_the_same_result():
    command = [*COMMAND, "match", "reduced", "axji-0-2", "--points", "2", "--seed", "1", "--json"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(8)]
    results = [json.loads(process.communicate()[0]) for process in processes]
    assert len({(result["frames"], result["left_wins"] + result["right_wins"]) for result in results}) == 1
    assert not results[0]["unfinished"]


@pytest.mark.skipif(os.geteuid() != 0, reason="all other tests already run without root")
def test_match_needs_no_root(real_1_0):
    expected_frames = bridge.match("reduced", "axji-0-2", points=2, seed=1).frames
    script = f"""
import os, bridge
bridge.match("reduced", "axji-0-2", points=1)  # Python's libraries may be readable only by root
import elftools.elf.elffile
os.chdir("/")
os.setgid({NOBODY_ID})
os.setuid({NOBODY_ID})
print(bridge.match("reduced", "axji-0-2", points=2, seed=1).frames)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) == expected_frames
