"""The result of a rally, with the cause of its point, and a summary of many."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bridge.core.events import LEFT, RIGHT, PointEvent, RallyEndState

COURT_WIDTH = 800

CAUSE_GROUND = "ground"
CAUSE_FAILED_SERVE = "serve never crossed"
CAUSE_RULES = "rules"
_CAUSES_BY_TOUCH_COUNT = {2: "second touch", 3: "third touch", 4: "fourth touch", 5: "fifth touch"}

_ZONE_NAMES = ("at the back", "in mid-court", "at the net")  # equal parts of one side


@dataclass(frozen=True)
class Rally:
    """The result of one rally.

    Attributes:
        frames: The number of frames since the previous rally ended.
        server: The side that served.
        winner: The side that won it. Under some rules it need not score.
        cause: Why the other side lost: a CAUSE_ constant, or the touch that was one too many, such as "fourth touch".
        x: The ball's final distance from the loser's back wall.
        touched: Whether the loser touched the ball after the winner's last touch.
    """

    frames: int
    server: int
    winner: int
    cause: str
    x: int
    touched: bool

    @classmethod
    def from_point(cls, point: PointEvent, previous_frame: int) -> Rally:
        """Return the rally that ended with `point`. The one before it ended in `previous_frame`."""
        end_state = point.end_state
        winner = 1 - end_state.loser
        return cls(
            frames=point.frame - previous_frame,
            server=end_state.server,
            winner=winner,
            cause=_classify_cause(end_state, winner),
            x=end_state.ball_x if winner == RIGHT else COURT_WIDTH - end_state.ball_x,
            touched=end_state.touches > 0,
        )

    def swap_sides(self) -> Rally:
        """Return the same rally with the left and the right side exchanged."""
        return replace(self, server=1 - self.server, winner=1 - self.winner)

    @property
    def is_lost_by_touch(self) -> bool:
        """Whether the loser touched the ball once too often."""
        return self.cause in _CAUSES_BY_TOUCH_COUNT.values()

    @property
    def description(self) -> str:
        """The cause. For a ball on the ground, also its zone and whether the loser had touched it."""
        if self.cause != CAUSE_GROUND:
            return self.cause
        zone_index = min(2 * len(_ZONE_NAMES) * self.x // COURT_WIDTH, len(_ZONE_NAMES) - 1)
        return f"ground {_ZONE_NAMES[zone_index]}, {'touched' if self.touched else 'untouched'}"


def _classify_cause(end_state: RallyEndState, winner: int) -> str:
    if end_state.by_touch:
        return _CAUSES_BY_TOUCH_COUNT.get(end_state.touches, CAUSE_RULES)
    ball_side = RIGHT if end_state.ball_x > COURT_WIDTH // 2 else LEFT
    if not end_state.grounded or ball_side == winner:
        return CAUSE_RULES
    return CAUSE_GROUND if end_state.crossed or end_state.server == winner else CAUSE_FAILED_SERVE


def summarize_rallies(rallies: Sequence[Rally], names: Sequence[str]) -> list[str]:
    """Return lines of text with each side's wins on serve and on return, and the causes of its losses."""
    if not rallies:
        return []
    lines = []
    for side in (LEFT, RIGHT):
        serve_wins = [rally.winner == side for rally in rallies if rally.server == side]
        return_wins = [rally.winner == side for rally in rallies if rally.server != side]
        lines.append(
            f"{names[side]} won {sum(serve_wins)} of {len(serve_wins)} on serve "
            f"and {sum(return_wins)} of {len(return_wins)} on return"
        )
        loss_counts = Counter(rally.description for rally in rallies if rally.winner != side)
        if loss_counts:
            lines.append("  lost " + "; ".join(f"{count} by {cause}" for cause, count in loss_counts.most_common()))
    return lines
