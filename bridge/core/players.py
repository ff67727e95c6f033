"""The types of player that an engine accepts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from bridge.core.events import LuaRuntime


@dataclass(frozen=True)
class Player:
    """The base class of everything that can play one side of a game.

    Attributes:
        name: The name in results.
        source: Everything that determines how it plays. For a Lua bot, this is its code.
        origin: The path or built-in name that it was loaded from, for messages.
    """

    name: str
    source: bytes = b""
    origin: str = ""

    @property
    def fingerprint(self) -> str:
        """The SHA-256 of `source`, in hexadecimal."""
        return sha256(self.source).hexdigest()


@dataclass(frozen=True)
class Script(Player):
    """A Lua file: a bot or rules.

    Attributes:
        report_key: The two numbers that start each report, if it is a generated bot that calls `send_report`.
        lua_runtime: The result of `Engine.select_lua_runtime`, if it is known already. That saves a probe.
    """

    report_key: tuple[int, int] | None = None
    lua_runtime: LuaRuntime | None = field(default=None, compare=False)


class HumanPlayer(Player):
    """A person at the keyboard, in the real game's window."""


@dataclass(frozen=True)
class SearchPlayer(Player):
    """A player that searches from the simulator's true state, and so plays only on the simulator.

    Attributes:
        decision_interval: The number of frames between its decisions.
    """

    decision_interval: int = 1

    def create_controller(self, version: str, side: int) -> Callable[[Any, int], int]:
        """Return the function that plays `side` for one game of game `version`.

        The function takes the physics state and the number of frames since a serve became due. It returns a key mask
        from the player's perspective, that is, as if the player were on the left.
        """
        raise NotImplementedError


@dataclass(frozen=True)
class PythonPolicy(Player):
    """A function or model in this process. `source` is Lua that calls it for each action, on the simulator only.

    Attributes:
        HEADER_COMMENT: The first comment in `source`, which identifies a stored copy as a Python policy.
        policy: An adapter whose `create_runner(count)` returns a function from observations to actions.
    """

    HEADER_COMMENT = "A policy in Python."
    policy: Any = field(default=None, compare=False)


def limit_job_count(players: Iterable[Player | None], jobs: int) -> int:
    """Return `jobs`, or 1 if a player is a `PythonPolicy`: it may not pickle, and PyTorch may hang after a fork."""
    return 1 if any(isinstance(player, PythonPolicy) for player in players) else jobs
