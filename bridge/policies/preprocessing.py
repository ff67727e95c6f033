"""The transformations between an environment's observation and a model's input, read from the model's wrappers."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bridge.policies.wrapper_chain import list_wrapper_chain

_NO_CLIP = float(np.finfo(np.float32).max)


class NormalizeStep(NamedTuple):
    """Maps x to (x - mean) / deviation, clipped to [-clip, clip]."""

    mean: np.ndarray
    deviation: np.ndarray
    clip: float


class FrameStackStep(NamedTuple):
    """Concatenates the last `size` inputs, oldest first.

    At the start of an episode, the missing inputs are zeros if `pads_with_zeros`, and else copies of the first input.
    """

    size: int
    pads_with_zeros: bool


type PreprocessingStep = NormalizeStep | FrameStackStep


@dataclass
class Preprocessing:
    """What an environment does between the game and a model.

    Attributes:
        steps: In the order in which they are applied.
        frame_skip: None if the environment is unknown.
    """

    steps: list[PreprocessingStep] = field(default_factory=list)
    frame_skip: int | None = None


def inspect_wrappers(env: Any) -> Preprocessing:
    """Read the preprocessing that the attributes of the wrappers of `env` declare. `verify_wrappers` confirms it.

    Raises:
        InputError: `env` contains no environment of this package.
    """
    chain = list_wrapper_chain(env)
    steps: list[PreprocessingStep] = []
    for wrapper in reversed(chain):
        attributes = vars(wrapper)
        has_statistics = isinstance(getattr(attributes.get("obs_rms"), "var", None), np.ndarray)
        if has_statistics and "epsilon" in attributes and attributes.get("norm_obs", True):
            steps.append(_create_normalize_step(wrapper, attributes.get("clip_obs", _NO_CLIP)))
        elif hasattr(attributes.get("stacked_obs"), "n_stack"):  # VecFrameStack
            steps.append(FrameStackStep(wrapper.stacked_obs.n_stack, pads_with_zeros=True))
        elif "stack_size" in attributes and attributes.get("padding_type") in ("reset", "zero"):  # Gymnasium's
            steps.append(FrameStackStep(wrapper.stack_size, pads_with_zeros=wrapper.padding_type == "zero"))
    return Preprocessing(steps, chain[-1].core.config.frame_skip)


def _create_normalize_step(wrapper: Any, clip: float) -> NormalizeStep:
    mean = wrapper.obs_rms.mean.ravel().copy()
    deviation = np.sqrt(wrapper.obs_rms.var + wrapper.epsilon).ravel()
    return NormalizeStep(mean, deviation, float(clip))


@dataclass
class Preprocessor:
    """Applies preprocessing steps to the observations of `num_envs` environments, and stores their frame stacks."""

    steps: list[PreprocessingStep]
    num_envs: int
    frame_stacks: dict[int, np.ndarray] = field(default_factory=dict)  # by the index of the step

    def __call__(self, observations: np.ndarray, episode_starts: np.ndarray) -> np.ndarray:
        """Return the model's float32 inputs. `episode_starts` is a boolean mask of shape (num_envs,)."""
        values = observations
        for index, step in enumerate(self.steps):
            if isinstance(step, NormalizeStep):
                values = np.clip((values - step.mean) / step.deviation, -step.clip, step.clip)
                continue
            stack = self.frame_stacks.get(index, np.zeros((self.num_envs, step.size, values.shape[1])))
            stack[episode_starts] = 0 if step.pads_with_zeros else values[episode_starts, None]
            self.frame_stacks[index] = np.concatenate([stack[:, 1:], values[:, None]], axis=1)
            values = self.frame_stacks[index].reshape(self.num_envs, -1)
        return values.astype(np.float32, copy=False)
