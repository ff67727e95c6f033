"""Each student accepts exactly the config keys that have an effect on it."""

import pytest

from bridge.core.errors import InputError
from bridge.training.config import TrainingConfig
from bridge.training.config_builder import build_training_config
from bridge.training.registry import read_agent_config

SHARED_KEYS = {*TrainingConfig.model_fields, "teacher", "recording", "pupil", "frames", "frame_skip"}
NETWORK_KEYS = {"learn_from", "hidden", "updates", "learning_rate"}
STUDENT_KEYS = {
    "clone": {*NETWORK_KEYS, "rounds"},
    "dagger": {*NETWORK_KEYS, "rounds"},
    "apprentice": {*NETWORK_KEYS, "rounds"},
    "offline": {*NETWORK_KEYS, "gamma", "caution"},
    "tree": {"rounds", "leaves"},
    "nearest": {"rounds", "prototypes"},
}


def build_config(agent, **overrides):
    return build_training_config(read_agent_config(agent), overrides)


@pytest.mark.parametrize("agent", STUDENT_KEYS)
def test_config_has_its_own_keys_and_refuses_those_of_other_students(agent):
    config = build_config(agent, teacher="Union")
    assert set(type(config).model_fields) == SHARED_KEYS | STUDENT_KEYS[agent]
    assert set(read_agent_config(agent)) <= set(type(config).model_fields)
    for key in set().union(*STUDENT_KEYS.values()) - STUDENT_KEYS[agent]:
        value = "actions" if key == "learn_from" else 1
        with pytest.raises(InputError, match=f"unknown setting '{key}'.* for {config.description}"):
            build_config(agent, teacher="Union", **{key: value})


@pytest.mark.parametrize(
    ("agent", "overrides", "message"),
    [
        ("clone", {"teacher": "Union", "minutes": 3}, "minutes=3 has no effect with one round"),
        ("offline", {"teacher": "Union", "minutes": 3}, "minutes=3 has no effect with one round"),
        ("tree", {"teacher": "Union", "minutes": 3, "rounds": 1}, "minutes=3 has no effect with one round"),
        ("dagger", {"teacher": "Union", "fps": 100}, "fps=100 has no effect with engine=sim"),
        ("clone", {"recording": "me.npz", "frames": 5000}, "frames=5000 has no effect when a recording"),
        ("offline", {"recording": "me.npz", "teacher": "Union"}, "teacher=Union has no effect when a recording"),
        ("clone", {}, "teacher is not set"),
        ("dagger", {"recording": "me.npz"}, "rounds=5 requires a --teacher"),
        ("dagger", {"teacher": "Union", "rounds": None}, "no budget"),
        ("tree", {"teacher": "Union", "learn_from": "rewards"}, "learn_from=rewards requires pupil=network"),
        ("clone", {"teacher": "Union", "pupil": "tre"}, "Did you mean 'tree'"),
        ("clone", {"teacher": "Union", "learn_from": "reward"}, "Did you mean 'rewards'"),
    ],
)
def test_ineffective_or_incomplete_config_is_refused(agent, overrides, message):
    with pytest.raises(InputError, match=message):
        build_config(agent, **overrides)


def test_teacher_and_frames_apply_to_the_rounds_after_a_recording():
    config = build_config("dagger", recording="me.npz", teacher="Union", frames=5000, minutes=2)
    assert {"teacher", "frames", "minutes"}.isdisjoint(config.find_inactive_keys())
    assert "Union" in [role.reference for role in config.list_player_roles()]


def test_default_teacher_is_not_loaded_when_a_recording_supplies_the_only_round():
    config = build_config("apprentice", recording="me.npz", rounds=1)
    assert [role.reference for role in config.list_player_roles()] == ["gintonicV9"]


def test_changing_the_student_drops_the_defaults_of_the_previous_one():
    config = build_config("dagger", teacher="Union", pupil="Tree", leaves=7)
    assert (config.description, config.pupil, config.leaves, config.rounds) == ("a decision tree", "tree", 7, 5)
