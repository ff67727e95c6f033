"""Stable-Baselines3's `VecEnv` over `BlobbyVectorEnv`. Importing this module requires that library."""

import inspect
import time
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from bridge.core.errors import InputError
from bridge.envs.episode_kernel import AGENT
from bridge.envs.vector import BlobbyVectorEnv

_FIXED_OPTIONS = set(inspect.signature(BlobbyVectorEnv).parameters) - {"opponent"}


class BlobbyVecEnv(VecEnv):
    """Adapts `env` to the `VecEnv` protocol. All its environments share the attributes and methods of `env`.

    Like a `Monitor`, it adds `episode` to the `info` of an episode's last step. Images get a channel axis.
    """

    def __init__(self, env: BlobbyVectorEnv) -> None:
        self.env = env
        space: Any = env.single_observation_space
        if env.core.has_pixels:
            space = Box(space.low[..., None], space.high[..., None], dtype=space.dtype)
        super().__init__(env.num_envs, space, env.single_action_space)
        self._returns = np.zeros(env.num_envs)
        self._lengths = np.zeros(env.num_envs, np.int64)
        self._start_time = time.monotonic()

    def reset(self) -> np.ndarray:
        seeds: Any = None if self._seeds[0] is None else self._seeds
        options = {name: value for env_options in self._options for name, value in env_options.items()}
        self._reset_seeds()
        self._reset_options()
        self.env.reset(seed=seeds, options=options)
        self._returns[:] = self._lengths[:] = 0
        return self._copy_observations()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        core = self.env.core
        episodes = core.episodes
        self.env.step_envs(self._actions)
        observations, rewards = self._copy_observations(), episodes.rewards.copy()
        dones = episodes.terminated | episodes.truncated
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for index in np.flatnonzero(dones | episodes.point_causes).tolist():
            infos[index] = core.create_info(index)
            if dones[index]:
                seconds = round(time.monotonic() - self._start_time, 6)
                infos[index] |= {
                    "episode": {"r": self._returns.item(index), "l": self._lengths.item(index), "t": seconds},
                    "terminal_observation": observations[index],
                    "TimeLimit.truncated": episodes.truncated.item(index),
                }
        if dones.any():  # a VecEnv returns the first observation of the next episode in the same step
            self._returns[dones] = self._lengths[dones] = 0
            core.restart(dones)
            observations = self._copy_observations()
        return observations, rewards, dones, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Any:
        return self.env.render()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if attr_name in _FIXED_OPTIONS:
            raise InputError(f"{attr_name} is fixed when the environment is created; only opponent can be changed")
        self._require_all_envs(indices, f"set_attr({attr_name!r})")
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *method_args: Any, indices: Any = None, **method_kwargs: Any) -> list[Any]:
        if method_name.startswith("set_"):
            self._require_all_envs(indices, method_name)
        result = getattr(self.env, method_name)(*method_args, **method_kwargs)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _copy_observations(self) -> np.ndarray:
        observations = self.env.core.copy_observations(AGENT)
        return observations[..., None] if self.env.core.has_pixels else observations

    def _require_all_envs(self, indices: Any, operation: str) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError(f"{operation} applies to all {self.num_envs} environments, not to indices={indices}")
