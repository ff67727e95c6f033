"""`check`, `match`, `gauntlet` and `tournament`."""

from collections.abc import Sequence

from bridge.core.config import normalize_options, validate_config
from bridge.core.files import OptionalPath
from bridge.core.options import reject_jobs_with_cluster
from bridge.core.runs import find_run_to_resume, open_run
from bridge.core.seeds import generate_seed
from bridge.evaluation.check_result import CheckResult
from bridge.evaluation.engines import load_rules, open_engine
from bridge.evaluation.gauntlet import GAUNTLET_DEFAULTS, run_gauntlet
from bridge.evaluation.gauntlet_result import GauntletResult
from bridge.evaluation.match import play_match
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.match_result import MatchResult
from bridge.evaluation.tournament_job import TOURNAMENT_MANIFEST_FILE, create_tournament_job
from bridge.evaluation.tournament_result import TournamentResult
from bridge.game.installation import find_installation, find_optional_installation, get_builtin_bots
from bridge.players.resolver import PlayerLike, find_player, load_player, require_lua_bot

MAX_SEQUENTIAL_GAMES = 200
StrengthOption = int | tuple[int, int] | str  # for both bots, or one for each: (0, 13) or "0,13"


def check(
    bot: PlayerLike, *, jit: bool | None = None, rules: OptionalPath = None, game: OptionalPath = None
) -> CheckResult:
    """Play a few rallies on each side on the simulator, for each version of the game, and report the bot's problems.

    Args:
        bot: A built-in bot's name, "champion", a .lua file or a run directory.
        jit: Play on LuaJIT if the bot passes the probe, and say whether it does.
        rules: The name of rules, such as "side_out" or the game's "blitz", or a rules file.
        game: The program, directory or version of a game other than the system's.
    """
    from bridge.evaluation.check import check_script  # Numba is slow to import

    script = require_lua_bot(find_player(bot, get_builtin_bots(game)), "be checked")
    return check_script(script, find_optional_installation(game), bool(jit), rules)


def match(
    left: PlayerLike,
    right: PlayerLike,
    *,
    engine: str | None = None,
    jit: bool | None = None,
    games: int | None = None,
    points: int | None = None,
    strength: StrengthOption | None = None,
    seed: int | None = None,
    fps: int | None = None,
    jobs: int | None = None,
    rules: OptionalPath = None,
    rally_limit: int | None = None,
    sequential: bool = False,
    cluster: str | None = None,
    game: OptionalPath = None,
    progress: bool = False,
) -> MatchResult:
    """Play two bots against each other.

    Args:
        left: A built-in bot's name, "champion", a .lua file, a run directory or, on sim, a search agent.
        right: The other bot.
        engine: "game", the real game and the default, or "sim".
        jit: On sim, run bots on LuaJIT where they pass a probe. It is much faster, but not the game's Lua.
        games: The number of games. The bots swap sides after each. By default 1, or with `sequential` at most 200.
        points: The score that wins a game, with a lead of two. By default 15.
        strength: Both bots' handicap, from 0 (none) to 25, or a pair with one for each. By default 13.
        seed: Reproduces a result. By default a new one is drawn, and shown in the result.
        fps: Draw the real game and cap its frame rate.
        jobs: The number of games to play at once. By default, enough to use every core. Refused with `cluster`.
        rules: The name of rules, such as "side_out" or the game's "blitz", or a rules file.
        rally_limit: The number of frames without a point that ends a game. By default 1,000,000.
        sequential: Stop as soon as a sequential test decides which bot is better.
        cluster: The address of a Dask scheduler to play on.
        game: The program, directory or version of a game other than the system's.
        progress: Show a progress bar on stderr.
    """
    reject_jobs_with_cluster(jobs, cluster)
    defaults = {"seed": generate_seed(), "games": MAX_SEQUENTIAL_GAMES if sequential else 1}
    options = {
        "engine": engine,
        "jit": jit,
        "games": games,
        "points": points,
        "strength": strength,
        "seed": seed,
        "fps": fps,
        "jobs": jobs,
        "rally_limit": rally_limit,
        "sequential": sequential,
        "cluster": cluster,
    }
    config = validate_config(MatchConfig, defaults, normalize_options(options))
    match_engine = open_engine(config.engine, config.fps, game, config.jit)
    players = [load_player(left, match_engine), load_player(right, match_engine)]
    return play_match(match_engine, players, config, load_rules(rules, match_engine), progress)


