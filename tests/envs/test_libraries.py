"""The environments under Stable-Baselines3 and TorchRL."""

import sys

import numpy as np
import pytest

import bridge
from bridge.policies.spaces import denormalize_feature


def test_stable_baselines_logs_episode_returns():
    from stable_baselines3 import PPO

    env = bridge.for_stable_baselines(bridge.BlobbyVectorEnv(8, random_starts=1))
    model = PPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(512)
    assert {episode["r"] for episode in model.ep_info_buffer} == {-1, 1}
    assert sum(episode["l"] for episode in model.ep_info_buffer) <= 512


def test_set_attr_changes_the_opponent_and_refuses_other_options():
    env = bridge.for_stable_baselines(bridge.BlobbyVectorEnv(4, lambda rows: np.ones(len(rows)), max_episode_steps=5))
    env.reset()
    env.set_attr("opponent", "champion")
    positions = [denormalize_feature(env.step(np.ones(4, int))[0], "opponent_x") for _ in range(10)]
    assert np.ptp(positions[:5]) == 0
    assert np.ptp(positions[5:]) > 0
    assert env.get_attr("opponent", 0) == ["champion"]
    with pytest.raises(bridge.InputError, match="strength is fixed"):
        env.set_attr("strength", 5)
    with pytest.raises(bridge.InputError, match="applies to all 4 environments"):
        env.set_attr("opponent", "random", indices=[0])


@pytest.mark.slow
def test_stable_baselines_takes_pixels():
    from stable_baselines3 import PPO

    env = bridge.for_stable_baselines(bridge.BlobbyVectorEnv(4, obs_type="pixels", max_episode_steps=5))
    assert PPO("CnnPolicy", env, n_steps=8, batch_size=32, n_epochs=1).learn(32).num_timesteps == 32


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["SameStep", "Disabled", None])
def test_torchrl_wraps_the_gymnasium_envs(mode):
    from torchrl.envs import GymWrapper, check_env_specs

    if mode:
        env = GymWrapper(bridge.BlobbyVectorEnv(4, random_starts=1, autoreset_mode=mode))
    else:
        env = GymWrapper(bridge.BlobbyEnv(random_starts=1)).auto_register_info_dict()
        check_env_specs(env)
    rollout = env.rollout(150, break_when_any_done=False)
    assert rollout["next", "terminated"].sum() == rollout["next", "reward"].abs().sum() > 0
    if not mode:
        assert (rollout["next", "cause"] > 0).sum() == rollout["next", "terminated"].sum()


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info >= (3, 15), reason="PettingZoo does not support it")
def test_torchrl_wraps_the_pettingzoo_env():
    from torchrl.envs import PettingZooWrapper, check_env_specs

    env = PettingZooWrapper(bridge.BlobbyParallelEnv(random_starts=1), return_state=True)
    check_env_specs(env)
    rollout = env.rollout(150, break_when_any_done=False)
    assert rollout["next", "left", "reward"].equal(-rollout["next", "right", "reward"])
    assert rollout["next", "left", "reward"].any()
