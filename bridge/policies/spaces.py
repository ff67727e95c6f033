"""The observations and actions that the environments and exported policies share."""

from typing import Any, NamedTuple

from bridge.core.engine import KEY_JUMP, KEY_LEFT, KEY_RIGHT


class Feature(NamedTuple):
    """One item of an observation: (value - center) / scale, clipped to plus or minus OBSERVATION_CLIP.

    Attributes:
        name: The feature's identifier, in Python and in generated Lua.
        lua: The Lua expression for the value, in the scope of lua_templates/parts/policy.lua.j2.
        center: The value that is observed as 0.
        scale: The difference in value that is observed as 1.
    """

    name: str
    lua: str
    center: float
    scale: float


OBSERVATION_CLIP = 8.0
FEATURES = (
    Feature("ball_x", "ballx()", 400, 200),
    Feature("ball_y", "bally()", 400, 200),
    Feature("ball_vx", "bspeedx()", 0, 8),
    Feature("ball_vy", "bspeedy()", 0, 8),
    Feature("own_x", "posx()", 200, 100),
    Feature("own_y", "posy()", 200, 100),
    Feature("own_vy", "posy() - last_own_y", 0, 8),
    Feature("opponent_x", "oppx()", 600, 100),
    Feature("opponent_y", "oppy()", 200, 100),
    Feature("opponent_vx", "oppx() - last_opponent_x", 0, 8),
    Feature("opponent_vy", "oppy() - last_opponent_y", 0, 8),
    Feature("ball_dx", "ballx() - posx()", 0, 100),
    Feature("ball_dy", "bally() - posy()", 100, 100),
    Feature("touches", "touches()", 0, 2),
    Feature("serving", "serving", 0, 1),
    Feature("opponent_serving", "opponent_serving", 0, 1),
    Feature("ball_lags", "ball_lags", 0, 1),
)
FEATURE_INDEX = {feature.name: index for index, feature in enumerate(FEATURES)}

# Directions are the player's own, as if it stood on the left: right is toward the net.
ACTIONS = ("left", "stay", "right", "jump left", "jump", "jump right")
ACTION_KEYS = (KEY_LEFT, 0, KEY_RIGHT, KEY_JUMP | KEY_LEFT, KEY_JUMP, KEY_JUMP | KEY_RIGHT)


def denormalize_feature(observations: Any, name: str) -> Any:
    """Return the feature `name` of `observations`, an array or tensor indexed [row, feature], in the game's units."""
    index = FEATURE_INDEX[name]
    return observations[:, index] * FEATURES[index].scale + FEATURES[index].center


def keys_to_action(keys: int) -> int:
    """Return the index of the action that has the effect of the key mask `keys`. Left and right together cancel."""
    direction = keys & (KEY_LEFT | KEY_RIGHT)
    if direction == KEY_LEFT | KEY_RIGHT:
        direction = 0
    return ACTION_KEYS.index(direction | keys & KEY_JUMP)
