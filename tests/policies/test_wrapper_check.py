"""Wrappers are accepted or rejected by their behavior, and the check leaves the environment unchanged."""

import random
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import supersuit
import torch
from gymnasium import wrappers
from pettingzoo.utils.conversions import aec_to_parallel, parallel_to_aec
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.atari_wrappers import MaxAndSkipEnv
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from torch import nn

import bridge
from bridge import BlobbyEnv, BlobbyParallelEnv, BlobbyVectorEnv, InputError
from bridge.policies.spec import read_spec

torch.set_num_threads(1)


class MirrorKeys(gymnasium.Wrapper):
    def step(self, action):
        return self.env.step([2, 1, 0, 5, 4, 3][action])


class NormalizeObservation(wrappers.NormalizeObservation):
    """Has the name and the attributes of a supported wrapper, but another behavior."""

    def observation(self, observation):
        return -super().observation(observation)


class NegatedEnv(BlobbyEnv):
    def step(self, action):
        observation, *results = super().step(action)
        return -observation, *results


class ActionLogger(gymnasium.Wrapper):
    def __init__(self, env, log_file):
        super().__init__(env)
        self.log_file = log_file

    def step(self, action):
        self.log_file.write(f"{action} {random.random()}\n")
        return self.env.step(action)


def vectorize_env(parallel_env):
    vector_env = supersuit.pettingzoo_env_to_vec_env_v1(parallel_env)
    return supersuit.concat_vec_envs_v1(vector_env, 2, base_class="stable_baselines3")


def create_parallel_env_with_frame_skip():
    env = BlobbyParallelEnv()
    return vectorize_env(supersuit.frame_skip_v0(env, 4))


def create_aec_env_with_frame_skip():
    return vectorize_env(aec_to_parallel(supersuit.frame_skip_v0(parallel_to_aec(BlobbyParallelEnv()), 4)))


def read_exported_spec(model, **options):
    return read_spec(bridge.export(model, "bot.lua", **options).read_bytes()).spec


@pytest.mark.parametrize(
    ("create_env", "message"),
    [
        (lambda: MaxAndSkipEnv(BlobbyEnv(), 4), "MaxAndSkipEnv .* 4 times .* frame_skip=12"),
        (create_parallel_env_with_frame_skip, "frame_skip_par .* 4 times"),
        (create_aec_env_with_frame_skip, "frame_skip_aec .* 4 times"),
        (lambda: vectorize_env(supersuit.normalize_obs_v0(BlobbyParallelEnv())), r"supersuit.* observation\[0\]"),
        (lambda: supersuit.normalize_obs_v0(BlobbyEnv()), r"supersuit.* observation\[0\]"),
        (lambda: wrappers.StickyAction(BlobbyEnv(), 0.25), "StickyAction .* the game received action"),
        (lambda: wrappers.ClipReward(MirrorKeys(BlobbyEnv()), -1, 1), "MirrorKeys .* the game received action"),
        (lambda: NormalizeObservation(BlobbyEnv()), "NormalizeObservation .* changes observation"),
        (lambda: wrappers.TimeAwareObservation(wrappers.TimeLimit(BlobbyEnv(), 99)), "18 values, expected 17"),
        (NegatedEnv, "NegatedEnv .* changes observation"),
    ],
)
def test_wrapper_that_differs_is_rejected_by_name(create_env, message):
    model = PPO("MlpPolicy", create_env())
    with pytest.raises(InputError, match=message):
        bridge.export(model, "bot.lua")
    assert not Path("bot.lua").exists()
    with pytest.raises(InputError, match=message):
        bridge.player(model)


@pytest.mark.parametrize(
    "create_env",
    [
        lambda: wrappers.TransformReward(BlobbyEnv("axji-0-2", frame_skip=5), lambda reward: 2 * reward),
        lambda: wrappers.TransformObservation(wrappers.TimeLimit(BlobbyEnv(frame_skip=5), 30), np.copy, None),
        lambda: wrappers.vector.NormalizeObservation(BlobbyVectorEnv(3, frame_skip=5)),
        lambda: gymnasium.vector.SyncVectorEnv([lambda: BlobbyEnv(frame_skip=5, episode="match")] * 2),
        lambda: supersuit.clip_reward_v0(BlobbyParallelEnv(frame_skip=5)),
        lambda: vectorize_env(supersuit.clip_reward_v0(BlobbyParallelEnv(frame_skip=5))),
    ],
)
def test_frame_skip_is_read_under_reproducible_wrappers(create_env):
    assert read_exported_spec(nn.Linear(17, 6), env=create_env()).config.frame_skip == 5


def create_normalized_env(monitor_directory):
    options = {"frame_skip": 2, "max_frames": 40, "random_starts": 1}
    env = make_vec_env(BlobbyEnv, 2, seed=1, monitor_dir=monitor_directory, env_kwargs=options)
    env = VecFrameStack(VecNormalize(env), 2)
    env.reset()
    return env


def test_export_leaves_episodes_statistics_and_monitor_files_unchanged():
    env, control_env = create_normalized_env("checked"), create_normalized_env("control")
    actions = np.array([2, 4])
    for step in range(50):
        if step == 10:
            assert len(read_exported_spec(nn.Linear(34, 6), env=env).preprocessing) == 2
        np.testing.assert_equal(env.step(actions)[:3], control_env.step(actions)[:3])
    env.close()
    control_env.close()
    line_counts = [Path(name, "0.monitor.csv").read_text().count("\n") for name in ("checked", "control")]
    assert line_counts[0] == line_counts[1] > 2


def test_export_leaves_open_file_and_global_random_state_unchanged():
    random_state = random.getstate()
    with Path("actions.log").open("w") as log_file:
        bridge.export(nn.Linear(17, 6), "bot.lua", env=ActionLogger(BlobbyEnv(), log_file))
    assert Path("actions.log").read_text() == ""
    assert random.getstate() == random_state


@pytest.mark.parametrize("env", ["Blobby-v0", gymnasium.make("CartPole-v1")])
def test_foreign_environment_is_rejected(env):
    with pytest.raises(InputError, match="found no BlobbyEnv"):
        bridge.export(nn.Linear(17, 6), "bot.lua", env=env)


def test_loaded_model_with_rescaled_observations_is_rejected():
    PPO("MlpPolicy", supersuit.normalize_obs_v0(BlobbyEnv())).save("model.zip")
    with pytest.raises(InputError, match="learned on observations in Box"):
        bridge.export(PPO.load("model.zip"), "bot.lua", frame_skip=3)


def save_and_load_dqn(env):
    DQN("MlpPolicy", env, buffer_size=100, seed=0).learn(40).save("model.zip")
    return DQN.load("model.zip")


def test_loaded_off_policy_model_is_rejected_only_if_normalized():
    assert read_exported_spec(save_and_load_dqn(BlobbyEnv()), frame_skip=3).preprocessing == []
    with pytest.raises(InputError, match="learned on normalised observations"):
        bridge.export(save_and_load_dqn(VecNormalize(make_vec_env(BlobbyEnv))), "bot.lua", frame_skip=3)
