"""Python functions, PyTorch modules and Stable-Baselines3 models as players."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

import numpy as np

from bridge.core.errors import InputError
from bridge.core.players import PythonPolicy
from bridge.policies.lua_export import render_policy_bot
from bridge.policies.preprocessing import Preprocessing, Preprocessor, inspect_wrappers
from bridge.policies.spaces import ACTIONS, FEATURES, OBSERVATION_CLIP, denormalize_feature
from bridge.policies.spec import ExportConfig
from bridge.policies.wrapper_check import TraceStep, verify_wrappers

DEFAULT_FRAME_SKIP = 3
FINGERPRINT_OBSERVATION_COUNT = 200


@dataclass(frozen=True)
class PolicyAdapter:
    """A function, a PyTorch module or a Stable-Baselines3 model, with the preprocessing that it was trained with.

    Attributes:
        env_trace: Steps of a copy of the model's environment. Empty if the environment is unknown.
    """

    model: Any
    preprocessing: Preprocessing
    env_trace: Sequence[TraceStep] = field(default=(), compare=False, repr=False)

    @classmethod
    def from_model(cls, model: Any, env: Any = None, frame_skip: int | None = None) -> PolicyAdapter:
        """Create the adapter of a model.

        Args:
            model: A function from a batch of observations to actions or scores, a module, or a model with `predict`.
            env: The training environment with its wrappers. By default, the model's own, if it has one.
            frame_skip: Must equal the environment's, if both are known.

        Raises:
            InputError: The model, its actions or a wrapper is unsupported, or the preprocessing cannot be determined.
        """
        if isinstance(model, type) or not (callable(model) or _has_predict_interface(model)):
            raise InputError(
                f"model must be a function, a torch module or a Stable-Baselines3 model, not {model!r:.80}"
            )
        action_space = getattr(model, "action_space", None)
        if action_space is not None and getattr(action_space, "n", None) != len(ACTIONS):
            raise InputError(
                f"a policy must select one of {len(ACTIONS)} actions, but this model's actions are {action_space}"
            )
        is_stable_baselines = hasattr(model, "get_env")
        if env is None and is_stable_baselines:
            env = model.get_env()
        preprocessing = Preprocessing()
        env_trace: list[TraceStep] = []
        if env is not None:
            env_trace = verify_wrappers(env)
            preprocessing = inspect_wrappers(env)
        elif is_stable_baselines:  # it was loaded from a file
            _require_raw_observations(model)
            if frame_skip is None:
                raise InputError("this model has no environment; pass `env`, or the `frame_skip` that it learned with")
        cls(model, preprocessing).require_frame_skip(frame_skip)
        return cls(model, Preprocessing(preprocessing.steps, frame_skip or preprocessing.frame_skip), env_trace)

    @property
    def frame_skip(self) -> int:
        """The frame_skip of training, or the default if that is unknown."""
        return self.preprocessing.frame_skip or DEFAULT_FRAME_SKIP

    def require_frame_skip(self, frame_skip: int | None) -> None:
        """Raise InputError if the model is known to have been trained with another `frame_skip`."""
        if frame_skip and self.preprocessing.frame_skip not in (None, frame_skip):
            raise InputError(f"the model learned with frame_skip {self.preprocessing.frame_skip}, not {frame_skip}")

    def create_runner(self, num_envs: int) -> PolicyRunner:
        """Return a callable that selects actions for `num_envs` environments, starting from an empty state."""
        return PolicyRunner(self.model, Preprocessor(self.preprocessing.steps, num_envs))


def _has_predict_interface(model: Any) -> bool:
    return hasattr(model, "predict") and hasattr(model, "observation_space")


def _require_raw_observations(model: Any) -> None:
    """Raise InputError if a Stable-Baselines3 model shows that a wrapper changed its observations in training."""
    space = model.observation_space
    is_box = hasattr(space, "is_bounded")
    # Off-policy algorithms store `_last_original_obs` even without VecNormalize.
    is_normalized = is_box and model._last_original_obs is not None and not _is_raw_observation(model._last_obs)
    if is_normalized or (is_box and not space.is_bounded()):
        raise InputError("this model learned on normalised observations; pass that environment as `env`")
    if not is_box or space.low.size != len(FEATURES) or (np.abs([space.low, space.high]) != OBSERVATION_CLIP).any():
        raise InputError(f"this model learned on observations in {space!s:.80}; pass that environment as `env`")


def _is_raw_observation(observations: np.ndarray | None) -> bool:
    """Return whether ball_dx equals ball_x - own_x in each row, which normalization does not preserve."""
    if observations is None or observations.shape[1:] != (len(FEATURES),):
        return False
    ball_x, own_x, ball_dx = (denormalize_feature(observations, name) for name in ("ball_x", "own_x", "ball_dx"))
    return np.allclose(ball_x - own_x, ball_dx, atol=0.01)


@contextmanager
def _use_eval_mode(model: Any) -> Iterator[None]:
    """Put the torch modules of `model` in eval mode, and restore the mode of each afterward."""
    root: Any = model if hasattr(model, "modules") else getattr(model, "policy", None)
    training_modules = [module for module in root.modules() if module.training] if hasattr(root, "modules") else []
    for module in training_modules:
        module.training = False
    try:
        yield
    finally:
        for module in training_modules:
            module.training = True


@dataclass
class PolicyRunner:
    """Runs a model on a fixed batch of environments, and stores its frame stacks and recurrent state."""

    model: Any
    preprocessor: Preprocessor
    recurrent_state: Any = None

    def copy_state(self) -> PolicyRunner:
        """Return a runner of the same model with a copy of the frame stacks and the recurrent state."""
        return PolicyRunner(self.model, deepcopy(self.preprocessor), deepcopy(self.recurrent_state))

    def __call__(self, observations: np.ndarray, episode_starts: np.ndarray) -> np.ndarray:
        """Return int64 actions of shape (num_envs,).

        Args:
            observations: Shape (num_envs, len(FEATURES)).
            episode_starts: A boolean mask of the environments whose state is reset first.

        Raises:
            InputError: A model failed on the inputs, or returned neither valid actions nor a score for each action.
        """
        inputs = self.preprocessor(observations, episode_starts)
        output, self.recurrent_state = self._call_model(inputs, episode_starts)
        output = np.asarray(output)
        num_envs = len(observations)
        is_numeric = output.dtype.kind in "biuf"
        if is_numeric and output.shape == (num_envs, len(ACTIONS)):
            return output.argmax(1)
        has_action_shape = is_numeric and output.size == num_envs
        if not has_action_shape or (output % 1).any() or not 0 <= output.min() <= output.max() < len(ACTIONS):
            raise InputError(
                f"for each observation, a policy must return an action from 0 to {len(ACTIONS) - 1} or a score for "
                f"each action; for {num_envs} observations it returned {output!r:.80}"
            )
        return output.reshape(num_envs).astype(np.int64)

    def _call_model(self, inputs: np.ndarray, episode_starts: np.ndarray) -> tuple[Any, Any]:
        """Return the model's output and its next recurrent state."""
        has_predict_interface = _has_predict_interface(self.model)
        if not has_predict_interface and not hasattr(self.model, "state_dict"):
            return self.model(inputs), None
        try:
            with _use_eval_mode(self.model):
                if not has_predict_interface:
                    return self._call_torch_module(inputs, episode_starts)
                shaped_inputs = inputs.reshape(len(inputs), *self.model.observation_space.shape)
                return self.model.predict(shaped_inputs, self.recurrent_state, episode_starts, deterministic=True)
        except (AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(
                f"a policy must map {inputs.shape[1]} inputs to {len(ACTIONS)} scores or an action, but "
                f"{type(self.model).__name__} raised {error!r}"
            ) from error

    def _call_torch_module(self, inputs: np.ndarray, episode_starts: np.ndarray) -> tuple[Any, Any]:
        """A recurrent module takes its state as its second argument, and returns it as its second result."""
        import torch

        parameter = next((tensor for tensor in self.model.parameters() if tensor.is_floating_point()), torch.empty(0))
        arguments: list[Any] = [torch.tensor(inputs, device=parameter.device, dtype=parameter.dtype)]
        with torch.no_grad():
            continues = torch.from_numpy(~episode_starts)[:, None]
            if isinstance(self.recurrent_state, tuple):
                arguments.append(tuple(tensor * continues for tensor in self.recurrent_state))
            elif self.recurrent_state is not None:
                arguments.append(self.recurrent_state * continues)
            output = self.model(*arguments)
        scores, next_state = output if isinstance(output, tuple) else (output, None)
        return scores.cpu().double(), next_state


def create_policy_player(
    model: Any, name: str | None = None, env: Any = None, frame_skip: int | None = None, settles: bool = True
) -> PythonPolicy:
    """Return a simulator player for a model. `bridge.player` documents the arguments.

    The model is called from the same Lua as an exported network, so it observes and acts exactly as an export would.
    """
    adapter = PolicyAdapter.from_model(model, env, frame_skip)
    config = ExportConfig(frame_skip=adapter.frame_skip, settles=settles)
    header = {"policy": _compute_fingerprint(adapter)}
    source = render_policy_bot("python", config, header, title=PythonPolicy.HEADER_COMMENT, is_stateful=True)
    name = name or getattr(model, "__name__", type(model).__name__).strip("<>")
    return PythonPolicy(name, source, policy=adapter)


def _compute_fingerprint(adapter: PolicyAdapter) -> str:
    """Hash the model's actions on fixed random observations and its weights, since its code cannot be compared."""
    shape = (FINGERPRINT_OBSERVATION_COUNT, 1, len(FEATURES))
    select_actions = adapter.create_runner(1)
    digest = sha256()
    for index, observations in enumerate(np.random.default_rng(0).normal(size=shape).astype(np.float32)):
        digest.update(select_actions(observations, np.array([index == 0])).tobytes())
    module = getattr(adapter.model, "policy", adapter.model)
    if hasattr(module, "state_dict"):
        import torch

        for tensor in module.state_dict().values():
            digest.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
