"""`make fidelity`: compares every value that two bots perceive in the real game and in the simulator, bit for bit."""

import math
import struct
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from bridge.core.engine import UNLIMITED_POINTS, GameSetup
from bridge.core.events import LEFT, RIGHT, Event, PointEvent, ReportEvent, StartEvent
from bridge.core.players import Script
from bridge.core.seeds import generate_seed
from bridge.evaluation.engines import open_engine
from bridge.game.installation import Installation, list_installations
from bridge.lua.channel import create_report_key
from bridge.lua.templates import render_template
from bridge.sim import physics

# The ball's position after each kind of bounce, as a bot perceives it: y points up.
_WALL_XS = (float(physics.BALL_RADIUS), float(physics.WIDTH - physics.BALL_RADIUS))
_NET_SIDE_XS = (float(physics.MIDDLE - physics.NET_REACH), float(physics.MIDDLE + physics.NET_REACH))
_NET_X = float(physics.MIDDLE)
_NET_TOP_Y = float(physics.HEIGHT - physics.NET_TOP)
_NET_REACH = float(physics.NET_REACH)
_GROUND_Y = float(physics.HEIGHT - physics.FLOOR + physics.BALL_RADIUS)
_DISTANCE_TOLERANCE = 1e-3


class _FrameReport(NamedTuple):
    """The values with which each report of recorder.lua starts."""

    ball_x: float
    ball_y: float
    ball_vx: float
    ball_vy: float
    own_x: float
    own_y: float
    opponent_x: float
    opponent_y: float
    touches: float
    opponent_score: float


def compare_engines(installation: Installation, frame_count: int, seed: int, strength: int = 0) -> Counter[str]:
    """Play the same `frame_count` frames on both engines.

    Returns:
        The counts of "frames", of "points", and of each kind of event that `_classify_frame` detects.

    Raises:
        AssertionError: At the first difference between the engines.
    """
    game = GameSetup(_create_recorder(LEFT), _create_recorder(RIGHT), UNLIMITED_POINTS, strength, seed)
    real_events = open_engine("game", game=installation.binary).play(game)
    sim_events = open_engine("sim", game=installation.binary).play(game)
    real_points: list[PointEvent] = []
    sim_points: list[PointEvent] = []
    counts = Counter[str]()
    previous_frame = None
    with closing(real_events), closing(sim_events):
        while counts["frames"] < frame_count:
            real_report = _read_report(real_events, real_points)
            sim_report = _read_report(sim_events, sim_points)
            assert _serialize_report(real_report) == _serialize_report(sim_report), (
                f"seed {seed}, frame {counts['frames']}:\ngame: {real_report}\nsim: {sim_report}"
            )
            if real_report.side == LEFT:
                frame = _FrameReport(*real_report.values[: len(_FrameReport._fields)])
                counts.update(["frames", *_classify_frame(previous_frame or frame, frame)])
                previous_frame = frame
    for real_point, sim_point in zip(real_points, sim_points, strict=False):
        assert real_point == sim_point, f"seed {seed}:\ngame: {real_point}\nsim: {sim_point}"
    counts["points"] = len(real_points)
    return counts


def _create_recorder(side: int) -> Script:
    report_key = create_report_key(side)
    channel_source = render_template("parts/channel", report_key=report_key)
    bot_source = Path(__file__).with_name("recorder.lua").read_bytes()
    return Script("recorder", channel_source + bot_source, report_key=report_key)


def _read_report(events: Iterator[Event], points: list[PointEvent]) -> ReportEvent:
    """Return the next report in `events`, and append the points that precede it to `points`."""
    for event in events:
        if isinstance(event, ReportEvent):
            return event
        if not isinstance(event, StartEvent):
            assert isinstance(event, PointEvent), event
            points.append(event)
    raise AssertionError("the game ended before the next report")


def _serialize_report(report: ReportEvent) -> tuple[int, bytes]:
    """Return the side and the bits of the values, so that NaNs compare equal. Adding 0.0 converts -0.0 to 0.0."""
    return report.side, struct.pack(f"{len(report.values)}d", *(value + 0.0 for value in report.values))


def _classify_frame(previous: _FrameReport, current: _FrameReport) -> list[str]:
    """List the bounces and faults in the frame `current`, to show that a comparison covered them."""
    net_distance = math.hypot(current.ball_x - _NET_X, current.ball_y - _NET_TOP_Y)
    is_point_lost = current.opponent_score > previous.opponent_score
    conditions = {
        "wall": current.ball_x in _WALL_XS,
        "net side": current.ball_x in _NET_SIDE_XS,
        "net top": current.ball_y > _NET_TOP_Y and abs(net_distance - _NET_REACH) < _DISTANCE_TOLERANCE,
        "too many touches": is_point_lost and previous.touches >= physics.MAX_TOUCHES and current.ball_y > _GROUND_Y,
    }
    return [name for name, is_met in conditions.items() if is_met]


def main() -> None:
    """Compare the engines on each installed game, for the number of frames in the first argument."""
    frame_count = int(float(sys.argv[1]))
    for installation in list_installations():
        counts = compare_engines(installation, frame_count, generate_seed())
        print(installation.version, "equal in every bit:", dict(counts))


if __name__ == "__main__":
    main()
