from itertools import pairwise

import numba
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from bridge.policies.layer_extraction import extract_layers
from bridge.policies.mlp import CompiledMLP, create_workspace, evaluate_mlp, flatten_parameters


@numba.njit
def call_evaluate_mlp(weights, layer_sizes, input_size, workspace):
    evaluate_mlp(weights, layer_sizes, input_size, workspace)


@given(st.integers(0, 2**32), st.lists(st.integers(1, 150), max_size=3))
def test_compiled_network_matches_pytorch(seed, hidden_sizes):
    torch.manual_seed(seed)
    modules = [module for sizes in pairwise([17, *hidden_sizes, 6]) for module in (nn.Linear(*sizes), nn.ReLU())]
    network = nn.Sequential(*modules[:-1]).requires_grad_(False)
    for parameter in network.parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    inputs = torch.randn(17)
    weights, layer_sizes = flatten_parameters([parameter.numpy() for parameter in network.parameters()])
    workspace = create_workspace(17, layer_sizes)
    workspace[0, :17] = inputs
    call_evaluate_mlp(weights, layer_sizes, 17, workspace)
    assert workspace[0, :6] == pytest.approx(network(inputs).numpy(), abs=1e-4)

    network.append(nn.Tanh())
    batch = torch.randn(3, 17)
    assert CompiledMLP(extract_layers(network))(batch.numpy()) == pytest.approx(network(batch).numpy(), abs=1e-4)
