"""`watch` and `play`."""

import os
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from Xlib import XK, X
from Xlib.error import XError
from Xlib.ext import xtest

import bridge
from bridge.core.errors import BridgeError
from bridge.evaluation.game_result import GameResult
from bridge.game.menu import open_menu
from bridge.policies.spaces import ACTIONS
from bridge.replays.recordings import read_recording
from bridge.sim.simulated_version import SimulatedVersion
from bridge.training.imitation.demonstrations import extract_demonstration
from tests.helpers import CHASER, run_command


def find_visible_window(connection):
    with suppress(XError):  # SDL destroys its first window
        for window in connection.screen().root.query_tree().children:
            if window.get_attributes().map_state == X.IsViewable:
                return window
    return None


def hold_jump_key_while_alive(thread, desktop):
    with open_menu(desktop, (0, 0)) as menu:
        connection = menu._connection
        while thread.is_alive():
            if window := find_visible_window(connection):
                window.set_input_focus(X.RevertToParent, X.CurrentTime, onerror=lambda *_: True)
            xtest.fake_input(connection, X.KeyPress, connection.keysym_to_keycode(XK.XK_w))
            connection.sync()
            thread.join(0.2)


def test_gif_is_identical_on_both_engines():
    paths = [bridge.watch("axji-0-2", "Union", engine=engine, seed=1, rally=2) for engine in ("sim", "game")]
    assert [str(path) for path in paths] == ["rally-1.gif", "rally-2.gif"]
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert Image.open(paths[0]).n_frames > 20


def test_rally_beyond_the_end_of_a_recording_is_an_error():
    recording = bridge.record("Union", "demo.npz", frames=1000, seed=1)
    with pytest.raises(BridgeError, match="there is no rally 99: the recording ends before it"):
        bridge.watch(recording, rally=99)
    assert os.listdir() == ["demo.npz"]


@pytest.mark.slow  # the game runs in real time
def test_window_shows_the_simulated_match_at_normal_speed(desktop):
    Path("mine.lua").write_text(CHASER)
    options = {"points": 1, "seed": 3, "strength": 25}
    result = bridge.watch("axji-0-2", "mine.lua", window=True, **options)
    assert result.games[0].points == bridge.match("axji-0-2", "mine.lua", engine="sim", **options).games[0].points
    assert result.frames / result.seconds < 80


def test_play_saves_the_recording_when_it_is_interrupted(monkeypatch):
    def interrupt_game(installation, players, config, rules, stop_condition):
        stop_condition(GameResult(outcome="stopped", keys=bytearray([1, 2, 3, 4])))
        raise KeyboardInterrupt

    monkeypatch.setattr("bridge.replays.window.play_in_window", interrupt_game)
    with pytest.raises(KeyboardInterrupt):
        bridge.play("Union", record="me.npz")
    assert read_recording("me.npz").games[0].tolist() == [[1, 2], [3, 4]]


def test_play_fails_without_a_display():
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    process = run_command("play", "reduced", env=environment)
    assert process.returncode == 1
    assert "DISPLAY is not set" in process.stderr


@pytest.mark.slow  # the game runs in real time
def test_human_keys_are_recorded_and_can_be_cloned(desktop):
    results = []
    game_thread = threading.Thread(target=lambda: results.append(bridge.play("Union", points=1, record="me.npz")))
    game_thread.start()
    hold_jump_key_while_alive(game_thread, desktop)

    dataset = extract_demonstration(
        read_recording("me.npz"), SimulatedVersion.find_for_game(), None, 1, 0, 1, lambda *_: None
    )
    assert np.mean(dataset.actions == ACTIONS.index("jump")) > 0.9
    assert (dataset.outcomes[dataset.last] == -1).sum() == results[0].games[0].score[1]
    assert bridge.train("tree", recording="me.npz", rounds=1, test_games=0).training["agreement"] > 0.9
