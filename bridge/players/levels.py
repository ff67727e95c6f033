"""The champion's difficulty levels, which add noise to its play so that a person can beat it."""

from dataclasses import replace
from typing import Literal

from bridge.core.config import Config, parse_inline_options, validate_config
from bridge.core.errors import BridgeError
from bridge.core.players import Script
from bridge.policies.lua_export import render_network_bot
from bridge.policies.networks import NativeNetwork

NOISE_SCALES = {"easy": 2.6, "medium": 0.8, "hard": 0.3, "even": 1.0}  # for `even`, the value at a tied score


class LevelConfig(Config):
    level: Literal["easy", "medium", "hard", "best", "even"] = "best"


def create_champion_level(champion: Script, options: str) -> Script:
    """Return the champion's bot at a level. `options` is the text after the colon in `champion:level=easy`."""
    level = validate_config(LevelConfig, parse_inline_options(options)).level
    name = f"{champion.name}-{level}"
    if level == "best":
        return replace(champion, name=name)
    network = NativeNetwork.from_bot(champion)
    if network is None:
        raise BridgeError(f"cannot create level={level}: {champion.origin} was edited or is damaged")
    config = network.config.model_copy(update={"noise_scale": NOISE_SCALES[level], "adapts_noise": level == "even"})
    source = render_network_bot(network.layers, config, header={"level": level})
    return Script(name, source, origin=f"{champion.name}:level={level}")
