"""Every command reports the runtime errors of a bot, and those that learn from a faulty bot reject it."""

import os
from pathlib import Path

import pytest

import bridge
from bridge.core.errors import BridgeError
from tests.helpers import create_chaser, run_command

SWEEP = "settings: {engine: sim, points: 2, test_points: 2, opponent: mine.lua}\nconditions: [{name: a, agent: pure}]"
SHORT_TRAINING = {"engine": "sim", "points": 3, "test_games": 0, "seed": 1}
RAISE_EVERY_20TH_CALL = "calls = (calls or 0) + 1 if calls % 20 == 0 then undefined_function() end"
EXPECTED_DIAGNOSTIC = "error in mine, line 7"

# Each of these uses mine.lua.
LEARNING_COMMANDS = {
    "opponent": lambda: bridge.train("pure", opponent="mine.lua", **SHORT_TRAINING),
    "opponent in the real game": lambda: bridge.train("deferred", opponent="mine.lua"),
    "base": lambda: bridge.train("deferred", base="mine.lua", **SHORT_TRAINING),
    "test_opponent": lambda: bridge.train("pure", test_opponent="mine.lua", engine="sim", points=3, seed=1),
    "opponent of a network": lambda: bridge.train("dqn", opponent="mine.lua"),
    "teacher": lambda: bridge.train("tree", teacher="mine.lua"),
    "sweep": lambda: bridge.sweep("sweep.yaml"),
    "improve": lambda: bridge.improve("mine.lua"),
    "record": lambda: bridge.record("mine.lua", "demo.npz", frames=3000),
}
COMMANDS_WITH_RESULTS = {
    "train": LEARNING_COMMANDS["opponent"],
    "train a network": lambda: bridge.train("dqn", opponent="mine.lua", envs=16, steps=2000, test_games=0),
    "sweep": LEARNING_COMMANDS["sweep"],
    "tournament": lambda: bridge.tournament(["mine.lua", "Union"], engine="sim", points=1),
}


@pytest.fixture(autouse=True)
def write_sweep_file(use_empty_directory):
    Path("sweep.yaml").write_text(SWEEP)


def write_faulty_bot(statement):
    Path("mine.lua").write_bytes(create_chaser(statement).source)


@pytest.mark.parametrize("command_name", LEARNING_COMMANDS)
def test_bot_that_raises_in_every_frame_is_rejected_before_any_file_is_written(command_name):
    write_faulty_bot("undefined_function()")
    with pytest.raises(BridgeError, match=rf"mine fails in most frames.*{EXPECTED_DIAGNOSTIC}: .*undefined_function"):
        LEARNING_COMMANDS[command_name]()
    assert sorted(os.listdir()) == ["mine.lua", "sweep.yaml"]


def test_record_rejects_a_bot_that_hangs():
    write_faulty_bot("repeat until false")
    process = run_command("record", "mine.lua", "demo.npz", "--frames", 3000)
    assert process.returncode == 1
    assert "mine hung" in process.stderr
    assert not Path("demo.npz").exists()


@pytest.mark.parametrize("command_name", COMMANDS_WITH_RESULTS)
def test_occasional_error_appears_in_the_printed_result(command_name):
    write_faulty_bot(RAISE_EVERY_20TH_CALL)
    assert EXPECTED_DIAGNOSTIC in str(COMMANDS_WITH_RESULTS[command_name]())


def test_occasional_error_is_logged_by_record_watch_and_review(caplog):
    write_faulty_bot(RAISE_EVERY_20TH_CALL)
    for command in (
        LEARNING_COMMANDS["record"],
        lambda: bridge.watch("mine.lua", "Union"),
        lambda: bridge.review("demo.npz", against="mine.lua"),
    ):
        caplog.clear()
        command()
        assert EXPECTED_DIAGNOSTIC in caplog.text


def test_environment_logs_errors_of_a_user_bot_but_not_of_a_builtin_bot(caplog):
    write_faulty_bot(RAISE_EVERY_20TH_CALL)
    env = bridge.BlobbyVectorEnv(32, ["hyp014", "mine.lua"], random_starts=1, max_frames=30)
    env.reset(seed=1)
    for _ in range(100):
        env.step([1] * 32)
    assert any("hyp014" in message for message in env.core.episodes.diagnostics)
    assert "error in mine" in caplog.text
    assert "hyp014" not in caplog.text
