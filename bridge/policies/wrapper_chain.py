"""Finding and copying the wrappers around an environment, whichever library they come from."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from bridge.core.errors import InputError

_INNER_ENV_ATTRIBUTES = ("venv", "env", "par_env", "aec_env", "envs", "vec_envs")
# Attributes of Gymnasium's and Stable-Baselines3's wrappers, with the values that they get in a copy.
_COPY_OVERRIDES: dict[str, Any] = {
    "allow_early_resets": True,
    "recording": False,
    "recorded_frames": (),
    **dict.fromkeys(("episode_trigger", "step_trigger", "record_video_trigger"), lambda index: False),
}
_STATISTICS_UPDATE_FLAGS = ("training", "_update_running_mean")


def list_wrapper_chain(env: Any) -> list[Any]:
    """Return the wrappers of `env` from the outermost inward, then the base environment. Of several, follow the first.

    Raises:
        InputError: `env` contains no environment of this package in this process.
    """
    for chain in _iterate_chains(env, set()):
        if is_base_env(chain[-1]):
            return chain
    raise InputError(
        f"found no BlobbyEnv, BlobbyVectorEnv or BlobbyParallelEnv in the environment {type(env).__name__}. The "
        "wrappers inside a SubprocVecEnv or another process cannot be read; pass an equal DummyVecEnv as `env`"
    )


def is_base_env(env: Any) -> bool:
    """Return whether `env` is one of this package's environments, without any wrapper."""
    return hasattr(vars(env).get("core"), "episodes")


def copy_wrapped_env(env: Any) -> Any:
    """Return a copy of `env` that can be reset and stepped without any effect on `env`.

    In the copy, normalization statistics are frozen, no video is recorded, and each base environment has a new core
    with a random opponent. An attribute that cannot be copied, such as an open log file, is replaced with a mock.
    """
    originals = [chain[-1] for chain in _iterate_chains(env, set())]
    # Wrappers are copied by attribute, since their pickle protocols drop state: VecNormalize's omits its inner env.
    memo: dict[int, Any] = {id(original): object.__new__(type(original)) for original in originals}
    for base_env in filter(is_base_env, originals):
        core = base_env.core
        memo[id(core)] = type(core)(len(core.all_envs_mask), None, core.config, None, core.render_mode)
    for original in originals:
        attributes = vars(original)
        overrides = _COPY_OVERRIDES | dict.fromkeys(_STATISTICS_UPDATE_FLAGS if "obs_rms" in attributes else (), False)
        vars(memo[id(original)]).update(
            {
                name: overrides[name] if name in overrides else _copy_or_mock(value, memo)
                for name, value in attributes.items()
            }
        )
    return memo[id(env)]


def _copy_or_mock(value: Any, memo: dict[int, Any]) -> Any:
    entry_count = len(memo)
    try:
        return deepcopy(value, memo)
    except Exception:  # `__deepcopy__` and `__reduce__` may raise any type
        from unittest.mock import MagicMock  # slow to import

        while len(memo) > entry_count:  # discard the incomplete copies
            memo.popitem()
        return MagicMock()


def _iterate_chains(env: Any, visited_ids: set[int]) -> Iterator[list[Any]]:
    """Yield the path from `env` to itself and to each environment inside it, depth first."""
    is_env = hasattr(type(env), "step") and hasattr(type(env), "reset") and hasattr(env, "__dict__")
    if not is_env or id(env) in visited_ids:
        return
    visited_ids.add(id(env))
    yield [env]
    attributes = vars(env)  # not getattr, which wrappers forward to the inner environment
    for name in sorted(attributes, key=lambda name: name not in _INNER_ENV_ATTRIBUTES):
        if name == "core" and is_base_env(env):
            continue
        value = attributes[name]
        for inner_env in value if isinstance(value, list | tuple) else [value]:
            for chain in _iterate_chains(inner_env, visited_ids):
                yield [env, *chain]
