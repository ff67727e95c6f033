"""Which keys each neural learner accepts, and how a user's keys replace an agent's."""

from pathlib import Path

import pytest

import bridge
from bridge.core.errors import InputError
from bridge.training.config_builder import build_training_config
from bridge.training.registry import read_agent_config


def build_config(agent, **overrides):
    return build_training_config(read_agent_config(agent), overrides)


@pytest.mark.parametrize(
    ("agent", "overrides", "message"),
    [
        ("linear", {"hidden": [8]}, "'hidden'.* linear Q-learning"),
        ("champion", {"sparring": [{"bot": "Union", "games": 2}]}, "'sparring'.* the league"),
        ("dqn", {"clip": 0.1}, "'clip'.* deep Q-learning"),
        ("dqn", {"fps": 75}, "fps=75 has no effect on engine sim"),
        ("exploiter", {"hidden": [8]}, "hidden=.* has no effect with start_from"),
        ("linear", {"features": 8, "start_from": "champion"}, "features=8 has no effect with start_from"),
        ("ppo", {"opponent": "Union", "self_play": 1}, "opponent=Union has no effect with self_play=1"),
        ("ppo", {"strengths": [5], "tracks_ball": True}, "strengths=.* has no effect in self-play with tracks_ball"),
        ("ppo", {"gae_lambda": 0.5, "gamma": 0}, "gae_lambda=0.5 has no effect"),
        ("ppo", {"clip": 0.1, "epochs": 1, "minibatch": 1e6}, "clip=0.1 has no effect with epochs=1"),
        ("ppo", {"envs": 32, "self_play": 0, "sparring": [{"bot": "Union", "games": 2}]}, "envs=32 has no effect"),
        ("ppo", {"self_play": 0}, "has no opponent"),
        ("reinforce", {"gamma": 0.5, "rollout": 1}, "gamma=0.5 has no effect with rollout=1"),
        ("champion", {"lua_games": 4, "opponent": []}, "lua_games=4 has no effect without an opponent"),
        ("champion", {"max_frames": 100, "drill_share": 1}, "max_frames=100 has no effect with drill_share=1"),
    ],
)
def test_key_without_effect_is_rejected(agent, overrides, message):
    with pytest.raises(InputError, match=message):
        build_config(agent, **overrides)


def test_opponent_replaces_default_self_play_but_not_explicit_one():
    assert build_config("ppo", opponent="Union").self_play == 0
    assert build_config("ppo", opponent="Union", self_play=0.5).self_play == 0.5
    assert build_config("champion", opponent="Union").self_play == 0.5


def test_pure_self_play_replaces_default_opponent():
    assert build_config("dqn", self_play=1).opponent == []
    assert b"axji" not in bridge.generate("dqn", self_play=1)


def test_agent_file_with_pure_self_play_rejects_its_own_opponent():
    Path("agent.yaml").write_text("learner: ppo\nminutes: 1\nself_play: 1\nopponent: Union")
    with pytest.raises(InputError, match="opponent=Union has no effect with self_play=1"):
        bridge.generate("agent.yaml")


@pytest.mark.parametrize("agent", ["ppo", "champion"])
def test_strength_replaces_default_strengths_but_not_explicit_ones(agent):
    assert build_config(agent, strength=5).training_strengths == [5]
    assert build_config(agent, strength=5, strengths=[1, 2]).training_strengths == [1, 2]


def test_linear_rejects_start_from_with_several_hidden_layers():
    with pytest.raises(InputError, match=r"start_from has hidden layers \[128, 128, 128\]"):
        bridge.generate("linear", start_from="champion")
