"""The result of one game."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel, Field, InstanceOf

from bridge.core.engine import RulesSetup
from bridge.core.events import LEFT, RIGHT, LuaRuntime, ReportEvent, TerminationReason, TraceEvent
from bridge.core.rallies import Rally

if TYPE_CHECKING:
    import numpy as np

KEY_BYTES_PER_FRAME = 2  # one key mask for each side
WINNING_LEAD = 2


class ScoreChange(NamedTuple):
    """The frame in which a rally ended, and both scores after it."""

    frame: int
    left: int
    right: int


INITIAL_SCORE = ScoreChange(frame=0, left=0, right=0)


class ErrorCount(BaseModel):
    """A runtime error of a Lua script, and how often it occurred in a game.

    Attributes:
        side: The side whose bot raised it. None for the rules, or if Lua names no script.
        line: The line in the script, if known.
        message: Lua's error message.
        count: The number of occurrences.
    """

    side: int | None
    line: int | None
    message: str
    count: int


class GameResult(BaseModel, arbitrary_types_allowed=True, validate_by_name=True, serialize_by_alias=True):
    """The result of one game, or its state so far.

    Side 0 is the left court and side 1 the right court. In a match they are instead the bots that were passed as
    `left` and `right`, in either court.

    Attributes:
        outcome: Why the game ended. "stopped" if the frame limit or a stop condition ended it, or while it runs.
        forfeiting_side: The side whose bot stalled or hung, if any.
        target: The score that wins the game. 0 if the game runs until it is stopped.
        target_factor: The whole factor by which the rules multiplied the requested target.
        points: The frame and both scores after each rally. Under some rules a rally need not score.
        final_score: The score at the end, if the rules changed it after the last rally.
        rules: The name or path of the rules, or None for the default ones.
        rally_hashes: For each rally, a hash of all its keys. A repeated rally has the same hash.
        rallies: For each rally, its server, winner and cause. Empty in results stored by releases before 0.3.
        frames: The number of frames played.
        seconds: The wall time of play, without start-up.
        errors: The distinct runtime errors.
        output: For each side, the lines that its bot printed.
        lua_runtimes: For each side, the runtime that ran it. None for a simulated player that is not Lua.
        fault: The engine's error message, if the outcome is "crashed".
        rules_setup: The rules, for replaying `keys`. Not stored.
        keys: In a recorded game, the data of all `KeysEvent`s. Not stored.
        perceptions: In a traced game, the data of all `PerceptionEvent`s. Not stored.
        trace_events: In a traced game, the prints, errors and decisions of both bots, in frame order. Not stored.
        reports: The values that generated bots reported. Not stored.
    """

    outcome: TerminationReason
    forfeiting_side: int | None = Field(default=None, alias="culprit")
    target: int = 0
    target_factor: int = 1
    points: list[ScoreChange] = []
    final_score: tuple[int, int] | None = None
    rules: str | None = None
    rally_hashes: list[int] = []
    rallies: list[Rally] = []
    frames: int = 0
    seconds: float = 0.0
    errors: list[ErrorCount] = []
    output: tuple[list[str], list[str]] = ([], [])
    lua_runtimes: tuple[LuaRuntime | None, LuaRuntime | None] = ("lua", "lua")
    fault: str = ""
    rules_setup: InstanceOf[RulesSetup] | None = Field(default=None, exclude=True)
    keys: bytearray = Field(default_factory=bytearray, exclude=True)
    perceptions: bytearray = Field(default_factory=bytearray, exclude=True)
    trace_events: list[TraceEvent] = Field(default=[], exclude=True)
    reports: list[ReportEvent] = Field(default=[], exclude=True)

    @property
    def key_array(self) -> np.ndarray:
        """A copy of the recorded key masks, shape [frame, side]."""
        import numpy as np  # NumPy is slow to import

        return np.frombuffer(bytes(self.keys), np.uint8).reshape(-1, KEY_BYTES_PER_FRAME).copy()

    @property
    def recorded_frame_count(self) -> int:
        """The number of frames whose keys are recorded."""
        return len(self.keys) // KEY_BYTES_PER_FRAME

    @property
    def played_score(self) -> tuple[int, int]:
        """Both scores at the end of play, without the points awarded for a forfeit."""
        _, left, right = self.points[-1] if self.points else INITIAL_SCORE
        return self.final_score or (left, right)

    @property
    def score(self) -> tuple[int, int]:
        """The final score. After a forfeit, the other side is awarded the points that it needs to win."""
        score = list(self.played_score)
        if self.forfeiting_side is not None and self.target:
            winner = 1 - self.forfeiting_side
            score[winner] = max(self.target, score[self.forfeiting_side] + WINNING_LEAD, score[winner])
        return score[LEFT], score[RIGHT]

    @property
    def winner(self) -> int | None:
        """The side that won. None unless the game finished or was forfeited."""
        is_forfeited = self.forfeiting_side is not None and self.target
        if self.outcome != "finished" and not is_forfeited:
            return None
        left, right = self.score
        return RIGHT if right > left else LEFT

    @property
    def point_winners(self) -> list[int]:
        """The winner of each rally, and then the game's winner for each `target_factor` points of a forfeit."""
        winners = [rally.winner for rally in self.rallies]
        if not winners:  # releases before 0.3 stored only the scores
            left_leads = [0, *(left - right for _, left, right in self.points)]
            winners = [RIGHT if lead < previous_lead else LEFT for previous_lead, lead in pairwise(left_leads)]
        awarded_point_count = sum(self.score) - sum(self.played_score)
        return winners + [self.winner or LEFT] * math.ceil(awarded_point_count / self.target_factor)

    def count_errors(self, side: int) -> int:
        """Return how many runtime errors the bot of `side` raised."""
        return sum(error.count for error in self.errors if error.side == side)

    def swap_sides(self) -> GameResult:
        """Return a copy with sides 0 and 1 exchanged in all stored fields."""
        return self.model_copy(
            update={
                "forfeiting_side": _get_other_side(self.forfeiting_side),
                "points": [ScoreChange(frame, right, left) for frame, left, right in self.points],
                "final_score": self.final_score and self.final_score[::-1],
                "rallies": [rally.swap_sides() for rally in self.rallies],
                "errors": [error.model_copy(update={"side": _get_other_side(error.side)}) for error in self.errors],
                "output": self.output[::-1],
                "lua_runtimes": self.lua_runtimes[::-1],
            }
        )


def _get_other_side(side: int | None) -> int | None:
    return None if side is None else 1 - side
