"""The array through which compiled code and lua_templates/sim/rules.lua.j2 exchange one frame of scripted rules.

It starts with the game's State. A second State follows at VIEW_OFFSET: the copy that the getters of game 1.1.x read,
which the game refreshes only before some hooks. The rest are the `RulesValue` items.
"""

from enum import IntEnum, auto

from bridge.sim.physics import STATE_SIZE

VIEW_OFFSET = STATE_SIZE


class RulesValue(IntEnum):
    """Indices of the array, after both States."""

    # Written by compiled code.
    IS_AFTER_PHYSICS = 2 * STATE_SIZE  # which of a frame's two calls this is
    SECONDS = auto()
    LEFT_VX = auto()
    RIGHT_VX = auto()
    LEFT_IMPACT = auto()  # this and the next three are the fields of Contacts
    RIGHT_IMPACT = auto()
    GROUND_SIDE = auto()
    OBSTACLE = auto()
    # Written by both.
    LEFT_KEYS = auto()
    RIGHT_KEYS = auto()
    GROUND_COOLDOWN = auto()  # frames until the next contact counts
    OBSTACLE_COOLDOWN = auto()
    # Written by Lua, and cleared before each frame.
    LOSER = auto()  # this and the next two are fields of StepResult
    LOSER_TOUCHES = auto()
    IS_LOST_BY_TOUCH = auto()
    IS_MISTAKE = auto()  # also for a ball that was dead already
    IS_DEAD_BOUNCE = auto()
    HAS_WINNER = auto()
    SCRATCH = auto()


RULES_VALUE_COUNT = max(RulesValue) + 1
