"""Converts a network to the arrays that the rollout kernel evaluates."""

from collections.abc import Sequence

import numpy as np
import torch

from bridge.policies.mlp import flatten_parameters
from bridge.policies.spec import Layer
from bridge.training.neural.rollout_kernel import ACTIVATIONS, CompiledPolicy

# Tells the kernel that the opponent is the Lua bot that its environment has loaded.
LUA_POLICY = CompiledPolicy(
    weights=np.zeros(0, np.float32),
    layer_offsets=np.zeros(0, np.int64),
    layer_sizes=np.zeros(0, np.int64),
    activations=np.zeros(0, np.int64),
    temperature=0.0,
    epsilon=0.0,
)


def compile_policy(layers: Sequence[Layer], temperature: float = 1.0, epsilon: float = 0.0) -> CompiledPolicy:
    """Return a copy of the network for the kernel. `temperature` and `epsilon` are as in CompiledPolicy."""
    blocks = [flatten_parameters([layer.weights, layer.biases])[0] for layer in layers]
    # PyTorch aligns an array to a cache line, and NumPy does not. Alignment makes inference a sixth faster.
    weights = torch.empty(sum(map(len, blocks)), dtype=torch.float32).numpy()
    return CompiledPolicy(
        weights=np.concatenate(blocks, out=weights),
        layer_offsets=np.cumsum([0, *map(len, blocks[:-1])]),
        layer_sizes=np.array([len(layer.biases) for layer in layers]),
        activations=np.array([ACTIVATIONS.index(layer.activation) for layer in layers]),
        temperature=float(temperature),
        epsilon=float(epsilon),
    )
