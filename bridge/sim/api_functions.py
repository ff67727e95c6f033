"""The names and signatures of the compiled bot API, from which the binding to each Lua runtime is generated."""

from enum import IntEnum, auto
from typing import NamedTuple

from bridge.sim.perception import Perception

LAST_ARGUMENT = -1  # an argument count: the function reads only its last argument, as most of the game's do


class ResultType(IntEnum):
    """The Lua type of a getter's results."""

    NUMBER = 0
    INTEGER = 1
    BOOLEAN = 2


class Getter(NamedTuple):
    """An API function that returns one or two adjacent fields of the bot's Perception.

    Attributes:
        field: The first field.
        opponent_field: The first field instead if the last argument rounds to RIGHT_PLAYER or more, which to a bot
            is always the opponent. None if the getter ignores its arguments.
        result_count: 1 or 2.
        result_type: The Lua type of the results.
    """

    field: str
    opponent_field: str | None = None
    result_count: int = 1
    result_type: ResultType = ResultType.NUMBER

    @property
    def field_index(self) -> int:
        return Perception._fields.index(self.field)

    @property
    def opponent_index(self) -> int:
        return Perception._fields.index(self.opponent_field or self.field)


class FunctionId(IntEnum):
    """The API functions that compute or change something, under their Lua names."""

    # Both versions. sim/driver.lua.j2 removes these from the bot's globals.
    next_random = auto()
    seed_random = auto()
    record_target = auto()
    read_rules_value = auto()
    write_rules_value = auto()
    get_call_count = auto()
    # Game 1.0.
    left = auto()
    right = auto()
    jump = auto()
    moveto = auto()
    launched = auto()
    estimx = auto()
    estimy = auto()
    estimate = auto()
    # Game 1.0; these also return the value for FLAG_BOUNCE.
    predictx = auto()
    predicty = auto()
    timetox = auto()
    timetoy = auto()
    xaty = auto()
    yatx = auto()
    nextevent = auto()
    # Game 1.1.x.
    simulate = auto()
    simulate_until = auto()


class Signature(NamedTuple):
    """The numbers of a function's arguments and results, all of which are numbers."""

    argument_count: int
    result_count: int


class BotApi(NamedTuple):
    """The compiled functions of one API version."""

    getters: dict[str, Getter]
    functions: dict[FunctionId, Signature]


_INTERNAL_FUNCTIONS = {
    FunctionId.next_random: Signature(0, 1),
    FunctionId.seed_random: Signature(1, 0),
    FunctionId.record_target: Signature(LAST_ARGUMENT, 0),
    FunctionId.read_rules_value: Signature(1, 1),
    FunctionId.write_rules_value: Signature(2, 0),
    FunctionId.get_call_count: Signature(0, 1),
}

API_1_0 = BotApi(
    getters={
        "ballx": Getter("ball_x"),
        "bally": Getter("ball_y"),
        "bspeedx": Getter("ball_vx"),
        "bspeedy": Getter("ball_vy"),
        "touches": Getter("own_touches"),
        "posx": Getter("own_x"),
        "posy": Getter("own_y"),
        "oppx": Getter("opponent_x"),
        "oppy": Getter("opponent_y"),
        "getScore": Getter("own_score"),
        "getOppScore": Getter("opponent_score"),
    },
    functions=_INTERNAL_FUNCTIONS
    | {
        FunctionId.left: Signature(0, 0),
        FunctionId.right: Signature(0, 0),
        FunctionId.jump: Signature(0, 0),
        FunctionId.moveto: Signature(LAST_ARGUMENT, 0),
        FunctionId.launched: Signature(0, 1),
        FunctionId.estimx: Signature(LAST_ARGUMENT, 1),
        FunctionId.estimy: Signature(LAST_ARGUMENT, 1),
        FunctionId.estimate: Signature(0, 1),
        FunctionId.predictx: Signature(LAST_ARGUMENT, 2),
        FunctionId.predicty: Signature(LAST_ARGUMENT, 2),
        FunctionId.timetox: Signature(LAST_ARGUMENT, 2),
        FunctionId.timetoy: Signature(LAST_ARGUMENT, 2),
        FunctionId.xaty: Signature(LAST_ARGUMENT, 2),
        FunctionId.yatx: Signature(LAST_ARGUMENT, 2),
        FunctionId.nextevent: Signature(0, 2),
    },
)

API_1_1 = BotApi(
    getters={
        "get_ball_pos": Getter("ball_x", result_count=2),
        "get_ball_vel": Getter("ball_vx", result_count=2),
        "get_blob_pos": Getter("own_x", "opponent_x", result_count=2),
        "get_blob_vel": Getter("own_vx", "opponent_vx", result_count=2),
        "get_score": Getter("own_score", "opponent_score", result_type=ResultType.INTEGER),
        "get_touches": Getter("own_touches", "opponent_touches", result_type=ResultType.INTEGER),
        "is_ball_valid": Getter("live", result_type=ResultType.BOOLEAN),
        "is_game_running": Getter("running", result_type=ResultType.BOOLEAN),
        "get_serving_player": Getter("server", result_type=ResultType.INTEGER),
    },
    functions=_INTERNAL_FUNCTIONS | {FunctionId.simulate: Signature(5, 4), FunctionId.simulate_until: Signature(6, 5)},
)
