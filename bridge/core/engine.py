"""The interface that the real game and the simulator both implement, and the limits that they share."""

from collections.abc import Generator, Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from bridge.core.events import Event, LuaRuntime
from bridge.core.players import Player, Script
from bridge.core.versions import ApiVersion

UNLIMITED_POINTS = 1_000_000  # a target score that no game reaches: the caller decides when to stop
MAX_RALLY_FRAMES = 1_000_000  # frames without a point
MAX_SERVE_FRAMES = 4_500  # frames without a serve: a minute at the game's normal speed
MAX_TIE_POINTS = 200  # points past the target score, with neither side two ahead
MAX_SCORELESS_RALLIES = 200  # in a row, under rules by which a rally need not score
MAX_DISTINCT_ERRORS = 100  # distinct runtime errors that are counted separately
MAX_OUTPUT_LINES = 1_000  # printed lines stored for each bot and game
MAX_TRACE_ENTRIES = 1_000_000  # prints and errors that a traced game stores for each bot
MAX_TRACE_ENTRY_LENGTH = 300  # characters

# The polynomial hash of a rally's keys. The product of the two is exact in Lua 5.2's doubles.
RALLY_HASH_BASE = 48_271
RALLY_HASH_MODULUS = 2**31 - 1

# The bits of a key mask.
KEY_LEFT = 1
KEY_RIGHT = 2
KEY_JUMP = 4


def is_tied(score: tuple[int, int], target_score: int) -> bool:
    """Return whether a game must end as a tie. Two bots that always lose their own serve would never finish."""
    left_score, right_score = score
    return min(score) >= target_score + MAX_TIE_POINTS and abs(left_score - right_score) < 2


def format_strength(strength: int | tuple[int, int]) -> str:
    """Return `strength` in the syntax of `--strength`, such as "13" or "0,13"."""
    return "{},{}".format(*strength) if isinstance(strength, tuple) else str(strength)


@dataclass(frozen=True)
class GameSetup:
    """Everything that determines one game.

    Attributes:
        left: The player on the left side, who serves first.
        right: The player on the right side.
        points: The target score. The rules may change it.
        strength: The game's handicap: one value for both sides, or (left, right).
        seed: The seed of the bots' random numbers and of the handicap.
        rules: A rules script, or None for the game's default rules.
        rally_limit: The number of frames without a point after which the game ends as "endless".
        frame_limit: The number of frames after which the game ends as "stopped". None is no limit.
        record: Whether to emit the keys of each frame, as `KeysEvent`.
        traced: Whether to emit `PerceptionEvent` and `TraceEvent` too. Simulator only.
        start: The physics state to start from, instead of the first serve. Simulator only.
    """

    left: Player
    right: Player
    points: int = 15
    strength: int | tuple[int, int] = 13
    seed: int = 0
    rules: Script | None = None
    rally_limit: int = MAX_RALLY_FRAMES
    frame_limit: int | None = None
    record: bool = False
    traced: bool = False
    start: tuple[float, ...] | None = None

    @property
    def bots(self) -> tuple[Player, Player]:
        """The players, indexed by side."""
        return self.left, self.right

    @property
    def strengths(self) -> tuple[int, int]:
        """The strengths, indexed by side."""
        return self.strength if isinstance(self.strength, tuple) else (self.strength, self.strength)

    @property
    def names(self) -> tuple[str, str]:
        """The players' names, indexed by side."""
        return self.left.name, self.right.name


class RulesSetup(NamedTuple):
    """What it takes to simulate recorded keys again under the rules that they were played by.

    Attributes:
        script: The rules.
        points: The target score before the rules changed it.
        game: The installation whose API scripts to load. None is any of the recorded version.
    """

    script: Script
    points: int = UNLIMITED_POINTS
    game: Path | None = None


@dataclass
class Transcript:
    """The real game's config.xml and raw output, which the engine fills in for the run directory."""

    config_xml: bytes = b""
    output: bytearray = field(default_factory=bytearray)


class Engine(Hashable, Protocol):
    """Plays games: the real game, or the simulator."""

    @property
    def name(self) -> str:
        """The value of `--engine` that selects it."""

    @property
    def version(self) -> str:
        """The version of the game that is played or simulated."""

    @property
    def api_version(self) -> ApiVersion:
        """The Lua API that its bots can use."""

    @property
    def binary_path(self) -> Path | None:
        """The game's binary, if one is installed."""

    def get_builtin_files(self, kind: str) -> Mapping[str, bytes]:
        """Return the sources of the installation's Lua files by name. `kind` is "scripts" (bots) or "rules"."""

    def select_lua_runtime(self, player: Player) -> LuaRuntime | None:
        """Return the runtime on which `player` runs, or None if it is not written in Lua."""

    def play(self, game: GameSetup, transcript: Transcript | None = None) -> Generator[Event]:
        """Play `game` and yield its events, the last of which is an `EndEvent`. Closing the generator stops it."""


def pin_lua_runtime[PlayerType: Player](engine: Engine, player: PlayerType) -> PlayerType:
    """Return `player` with the runtime that `engine` selects for it, so that no worker has to probe it again."""
    if not isinstance(player, Script):
        return player
    return replace(player, lua_runtime=engine.select_lua_runtime(player))
