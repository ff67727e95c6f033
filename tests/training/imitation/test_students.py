"""Each student's fit and its exported Lua, without the training loop."""

import numpy as np
import pytest

import bridge
from bridge.core.players import Script
from bridge.policies.spaces import ACTIONS, FEATURES
from bridge.replays.recordings import read_recording
from bridge.sim.simulated_version import SimulatedVersion
from bridge.training.imitation.config import NearestPrototypeConfig, OfflineQLearningConfig, TreeConfig
from bridge.training.imitation.demonstrations import Demonstration, extract_demonstration
from bridge.training.imitation.trainer import create_student
from tests.helpers import CHASER, create_bot

REQUIRED_VALUES = {"learner": "imitation", "teacher": "unused"}


def ignore_progress(fraction, status):
    pass


def label_recording(recording, teacher=None):
    return extract_demonstration(recording, SimulatedVersion.find_for_game(), teacher, 1, 0, 1, ignore_progress)


@pytest.fixture(scope="module")
def chaser_recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "chaser.npz"
    return read_recording(bridge.record(create_bot(CHASER), path, frames=12_000, strength=0, seed=1))


def test_teacher_labels_its_own_recording_with_the_recorded_actions(chaser_recording):
    dataset = label_recording(chaser_recording, create_bot(CHASER))
    assert np.array_equal(dataset.actions, dataset.advice)
    assert (dataset.outcomes[dataset.last] == -1).sum() > 5


def test_offline_q_learning_prefers_the_winning_action_to_the_frequent_one():
    winning_action = ACTIONS.index("jump")
    losing_action = ACTIONS.index("left")
    # Four rallies of two decisions. All start in the same state, and the first action decides the second state.
    first_actions = np.array([winning_action, losing_action, losing_action, losing_action])
    is_won = first_actions == winning_action
    observations = np.zeros((8, len(FEATURES)), np.float32)
    observations[1::2, 0] = 1
    observations[1::2, 1] = is_won
    actions = np.stack([first_actions, [ACTIONS.index("stay")] * 4], axis=1).ravel()
    outcomes = np.where(is_won, 1, -1).repeat(2).astype(np.float32)
    dataset = Demonstration(observations, actions, actions, outcomes, np.arange(8) % 2 == 1)

    student = create_student(OfflineQLearningConfig(**REQUIRED_VALUES, updates=300))
    student.fit(dataset, ignore_progress)
    assert student.predict_actions(observations[:1]).tolist() == [winning_action]


@pytest.mark.parametrize(
    "config",
    [TreeConfig(**REQUIRED_VALUES, leaves=60), NearestPrototypeConfig(**REQUIRED_VALUES, prototypes=30)],
    ids=lambda config: config.pupil,
)
def test_exported_lua_selects_the_same_actions_as_the_fitted_model(config):
    recording = read_recording(bridge.record("reduced", "demo.npz", frames=5000, strength=0, seed=1))
    dataset = label_recording(recording)
    student = create_student(config)
    student.fit(dataset, ignore_progress)

    lua_actions = label_recording(recording, Script("student", student.render_bot({}))).advice
    assert len(set(lua_actions)) > 2
    # Row 0 is skipped: in the first frame of a game there are no earlier positions to derive speeds from.
    assert lua_actions[1:].tolist() == student.predict_actions(dataset.observations)[1:].tolist()
