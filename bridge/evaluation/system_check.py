"""The checks of `doctor`: whether this machine can run the real game."""

import time
from dataclasses import dataclass, field
from typing import Any

from bridge.core.engine import GameSetup
from bridge.core.errors import BridgeError
from bridge.core.files import OptionalPath
from bridge.core.tables import TextResult
from bridge.evaluation.diagnostics import collect_diagnostics
from bridge.evaluation.engines import open_engine
from bridge.evaluation.runner import play_game
from bridge.game.clock import find_faketime_library
from bridge.game.display import find_xvfb
from bridge.game.installation import Installation, find_installation
from bridge.players.resolver import load_player


@dataclass
class SystemCheckResult(TextResult):
    """The result of `doctor`.

    Attributes:
        findings: A description or an error message for each component that was checked.
        failed: Whether a component is missing or does not work.
    """

    findings: dict[str, str] = field(default_factory=dict)
    failed: bool = False

    def record_failure(self, component: str, error: BridgeError) -> None:
        """Make `error` the finding for `component`, and mark the check as failed."""
        self.findings[component] = str(error)
        self.failed = True

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {**self.findings, "ready": not self.failed}

    def __str__(self) -> str:
        return "\n".join(f"{component}: {description}" for component, description in self.findings.items())


def run_system_check(game: OptionalPath) -> SystemCheckResult:
    """Look for the installation `game` and for Xvfb. If both exist, play one point."""
    result = SystemCheckResult()
    try:
        result.findings |= _describe_installation(find_installation(game))
    except BridgeError as error:
        result.record_failure("game", error)
    try:
        result.findings["Xvfb"] = find_xvfb()
    except BridgeError as error:
        result.record_failure("Xvfb", error)
    if result.failed:
        return result

    try:
        seconds = _time_one_point(game)
    except BridgeError as error:
        result.record_failure("not ready", error)
    else:
        hint = "" if find_faketime_library() else " With libfaketime installed, each game would start 1.5 s sooner."
        result.findings["ready"] = f"it played a point in {seconds:.1f} s.{hint}"
    return result


def _describe_installation(installation: Installation) -> dict[str, str]:
    def join_builtin_names(kind: str) -> str:
        """Names in a subdirectory, such as old/hyperion6, come last."""
        return ", ".join(sorted(installation.get_builtin_files(kind), key=lambda name: ("/" in name, name)))

    return {
        "game": f"Blobby Volley 2 {installation.version} at {installation.binary}",
        "bots": join_builtin_names("scripts"),
        "rules": join_builtin_names("rules"),
    }


def _time_one_point(game: OptionalPath) -> float:
    """Return the seconds from the launch of the real game to its first point. Raise BridgeError if there is none."""
    engine = open_engine(game=game)
    start_time = time.monotonic()
    setup = GameSetup(load_player("reduced", engine), load_player("axji-0-2", engine), points=1)
    result = play_game(engine, setup, stop_condition=lambda partial_result: partial_result.points, attempts=1)
    if not result.points:
        raise BridgeError("; ".join(collect_diagnostics(result, setup.names)))
    return time.monotonic() - start_time