def gauntlet(
    bot: PlayerLike,
    control: PlayerLike | None = None,
    *,
    engine: str | None = None,
    jit: bool | None = None,
    points: int | None = None,
    strength: StrengthOption | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    rules: OptionalPath = None,
    game: OptionalPath = None,
    progress: bool = False,
) -> GauntletResult:
    """Play a bot against every built-in bot, once on each side, and list its worst results first.

    Args:
        bot: A built-in bot's name, "champion", a .lua file, a run directory or, on sim, a search agent.
        control: A second bot. It plays the same opponents on the same seeds, and `bot` is compared with it.
        engine: "sim", the default, or "game" for the real game.
        jit: Whether bots on sim run on LuaJIT where they pass a probe. By default they do.
        points: The score that wins a game. By default 10. A game is also stopped after 2,500 times as many frames.
        strength: Both bots' handicap, from 0 (none) to 25, or a pair with one for each. By default 13.
        seed: Reproduces a result. By default a new one is drawn, and shown in the result.
        jobs: The number of games to play at once. By default, enough to use every core.
        rules: The name of rules, such as "side_out" or the game's "blitz", or a rules file.
        game: The program, directory or version of a game other than the system's.
        progress: Show a progress bar on stderr.
    """
    options = {"engine": engine, "jit": jit, "points": points, "strength": strength, "seed": seed, "jobs": jobs}
    config = validate_config(MatchConfig, GAUNTLET_DEFAULTS, {"seed": generate_seed()}, normalize_options(options))
    if jit is None:
        config = config.model_copy(update={"jit": config.engine == "sim"})
    match_engine = open_engine(config.engine, None, find_installation(game).binary, config.jit)
    control_player = None if control is None else load_player(control, match_engine)
    return run_gauntlet(
        match_engine, load_player(bot, match_engine), control_player, config, load_rules(rules, match_engine), progress
    )


def tournament(
    bots: Sequence[PlayerLike] = (),
    *,
    engine: str | None = None,
    jit: bool | None = None,
    games: int | None = None,
    points: int | None = None,
    strength: int | None = None,
    seed: int | None = None,
    fps: int | None = None,
    jobs: int | None = None,
    rules: OptionalPath = None,
    rally_limit: int | None = None,
    cluster: str | None = None,
    out: OptionalPath = None,
    resume: bool = False,
    game: OptionalPath = None,
    progress: bool = False,
) -> TournamentResult:
    """Play a round robin and rate the bots. Defaults are those of `match`, or come from the resumed run.

    Args:
        bots: Two or more. A resume accepts new and changed ones, and plays only the missing games.
        engine: "game" for the real game, or "sim".
        jit: On sim, run bots on LuaJIT where they pass a probe. It is much faster, but not the game's Lua.
        games: The number of games for each pairing. It must be even. By default 2.
        points: The score that wins a game, with a lead of two.
        strength: All bots' handicap, from 0 (none) to 25.
        seed: Reproduces a result. By default a new one is drawn, and shown in the result.
        fps: Draw the real game and cap its frame rate.
        jobs: The number of games to play at once. By default, enough to use every core. Refused with `cluster`.
        rules: The name of rules, such as "side_out" or the game's "blitz", or a rules file.
        rally_limit: The number of frames without a point that ends a game.
        cluster: The address of a Dask scheduler to play on.
        out: The run directory. By default, a new one under runs/.
        resume: Continue `out`, or the latest tournament.
        game: The program, directory or version of a game other than the system's.
        progress: Show a progress bar on stderr.
    """
    reject_jobs_with_cluster(jobs, cluster)
    options = {
        "engine": engine,
        "jit": jit,
        "games": games,
        "points": points,
        "strength": strength,
        "seed": seed,
        "fps": fps,
        "jobs": jobs,
        "rally_limit": rally_limit,
        "cluster": cluster,
    }
    resumed_run = find_run_to_resume("tournament", out, TOURNAMENT_MANIFEST_FILE) if resume else None
    job = create_tournament_job(bots, normalize_options(options), rules, game, resumed_run)

    from bridge.reporting.tournaments import write_tournament_files  # Matplotlib is slow to import

    with open_run("tournament", out, resumed_run) as run:
        result = job.play_missing_games(run, progress)
        write_tournament_files(result, run)
    return result
