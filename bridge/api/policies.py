"""The public functions `export` and `player`."""

from pathlib import Path
from typing import Any

from bridge.core.config import validate_config
from bridge.core.files import require_replaceable_path, write_with_checksum
from bridge.core.players import Player
from bridge.envs.export_check import verify_exported_actions
from bridge.policies.adapters import PolicyAdapter, create_policy_player
from bridge.policies.layer_extraction import extract_layers
from bridge.policies.lua_export import render_network_bot
from bridge.policies.spec import ExportConfig

LUA_COMMENT_FORMAT = b"-- %s"


def export(
    model: Any,
    path: str | Path,
    *,
    env: Any = None,
    frame_skip: int | None = None,
    temperature: float = 0.0,
    settles: bool = True,
) -> Path:
    """Write a network as a Lua bot, and return the file's path.

    Args:
        model: A torch Sequential of Linear, ReLU, Tanh and Dropout, or a Stable-Baselines3 PPO, A2C or DQN. It is
            exported in eval mode.
        path: The output file. An existing file is replaced only if it is an unedited export.
        env: The training environment, with its wrappers. By default, the model's own.
        frame_skip: Frames for which each action is held. By default the environment's, or 3 for a torch module
            without one.
        temperature: 0 takes the action with the highest score. Above 0, actions are sampled from the softmax.
        settles: Return to the start position after each point and wait before serving, as a policy trained on single
            rallies expects.

    Raises:
        InputError: The model cannot be exported, a wrapper of its environment does what the Lua does not, or the Lua
            does not select the model's actions.
    """
    output_path = require_replaceable_path(path, LUA_COMMENT_FORMAT)
    adapter = PolicyAdapter.from_model(model, env, frame_skip)
    options = {"frame_skip": adapter.frame_skip, "temperature": temperature, "settles": settles}
    config = validate_config(ExportConfig, options)
    source = render_network_bot(extract_layers(model), config, header={}, preprocessing=adapter.preprocessing.steps)
    verify_exported_actions(source, adapter, config.frame_skip)
    write_with_checksum(output_path, source, LUA_COMMENT_FORMAT)
    return output_path


def player(
    model: Any, *, name: str | None = None, env: Any = None, frame_skip: int | None = None, settles: bool = True
) -> Player:
    """Return a policy as a player for the simulator. Without these options, a policy can be passed directly.

    Args:
        model: A function from a batch of observations to actions, a torch module, or a Stable-Baselines3 model.
        name: Its name in results. By default, the name of the function or class.
        env: The training environment, with its wrappers. By default, the model's own.
        frame_skip: Frames for which each action is held. By default the environment's, or 3 without one.
        settles: As in `export`.

    Raises:
        InputError: The model is unsupported, or a wrapper of its environment does what a bot does not.
    """
    return create_policy_player(model, name, env, frame_skip, settles)
