"""Copying the layers out of a PyTorch or Stable-Baselines3 model. Neither library is imported."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bridge.core.errors import InputError
from bridge.policies.lua_export import DISTILLATION_HINT
from bridge.policies.spec import Layer

_ACTIVATION_MODULES = {"ReLU": "relu", "Tanh": "tanh"}
_IDENTITY_MODULES = ("Flatten", "FlattenExtractor", "Identity", "Dropout", "AlphaDropout")  # in eval mode


def extract_layers(model: Any) -> list[Layer]:
    """Return copies of the layers that compute a model's action scores.

    Args:
        model: A Linear, a Sequential of Linear, ReLU, Tanh and Dropout, or a Stable-Baselines3 PPO, A2C or DQN.

    Raises:
        InputError: The model contains another kind of module.
    """
    layers: list[Layer] = []
    for module in _iterate_leaf_modules(model):
        class_name = type(module).__name__
        if class_name == "Linear" and hasattr(module, "in_features"):
            weights = _copy_tensor(module.weight)
            biases = np.zeros(len(weights)) if module.bias is None else _copy_tensor(module.bias)
            layers.append(Layer(weights, biases))
        elif class_name in _ACTIVATION_MODULES and layers and layers[-1].activation == "none":
            layers[-1] = layers[-1]._replace(activation=_ACTIVATION_MODULES[class_name])
        elif class_name not in _IDENTITY_MODULES:
            raise InputError(
                f"cannot export {class_name}: use a Sequential of Linear layers, each with at most a ReLU or Tanh. "
                + DISTILLATION_HINT
            )
    return layers


def _copy_tensor(tensor: Any) -> np.ndarray:
    return tensor.detach().cpu().float().numpy().copy()


def _iterate_leaf_modules(model: Any) -> Iterator[Any]:
    """Yield the modules between an observation and the action scores, in the order of the forward pass."""
    policy = getattr(model, "policy", model)
    if hasattr(policy, "lstm_actor"):  # recurrent: yielded so that the caller rejects it by name
        children = [policy.lstm_actor]
    elif hasattr(policy, "action_net") and hasattr(policy, "pi_features_extractor"):  # actor-critic
        children = [policy.pi_features_extractor, policy.mlp_extractor.policy_net, policy.action_net]
    elif hasattr(getattr(policy, "q_net", None), "features_extractor"):  # DQN
        children = [policy.q_net.features_extractor, policy.q_net.q_net]
    elif type(policy).__name__ == "Sequential":
        children = list(policy)
    else:
        yield policy
        return
    for child in children:
        yield from _iterate_leaf_modules(child)
