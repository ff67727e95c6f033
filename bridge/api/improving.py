"""`improve`."""

import math
from pathlib import Path
from typing import Any

from bridge.api.training import BotList
from bridge.core.config import ensure_list, normalize_options, parse_reference
from bridge.core.errors import InputError
from bridge.core.files import OptionalPath, escape_filename
from bridge.core.runs import RunDirectory
from bridge.game.installation import get_builtin_bots
from bridge.players.resolver import find_player
from bridge.training.job_runner import JobRequest, run_training
from bridge.training.manifest import MANIFEST_FILE, TrainingManifest
from bridge.training.tuning.changes import read_confirmed_changes
from bridge.training.tuning.improve_result import Improvement, ImproveResult

TEST_GAMES = 4
OLD_BOT_PREFIX = "old/"  # of the built-in bots that the game's menu does not list
# These replace values of configs/contextual.yaml. `frames` bounds the time for a bot with long rallies.
DEFAULTS = {
    "engine": "sim",
    "rallies": 10_000,
    "frames": 2e7,
    "confidence": 0.975,
    "macro_actions": False,
    "annotate": False,
    "test_games": TEST_GAMES,
    "test_points": 50,
}
MACRO_ACTION_DEFAULTS = {"frames": 1e7, "deviation_cost": 0.02, "test_points": 25}  # its gains are large
DEFAULT_TEST_FRAMES = 200_000  # of each test game, unless `points` is given


def improve(
    bot: str | Path,
    *,
    macro_actions: bool | None = None,
    rallies: float | None = None,
    minutes: float | None = None,
    opponent: BotList = None,
    holdout: BotList = None,
    strength: int | None = None,
    points: int | None = None,
    seed: int | None = None,
    jit: bool | None = None,
    jobs: int | None = None,
    out: OptionalPath = None,
    resume: bool = False,
    rules: OptionalPath = None,
    game: OptionalPath = None,
    progress: bool = False,
) -> ImproveResult:
    """Tune a bot's numeric parameters on the simulator, and keep the new values if a test confirms them.

    Args:
        bot: A built-in bot's name, a .lua file or a run directory.
        macro_actions: Also learn a Q-table over shots, which overrides the bot where they do better.
        rallies: The number of rallies to learn from. By default 10,000, or as many as fit into 20 million frames, or
            into 10 million with `macro_actions`.
        minutes: A budget in time instead. A seed then does not reproduce the result.
        opponent: One or more bots to learn and test against. By default it learns against the unchanged bot and the
            game's main bots, and is tested against the former and in a gauntlet.
        holdout: Bots to test against, but not to train against.
        strength: Both bots' handicap, from 0 (none) to 25. By default 13.
        points: The minimum number of points in the final test. By default 200, or 100 with `macro_actions`, or as
            many as fit into 800,000 frames.
        seed: Reproduces a result. By default a new one is drawn, and stored with the run.
        jit: Whether bots on sim run on LuaJIT where they pass a probe. By default they do.
        jobs: The number of games to play at once. By default, enough to use every core.
        out: The run directory. By default, a new one under runs/.
        resume: Continue `out`, or the latest run for this bot.
        rules: The name of rules, such as "side_out" or the game's "blitz", or a rules file.
        game: The program, directory or version of a game other than the system's.
        progress: Show a progress bar on stderr.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}")
    base = parse_reference(bot)
    options = {
        "base": base,
        "macro_actions": macro_actions,
        "rallies": rallies,
        "minutes": minutes,
        "opponent": opponent,
        "holdout": holdout,
        "strength": strength,
        "seed": seed,
        "jit": jit,
        "rules": rules,
        "test_points": None if points is None else math.ceil(points / TEST_GAMES),
    }

    def get_defaults() -> dict[str, Any]:
        defaults = DEFAULTS | (MACRO_ACTION_DEFAULTS if macro_actions else {})
        if points is None:
            defaults["test_frames"] = DEFAULT_TEST_FRAMES
        if opponent:
            return defaults
        return defaults | {
            "opponent": _list_default_opponents(base, holdout, game),
            "test_opponent": base,
            "gauntlet": True,
        }

    request = JobRequest("contextual", normalize_options(options), game, get_defaults, agent_alias="improved")
    run_name = f"improve-{escape_filename(Path(base).stem)}"
    result = run_training(
        request, output_directory=out, resume=resume, show_progress=progress, run_name=run_name, jobs=jobs
    )
    run = RunDirectory(result.folder)
    manifest = run.read(MANIFEST_FILE, TrainingManifest)
    original = manifest.load_players(run)[manifest.settings["base"]]
    run.write("original.lua", original.source)
    is_improved = not result.evaluation.rejected and result.bot.read_bytes() != original.source
    improvement = Improvement(original.name, is_improved, read_confirmed_changes(run))
    return ImproveResult(run.path, improvement, result.evaluation)


def _list_default_opponents(base: str, holdout: BotList, game: OptionalPath) -> list[str]:
    """Return `base`, and the main built-in bots that differ from it and from the holdouts."""
    builtin_bots = get_builtin_bots(game)
    excluded = {find_player(reference, builtin_bots).fingerprint for reference in [base, *ensure_list(holdout or [])]}
    main_bots = (name for name in sorted(builtin_bots) if not name.startswith(OLD_BOT_PREFIX))
    return [base, *(name for name in main_bots if find_player(name, builtin_bots).fingerprint not in excluded)]
