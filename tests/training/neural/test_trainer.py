"""Whole trainings with tiny budgets: logging, checkpoints, resuming and `start_from`."""

import re
import shutil
import signal
import zipfile
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import bridge
from bridge.core.errors import InputError
from bridge.players.champion_files import CHAMPION_CRITIC_FILE
from bridge.training.neural.ppo import PPO
from tests.training.neural.helpers import TINY_RUN, read_curve

STORED_RUNS = Path(__file__).parents[2]
PPO_DIAGNOSTICS = {"approx_kl", "clip_fraction", "explained_variance"}
ONE_LONG_ROLLOUT = TINY_RUN | {"rollout": 300}  # long enough for points


def read_checkpoint_array(run_directory, name):
    with np.load(run_directory / "checkpoint.npz") as arrays:
        return arrays[name]


def read_header_opponents(bot_file):
    return re.search(r"^--\s+opponents\s+(.*)$", bot_file.read_text(), re.MULTILINE)[1]


def test_training_logs_resumes_and_stores_no_pickle():
    options = {"envs": 32, "rollout": 160, "self_play": 0.5, "opponent": "reduced", "test_games": 0, "seed": 1}
    first = bridge.train("ppo", steps=10_000, minutes=10, **options)
    resumed = bridge.train("ppo", steps=20_000, resume=True)
    assert resumed.folder == first.folder
    assert resumed.training["samples"] // 10_000 == 2
    assert all(name.endswith(".npy") for name in zipfile.ZipFile(first.folder / "checkpoint.npz").namelist())
    tags = EventAccumulator(str(first.folder / "tensorboard")).Reload().Tags()["scalars"]
    assert {"entropy", "share/reduced", *PPO_DIAGNOSTICS} <= set(tags)
    for row in read_curve(first.folder):
        assert float(row["approx_kl"]) > 0
        assert 0 <= float(row["clip_fraction"]) <= 1
        assert float(row["explained_variance"]) < 1
    assert "Learning curve against reduced" in (first.folder / "report.html").read_text()

    (first.folder / "checkpoint.npz").write_bytes(b"PK")
    with pytest.raises(InputError, match="damaged"):
        bridge.train("ppo", steps=30_000, resume=True)


def test_ppo_plays_given_opponent_and_names_it_in_header():
    result = bridge.train("ppo", opponent="Union", **ONE_LONG_ROLLOUT)
    assert [column for column in read_curve(result.folder)[0] if column.startswith("share/")] == ["share/Union"]
    assert read_header_opponents(result.bot) == "Union"


@pytest.mark.parametrize(
    ("agent", "overrides"),
    [("ppo", {"envs": 200}), ("champion", {"opponent": "Union", "lua_games": 4, "hidden": [8], "rollout": 32})],
)
def test_seed_repeats_training_and_strength_changes_it(agent, overrides):
    def train_weights(run_name, strength):
        options = TINY_RUN | {"steps": 2000} | overrides
        result = bridge.train(agent, out=run_name, strength=strength, **options)
        return read_checkpoint_array(result.folder, "policy.0.weight")

    weights = train_weights("first", strength=0)
    assert np.array_equal(train_weights("repeated", strength=0), weights)
    assert not np.array_equal(train_weights("handicapped", strength=20), weights)


def test_sparring_opponent_plays_on_its_own_game_version(installation):
    entry = {"bot": "Union", "games": 4, "strength": 13, "game": str(installation.binary)}
    result = bridge.train("ppo", sparring=[entry], **ONE_LONG_ROLLOUT)
    assert {"share/itself", f"share/Union {installation.version} at 13"} <= set(read_curve(result.folder)[0])
    with pytest.raises(InputError, match="Did you mean 'Union'"):
        bridge.generate("ppo", sparring=[entry | {"bot": "Onion"}])


def test_run_directory_can_be_start_from_and_sparring_opponent():
    first = bridge.train("ppo", **TINY_RUN).folder
    entry = {"bot": str(first), "games": 8, "strength": [0, 13]}
    options = ONE_LONG_ROLLOUT | {"seed": 2, "learning_rate": 1e-9}
    second = bridge.train("ppo", start_from=str(first), sparring=[entry], **options).folder
    assert f"share/{first.name} " in (second / "curve.csv").read_text()
    for name in ("policy.2.weight", "value.2.weight"):
        assert read_checkpoint_array(second, name) == pytest.approx(read_checkpoint_array(first, name), abs=1e-6)
    with pytest.raises(InputError, match=r"no such bot file or \w+: runs/none"):
        bridge.generate("ppo", sparring=[entry | {"bot": "runs/none"}])


def test_start_from_champion_loads_its_critic():
    result = bridge.train("exploiter", opponent="Union", learning_rate=1e-9, **TINY_RUN)
    with np.load(CHAMPION_CRITIC_FILE) as critic:
        assert np.allclose(read_checkpoint_array(result.folder, "value.2.weight"), critic["value.2.weight"], atol=1e-6)


def test_stored_self_play_run_resumes_without_playing_its_opponent():
    shutil.copytree(STORED_RUNS / "format_2/self_play", "run")
    bridge.train("ppo", out="run", resume=True, steps=100, test_games=0)
    result = bridge.train("ppo", out="run", resume=True, steps=2500, test_games=0)  # from the rewritten manifest
    share_columns = {column for column in read_curve(result.folder)[0] if column.startswith("share/")}
    assert share_columns == {"share/itself", "share/past selves"}
    assert read_header_opponents(result.bot) == "itself"


def test_interrupt_is_delivered_after_iteration(monkeypatch):
    train_iteration = PPO.train_iteration
    finished_iterations = []

    def interrupt_and_train(*arguments):
        signal.raise_signal(signal.SIGTERM)
        finished_iterations.append(train_iteration(*arguments))

    monkeypatch.setattr(PPO, "train_iteration", interrupt_and_train)
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)  # as the command does
    try:
        with pytest.raises(KeyboardInterrupt):
            bridge.train("ppo", envs=16, steps=10_000, test_games=0)
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    assert len(finished_iterations) == 1
