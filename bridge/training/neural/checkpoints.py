"""Saves and loads a training's state as one .npz file with no pickle in it, and loads the weights of `start_from`."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from pydantic import ValidationError
from torch import nn

from bridge.core.arrays import ARRAY_CHECKPOINT_FILE, read_arrays, serialize_arrays
from bridge.core.errors import InputError
from bridge.core.players import Player
from bridge.core.runs import RunDirectory, StoredModel
from bridge.players.champion_files import CHAMPION_CRITIC_FILE, CHAMPION_FILE
from bridge.policies.networks import read_layers
from bridge.policies.spec import Layer
from bridge.training.neural.algorithm import Algorithm
from bridge.training.results import BOT_FILE

# Array names in the checkpoint, beside those of the algorithm's state_dict.
PROGRESS_ARRAY = "standing"
SNAPSHOT_PREFIX = "past."
OPTIMIZER_PREFIX = "optimizer."
CRITIC_PREFIX = "value."


class TrainingProgress(StoredModel):
    """The part of a checkpoint that is not tensors.

    Attributes:
        steps: The samples collected.
        seconds: The wall time of the iterations.
        past_selves: The number of snapshots in the checkpoint.
        curve: The rows of curve.csv.
    """

    steps: int = 0
    seconds: float = 0.0
    past_selves: int = 0
    curve: list[dict[str, int | float]] = []


def save_checkpoint(
    run: RunDirectory, algorithm: Algorithm, snapshots: list[nn.Sequential], progress: TrainingProgress
) -> None:
    """Write the networks, the optimizer's state, the pool's `snapshots` and `progress` into `run`."""
    tensors = algorithm.state_dict() | nn.ModuleList(snapshots).state_dict(prefix=SNAPSHOT_PREFIX)
    for index, parameter_state in algorithm.optimizer.state_dict()["state"].items():
        tensors |= {f"{OPTIMIZER_PREFIX}{index}.{name}": tensor for name, tensor in parameter_state.items()}
    progress_json = progress.model_copy(update={"past_selves": len(snapshots)}).model_dump_json()
    arrays = {PROGRESS_ARRAY: np.frombuffer(progress_json.encode(), np.uint8)}
    arrays |= {name: tensor.numpy() for name, tensor in tensors.items()}
    run.write(ARRAY_CHECKPOINT_FILE, serialize_arrays(arrays))


def load_checkpoint(run: RunDirectory, algorithm: Algorithm) -> tuple[list[nn.Sequential], TrainingProgress]:
    """Load the checkpoint of `run` into `algorithm`, and return its snapshots and its progress.

    Raises:
        InputError: The file is damaged, or its arrays do not match `algorithm`.
    """
    tensors = _read_tensors(run)
    try:
        progress = TrainingProgress.model_validate_json(tensors[PROGRESS_ARRAY].numpy().tobytes())
        snapshots = [deepcopy(algorithm.policy) for _ in range(progress.past_selves)]
        nn.ModuleList(snapshots).load_state_dict(_select_by_prefix(tensors, SNAPSHOT_PREFIX))
        algorithm.load_state_dict({name: tensors[name] for name in algorithm.state_dict()})
    except (KeyError, RuntimeError, ValidationError) as error:
        raise run.create_corruption_error(
            ARRAY_CHECKPOINT_FILE, f"its arrays do not match the run's config or this release ({error})"
        ) from None
    optimizer_state = algorithm.optimizer.state_dict()
    for key, tensor in _select_by_prefix(tensors, OPTIMIZER_PREFIX).items():
        index, name = key.split(".")
        optimizer_state["state"].setdefault(int(index), {})[name] = tensor
    algorithm.optimizer.load_state_dict(optimizer_state)
    return snapshots, progress


def read_initial_layers(bot: Player) -> list[Layer]:
    """Return the layers of `bot`, the player of `start_from`.

    Raises:
        InputError: It is not an MLP with ReLUs.
    """
    layers = read_layers(bot)
    if not layers or any(layer.activation != "relu" for layer in layers[:-1]):
        raise InputError(f"start_from: {bot.name} is not a network of ReLUs that blobby-bridge trained or exported")
    return layers


def load_initial_weights(bot: Player, algorithm: Algorithm) -> None:
    """Load the policy of `bot` into `algorithm`, which has the same layer sizes.

    If both have a critic, load that too, since an untrained critic would mislead the first updates.

    Raises:
        InputError: The stored critic has other layer sizes than the policy.
    """
    linear_modules = [module for module in algorithm.policy if isinstance(module, nn.Linear)]
    for module, layer in zip(linear_modules, read_initial_layers(bot), strict=True):
        module.load_state_dict({"weight": torch.tensor(layer.weights), "bias": torch.tensor(layer.biases)})

    critic = getattr(algorithm, "value", None)
    if critic is None or not (critic_file := _find_critic_file(bot)):
        return
    if tensors := _select_by_prefix(_read_tensors(RunDirectory(critic_file.parent), critic_file.name), CRITIC_PREFIX):
        try:
            critic.load_state_dict(tensors)
        except RuntimeError:
            hidden_sizes = [module.out_features for module in linear_modules[:-1]]
            raise InputError(
                f"start_from: the critic in {critic_file} does not have the hidden layers {hidden_sizes} of {bot.name}"
            ) from None


def _find_critic_file(bot: Player) -> Path | None:
    origin = Path(bot.origin)
    if origin == CHAMPION_FILE:
        return CHAMPION_CRITIC_FILE
    checkpoint_file = origin.parent / ARRAY_CHECKPOINT_FILE
    return checkpoint_file if origin.name == BOT_FILE and checkpoint_file.exists() else None


def _read_tensors(run: RunDirectory, file_name: str = ARRAY_CHECKPOINT_FILE) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in read_arrays(run, "", file_name).items()}


def _select_by_prefix(tensors: dict[str, torch.Tensor], prefix: str) -> dict[str, torch.Tensor]:
    """Return the tensors whose names begin with `prefix`, by the rest of their names."""
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
