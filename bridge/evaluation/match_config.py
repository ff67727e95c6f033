"""The config of a match, which tournaments and the gauntlet share."""

from typing import Literal

from bridge.core.config import Config, Fps, Handicap, Points, PositiveInteger, Seed
from bridge.core.engine import MAX_RALLY_FRAMES


class MatchConfig(Config):
    """The parameters of a match.

    Attributes:
        engine: "game" for the real game, or "sim" for the simulator.
        jit: Whether the simulator runs bots on LuaJIT where it can.
        games: The number of games; with `sequential`, the maximum. The bots swap courts after each.
        points: The score that wins a game, with a lead of two.
        strength: The handicap of both bots, or a pair with one for each.
        seed: The seed from which each game's seed is derived.
        fps: The frame rate cap of the real game. None runs it uncapped, without rendering.
        jobs: The maximum number of concurrent games. None uses all cores.
        rally_limit: The number of frames without a point that ends a game as "endless".
        frame_limit: The number of frames after which a game ends as "stopped".
        sequential: Whether to stop as soon as the verdict is decided.
        cluster: The address of a Dask scheduler to play on.
    """

    engine: Literal["game", "sim"] = "game"
    jit: bool = False
    games: PositiveInteger = 1
    points: Points = 15
    strength: Handicap = 13
    seed: Seed = 0
    fps: Fps | None = None
    jobs: PositiveInteger | None = None
    rally_limit: PositiveInteger = MAX_RALLY_FRAMES
    frame_limit: PositiveInteger | None = None
    sequential: bool = False
    cluster: str | None = None
