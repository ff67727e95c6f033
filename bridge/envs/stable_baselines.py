"""The adapter from the vector environment to Stable-Baselines3, which is imported only when it is used."""

from typing import TYPE_CHECKING

from bridge.core.errors import require_extra
from bridge.envs.vector import BlobbyVectorEnv

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


# The annotation is quoted because inspect.signature evaluates unquoted ones.
def for_stable_baselines(env: BlobbyVectorEnv) -> "VecEnv":  # noqa: UP037
    """Wrap `env` as a Stable-Baselines3 `VecEnv`, which restarts an episode in the step in which it ends.

    Args:
        env: The vector environment to wrap.

    Raises:
        BridgeError: If Stable-Baselines3 is not installed.
    """
    require_extra("stable_baselines3", "bench")
    from bridge.envs.vec_env import BlobbyVecEnv

    return BlobbyVecEnv(env)
