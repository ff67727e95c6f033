"""The environments as outside libraries use them: copies, `info`, seeds and lists of opponents."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
import supersuit
import torch
from stable_baselines3 import PPO

from bridge import BlobbyEnv, BlobbyParallelEnv, BlobbyVectorEnv, BridgeError, PointCause
from bridge.policies.spaces import denormalize_feature
from tests.helpers import IDLE_BOT, create_bot
from tests.policies.helpers import chase_ball

torch.set_num_threads(1)


def copy_by_pickle(env):
    return pickle.loads(pickle.dumps(env))


@pytest.mark.parametrize("copy_env", [copy.deepcopy, copy_by_pickle])
@pytest.mark.parametrize(
    ("create_env", "action"),
    [
        (lambda: BlobbyEnv(chase_ball, random_starts=1), 5),
        (lambda: BlobbyVectorEnv(3, ["champion", "random"], random_starts=1), [5, 3, 0]),
        (lambda: BlobbyParallelEnv(random_starts=1), {"left": 5, "right": 3}),
    ],
    ids=["single", "vector", "parallel"],
)
def test_copy_continues_identically_and_independently(create_env, action, copy_env):
    original = create_env()
    original.reset(seed=1)
    original.step(action)
    copied = copy_env(original)
    copied_steps, original_steps = ([str(env.step(action)[:2]) for _ in range(10)] for env in (copied, original))
    assert copied_steps == original_steps
    assert len(set(copied_steps)) == 10


def test_copy_with_lua_opponent_requires_reset():
    env = BlobbyEnv("reduced")
    early_copy = copy.deepcopy(env)
    assert np.array_equal(early_copy.reset(seed=1)[0], env.reset(seed=1)[0])
    mid_game_copy = copy_by_pickle(env)
    with pytest.raises(BridgeError, match="Lua script in mid-game cannot be copied"):
        mid_game_copy.step(1)
    mid_game_copy.reset(seed=1)
    assert all(np.array_equal(mid_game_copy.step(4)[0], early_copy.step(4)[0]) for _ in range(30))


def test_supersuit_passes_changing_observations_to_stable_baselines():
    env = supersuit.pettingzoo_env_to_vec_env_v1(BlobbyParallelEnv(random_starts=1))
    vector_env = supersuit.concat_vec_envs_v1(env, 2, base_class="stable_baselines3")
    model = PPO("MlpPolicy", vector_env, n_steps=32, n_epochs=1).learn(1)
    ball_heights = model.rollout_buffer.observations.reshape(4, 32, 17)[:, :, 1]
    assert (ball_heights.std(1) > 0.01).all()


def test_info_reports_score_missed_serve_and_truncation():
    env = BlobbyEnv(create_bot(IDLE_BOT), episode="match", court="right", frame_skip=5, serve_limit=50, max_frames=120)
    assert env.reset(seed=0)[1]["score"].tolist() == [0, 0]
    _, rewards, _, truncations, infos = zip(*(env.step(1) for _ in range(24)), strict=True)
    points = [(reward, *info["score"], info["cause"]) for reward, info in zip(rewards, infos, strict=True) if reward]
    assert points == [(1, 1, 0, PointCause.NO_SERVE), (-1, 1, 1, PointCause.NO_SERVE)]
    assert truncations[-1]
    assert infos[-2]["score"].tolist() == [1, 1]


def test_vector_info_reports_cause_of_each_point():
    env = BlobbyVectorEnv(64, random_starts=0.5)
    env.reset(seed=0)
    infos = [env.step(np.full(64, 4))[4] for _ in range(400)]
    assert {cause for info in infos for cause in info["cause"][info["_cause"]]} == {
        PointCause.GROUND,
        PointCause.TOO_MANY_TOUCHES,
    }


def test_each_episode_samples_opponent_from_list():
    opponents = [create_bot(IDLE_BOT), lambda observations: np.full(len(observations), 4), "random"]
    env = BlobbyVectorEnv(8, opponents, max_episode_steps=5)
    env.reset(seed=0)
    is_airborne_by_opponent = [set() for _ in opponents]
    for _ in range(120):
        observations, _, _, truncated, info = env.step(np.ones(8, int))
        ended = truncated | info["_cause"]
        heights = denormalize_feature(observations, "opponent_y")
        for height, opponent in zip(heights[ended], info["opponent"][ended], strict=True):
            is_airborne_by_opponent[opponent].add(bool(height > 145))
    idle, jumping, random = is_airborne_by_opponent
    assert idle == {False}
    assert jumping == {True}
    assert True in random


def test_vector_reset_accepts_seed_list_and_reset_mask():
    env = gymnasium.make_vec("Blobby-v0", 2, random_starts=1, max_episode_steps=50)
    assert np.array_equal(env.reset(seed=[7, 8])[0][1], BlobbyEnv(random_starts=1).reset(seed=8)[0])
    before = env.step([1, 1])[0]
    after = env.reset(options={"reset_mask": np.array([True, False])})[0]
    assert not np.array_equal(after[0], before[0])
    assert np.array_equal(after[1], before[1])
