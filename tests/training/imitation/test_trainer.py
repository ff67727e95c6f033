"""The imitation training loop, through `bridge.train`."""

import csv
from pathlib import Path

import numpy as np
import pytest

import bridge
from bridge.core.errors import InputError
from bridge.policies.networks import NativeNetwork
from bridge.training.imitation.datasets import split_dataset
from bridge.training.imitation.demonstrations import Demonstration
from tests.helpers import CHASER, create_bot

SMALL_RUN = {"teacher": "mine.lua", "opponent": "axji-0-2", "frames": 20_000, "strength": 0, "test_games": 0, "seed": 1}


@pytest.fixture(autouse=True)
def write_teacher(use_empty_directory):
    Path("mine.lua").write_text(CHASER)


def create_dataset(rally_count):
    """Return rallies of two decisions, whose `actions` are the rally's index."""
    rally_indices = np.arange(rally_count).repeat(2)
    is_last = np.arange(2 * rally_count) % 2 == 1
    return Demonstration(rally_indices[:, None], rally_indices, rally_indices, np.ones(2 * rally_count), is_last)


def test_every_eighth_rally_is_held_out():
    training, held_out = split_dataset(create_dataset(rally_count=11))
    assert held_out.actions.tolist() == [1, 1, 9, 9]
    assert set(training.actions) == set(range(11)) - {1, 9}


def test_dataset_of_one_rally_is_refused():
    with pytest.raises(InputError, match=r"at least two rallies.*has 1"):
        split_dataset(create_dataset(rally_count=1))


@pytest.mark.parametrize(("agent", "overrides"), [("dagger", {"updates": 800}), ("tree", {})])
@pytest.mark.slow
def test_student_agrees_with_its_teacher_on_held_out_rallies(agent, overrides):
    result = bridge.train(agent, **SMALL_RUN, rounds=2, **overrides)
    assert result.training["agreement"] > 0.8
    assert bridge.match(result.folder, "Union", engine="sim", points=2).errors == []

    assert sorted(path.name for path in (result.folder / "lessons").iterdir()) == ["round-1.npz", "round-2.npz"]
    columns, *rows = csv.reader((result.folder / "curve.csv").read_text().splitlines())
    assert (columns, len(rows)) == (["round", "steps", "agreement", "seconds"], 2)


def test_student_of_a_search_agent_initialises_ppo():
    overrides = {"teacher": "mcts:nodes=50", "frames": 8000, "rounds": 2, "updates": 100, "frame_skip": 3}
    result = bridge.train("dagger", **SMALL_RUN | overrides)
    ppo_source = bridge.generate("ppo", start_from=str(result.folder))

    student_layers = NativeNetwork.from_bot(create_bot(result.bot.read_text())).layers
    ppo_layers = NativeNetwork.from_bot(create_bot(ppo_source.decode())).layers
    assert len(student_layers) == 3
    for student_layer, ppo_layer in zip(student_layers, ppo_layers, strict=True):
        assert np.array_equal(student_layer.weights, ppo_layer.weights)
        assert np.array_equal(student_layer.biases, ppo_layer.biases)


def test_run_from_a_recording_alone_resumes_with_a_test():
    bridge.record("mine.lua", "demo.npz", frames=6000, strength=0, seed=1)
    result = bridge.train("tree", recording="demo.npz", rounds=1, test_games=0)
    bot_source = result.bot.read_bytes()
    assert b"a recording" in bot_source

    resumed = bridge.train("tree", resume=True, test_games=1, test_points=1, test_frames=300)
    assert (resumed.bot.read_bytes(), resumed.test.names[1]) == (bot_source, "gintonicV9")
