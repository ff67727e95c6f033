"""The events that an engine yields during a game. Frame numbers count from the start of the game."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

LEFT = 0
RIGHT = 1
SIDE_NAMES = ("left", "right")

# Whether the bot was called, the ball that it perceived, and the argument of its moveto (NaN if there was none).
PERCEPTION_FIELDS = ("is_polled", "ball_x", "ball_y", "target")

TerminationReason = Literal["finished", "stalled", "endless", "tied", "hung", "crashed", "closed", "stopped"]
LuaRuntime = Literal["lua", "luajit"]  # "lua" is the game's own Lua version


class RallyEndState(NamedTuple):
    """The state of a rally in its last frame.

    Attributes:
        server: The side that served.
        crossed: 1 if the ball has crossed the net since the serve, else 0.
        grounded: 1 if the ball is on the ground, else 0.
        ball_x: The ball's distance from the left wall, rounded down.
        touches: The number of consecutive touches of the side that lost.
        loser: That side.
        by_touch: 1 if the loser's own touch ended the rally, else 0.
    """

    server: int
    crossed: int
    grounded: int
    ball_x: int
    touches: int
    loser: int
    by_touch: int


@dataclass(frozen=True)
class StartEvent:
    """The first event of a simulated game: the runtime of each side, or None for a player that is not Lua."""

    lua_runtimes: tuple[LuaRuntime | None, LuaRuntime | None]


@dataclass(frozen=True)
class PointEvent:
    """A rally ended. Under the default rules, that is when the score changes.

    Attributes:
        frame: The frame in which it ended.
        left: The score of the left side.
        right: The score of the right side.
        rally_hash: A hash of all keys since the previous point. It is equal for rallies that repeat one another.
        end_state: How the rally ended.
    """

    frame: int
    left: int
    right: int
    rally_hash: int
    end_state: RallyEndState


@dataclass(frozen=True)
class KeysEvent:
    """The keys of the next frames of a recorded game: two bytes for each frame, the left and the right key mask."""

    key_masks: bytes


@dataclass(frozen=True)
class PerceptionEvent:
    """What the bots perceived in the next frames of a traced game: float32 of shape (frames, 2, PERCEPTION_FIELDS)."""

    values: bytes


class TraceEvent(NamedTuple):
    """What a bot printed, raised or decided in one frame of a traced game."""

    frame: int
    side: int
    kind: str  # "print", "error", "state" or "action"
    text: str


@dataclass(frozen=True)
class ReportEvent:
    """The exact numbers that a generated bot passed to `send_report`."""

    side: int
    values: tuple[float, ...]


@dataclass(frozen=True)
class OutputEvent:
    """A line that a bot printed with `debug` or `print`."""

    side: int
    text: str


@dataclass(frozen=True)
class ScriptErrorEvent:
    """A Lua runtime error. The game continues. `side` is None for the rules, or if Lua names no script."""

    side: int | None
    line: int | None
    message: str

    def describe(self, script_name: str | None) -> str:
        """Return the error as one line for the user."""
        location = script_name or "a script"
        if self.line:
            location += f", line {self.line}"
        return f"error in {location}: {self.message!r}"


@dataclass(frozen=True)
class EndEvent:
    """The last event of every game.

    Attributes:
        outcome: Why the game ended.
        frame: The last frame.
        seconds: The wall time of play, without the launch.
        forfeiting_side: The side that stalled or hung, if any.
        target: The target score as the rules set it, if the engine runs rules that may change it.
        score: The final score, if rules may have changed it since the last rally ended.
    """

    outcome: TerminationReason
    frame: int
    seconds: float
    forfeiting_side: int | None = None
    target: int | None = None
    score: tuple[int, int] | None = None


Event = (
    StartEvent
    | PointEvent
    | KeysEvent
    | PerceptionEvent
    | TraceEvent
    | ReportEvent
    | OutputEvent
    | ScriptErrorEvent
    | EndEvent
)
