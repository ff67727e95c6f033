"""The result of a training job, and the names of the files that all learners write."""

from dataclasses import dataclass
from pathlib import Path
from textwrap import indent
from typing import Any

from bridge.core.events import LuaRuntime
from bridge.core.runs import StoredModel
from bridge.core.tables import TextResult
from bridge.evaluation.diagnostics import describe_lua_runtimes, format_diagnostics
from bridge.evaluation.gauntlet_result import GauntletResult
from bridge.evaluation.match_result import MatchResult

BOT_FILE = "bot.lua"
CANDIDATE_FILE = "candidate.lua"  # becomes BOT_FILE only if the test confirms it
RESULT_FILE = "result.json"
REPLAY_FILE = "replay.html"  # shows the beginning of the test
REPORT_FILE = "report.html"
CURVE_FILE = "curve.csv"
SHARE_COLUMN_PREFIX = "share/"  # of the columns in CURVE_FILE that hold the share of points against an opponent


class EvaluationResult(StoredModel):
    """The content of RESULT_FILE.

    Attributes:
        training: The learner's metrics.
        troubles: The diagnostics of the training games: a count for each message.
        lua_runtime: The runtime of each Lua bot in the training games, by name.
        test: The test against the first opponent. None with test_games=0.
        further_tests: The tests against the other opponents.
        holdouts: The tests against the holdouts.
        controls: The tests of the untrained bot and of the base bot, one for each opponent. Those of the base bot
            continue with the holdouts. None stands for a bot against itself.
        rejected: The tests of a candidate that did not become BOT_FILE.
        gauntlet: The candidate's gauntlet, with the base bot's as its control, if the config asks for it.
        verdict: One sentence on whether learning helped.
    """

    training: dict[str, Any]
    troubles: dict[str, int] = {}
    lua_runtime: dict[str, LuaRuntime] = {}
    test: MatchResult | None
    further_tests: list[MatchResult] = []
    holdouts: list[MatchResult] = []
    controls: dict[str, list[MatchResult | None]] = {}
    rejected: list[MatchResult] = []
    gauntlet: GauntletResult | None = None
    verdict: str = ""

    @property
    def opponent_tests(self) -> list[MatchResult]:
        """`test` and `further_tests`."""
        return [self.test, *self.further_tests] if self.test else []

    def describe_jit_use(self) -> list[str]:
        """Return a line that says which bots ran on LuaJIT in the training, or no line if none did."""
        uses_jit = "luajit" in self.lua_runtime.values()
        return [f"in training, {describe_lua_runtimes(self.lua_runtime)}"] if uses_jit else []

    def list_titled_tests(self) -> list[tuple[str, MatchResult]]:
        """Return the tests of BOT_FILE, the holdouts last, each with its heading."""
        title = f"Test of {BOT_FILE}, without the rejected changes" if self.rejected else "Test, with learning off"
        tests = [(title, test) for test in self.opponent_tests]
        return tests + [("Left out of the training", test) for test in self.holdouts]

    @property
    def failed(self) -> bool:
        """Whether a test crashed or finished no rally, and so measured nothing."""
        return any(
            test.left_share is None or any(game.outcome == "crashed" for game in test.games)
            for _, test in self.list_titled_tests()
        )


@dataclass(frozen=True)
class TrainResult(TextResult):
    """What `bridge.train` returns.

    Attributes:
        folder: The run directory.
        evaluation: The content of its result.json.
    """

    folder: Path
    evaluation: EvaluationResult

    @property
    def bot(self) -> Path:
        """The trained bot."""
        return self.folder / BOT_FILE

    @property
    def training(self) -> dict[str, Any]:
        """The learner's metrics."""
        return self.evaluation.training

    @property
    def troubles(self) -> dict[str, int]:
        """The errors and unusual terminations in the training games: a count for each message."""
        return self.evaluation.troubles

    @property
    def test(self) -> MatchResult | None:
        """The test against the first opponent. None with test_games=0."""
        return self.evaluation.test

    @property
    def further_tests(self) -> list[MatchResult]:
        """The tests against the other opponents."""
        return self.evaluation.further_tests

    @property
    def holdouts(self) -> list[MatchResult]:
        """The tests against the holdouts."""
        return self.evaluation.holdouts

    @property
    def controls(self) -> dict[str, list[MatchResult | None]]:
        """The tests of the untrained bot and of the base bot. None stands for a bot against itself."""
        return self.evaluation.controls

    @property
    def verdict(self) -> str:
        """One sentence on whether learning helped."""
        return self.evaluation.verdict

    @property
    def failed(self) -> bool:
        """Whether a test crashed or finished no rally."""
        return self.evaluation.failed

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {
            "folder": str(self.folder),
            "bot": str(self.bot),
            "verdict": self.verdict,
            "training": self.training,
            "troubles": self.troubles,
            "lua_runtime": self.evaluation.lua_runtime,
            "test": self.test and self.test.as_dict(),
            "further_tests": [test.as_dict() for test in self.further_tests],
            "holdouts": [test.as_dict() for test in self.holdouts],
            "gauntlet": self.evaluation.gauntlet and self.evaluation.gauntlet.as_dict(),
            "controls": {name: [test and test.as_dict() for test in tests] for name, tests in self.controls.items()},
        }

    def __str__(self) -> str:
        metrics = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in self.training.items())
        lines = [f"Training: {metrics}"]
        lines += [f"  {line}" for line in [*self.evaluation.describe_jit_use(), *format_diagnostics(self.troubles)]]
        lines += [f"{title}:\n{indent(str(test), '  ')}" for title, test in self.evaluation.list_titled_tests()]
        if self.evaluation.gauntlet:
            lines.append(self.evaluation.gauntlet.summarize_comparison())
        if self.verdict:
            lines.append(self.verdict)
        return "\n".join([*lines, f"Bot:   {self.bot}", f"Files: {self.folder} (open {REPORT_FILE})"])
