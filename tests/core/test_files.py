"""A user's files are never overwritten or truncated, and `~` in a path is expanded."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from torch import nn

import bridge
from bridge.core.errors import BridgeError, InputError
from bridge.core.files import write_atomically
from tests.helpers import run_command

UNKNOWN_USER_PATH = "~nosuch/x.lua"


@pytest.mark.parametrize("command", ["export", "review"])
def test_only_an_unedited_generated_file_is_replaced(command):
    path = Path("file")
    if command == "review":
        bridge.record("Union", "demo.npz", frames=1000)

    def write_file():
        if command == "export":
            bridge.export(nn.Linear(17, 6), path)
        else:
            bridge.review("demo.npz", out=path)

    write_file()
    write_file()
    generated = path.read_bytes()
    for user_content in (b"unrelated", b"-- edited\n" + generated, generated + b"\n-- added", b""):
        path.write_bytes(user_content)
        with pytest.raises(InputError, match="is not as blobby-bridge wrote it"):
            write_file()
        assert path.read_bytes() == user_content


def test_failed_write_keeps_the_previous_content():
    path = Path("learned.json")
    write_atomically(path, "saved")
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, hard_limit))  # simulates a full disk
    try:
        with pytest.raises(BridgeError, match=r"cannot write learned\.json"):
            write_atomically(path, "x" * 1000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))
    assert path.read_text() == "saved"
    assert list(Path().iterdir()) == [path]


def test_watch_rejects_an_unknown_file_extension():
    with pytest.raises(InputError, match=r"must end in \.gif"):
        bridge.watch("Union", "Union", out="x.mp4")


def test_tilde_expands_to_the_home_directory(tmp_path, monkeypatch):
    home_directory = tmp_path / "home"
    monkeypatch.setenv("HOME", str(home_directory))
    bridge.record("Union", "~/u.npz", frames=1000)
    bridge.review("~/u.npz", against=bridge.export(nn.Linear(17, 6), "~/net.lua"))
    bridge.watch("Union", "~/net.lua", out="~/r.gif")
    assert os.listdir() == ["home"]
    assert {"u.npz", "u.npz.html", "net.lua", "r.gif"} <= set(os.listdir(home_directory))


@pytest.mark.parametrize(
    "call_api",
    [
        pytest.param(lambda path: bridge.check(path), id="check BOT"),
        pytest.param(lambda path: bridge.check("Union", game=path), id="check game"),
        pytest.param(lambda path: bridge.train("pure", out=path), id="train out"),
        pytest.param(lambda path: bridge.train("pure", config=path), id="train config"),
        pytest.param(lambda path: bridge.review(path), id="review FILE"),
    ],
)
def test_home_directory_of_an_unknown_user_is_an_input_error(call_api):
    with pytest.raises(InputError, match="who does not exist"):
        call_api(UNKNOWN_USER_PATH)


def test_home_directory_of_an_unknown_user_gives_exit_status_2():
    process = run_command("train", "pure", "--out", UNKNOWN_USER_PATH)
    assert process.returncode == 2
    assert "who does not exist" in process.stderr


def test_simulator_works_without_a_writable_cache_directory():
    code = (
        "from bridge.sim import game_state, randomness\n"
        "randomness.seed_generator(game_state.create_game_states(1, '1.0')[0], 0, 1)"
    )
    environment = {name: value for name, value in os.environ.items() if name != "XDG_CACHE_HOME"}
    environment["HOME"] = "/proc/none"
    process = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert process.returncode == 0
    assert "cannot be written" in process.stderr
