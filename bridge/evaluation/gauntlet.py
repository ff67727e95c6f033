"""Plays a gauntlet: one bot against every built-in bot of the game that can play."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from bridge.core.engine import MAX_SERVE_FRAMES, Engine, GameSetup, pin_lua_runtime
from bridge.core.errors import InputError
from bridge.core.events import RIGHT
from bridge.core.players import Player, Script, limit_job_count
from bridge.core.progress import open_progress_bar
from bridge.evaluation.comparison import estimate_share
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.gauntlet_result import GauntletResult
from bridge.evaluation.match import play_match_game
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.match_result import MatchResult
from bridge.evaluation.runner import play_game
from bridge.evaluation.workers import get_default_job_count, order_results, run_tasks
from bridge.players.resolver import disambiguate_names, load_player

GAMES_PER_OPPONENT = 2  # one in each court
GAUNTLET_DEFAULTS = {"engine": "sim", "games": GAMES_PER_OPPONENT, "points": 10}  # of its MatchConfig
FRAMES_PER_TARGET_POINT = 2_500  # sets the frame limit of a game, because a rally of strong bots can last minutes
EXTENDED_FRAME_LIMIT = 250_000  # against an opponent with no finished rally

_IDLE_BOT = Script("idle", b"function OnServe() end OnOpponentServe = OnServe OnGame = OnServe", lua_runtime="lua")


def run_gauntlet(
    engine: Engine, bot: Player, control: Player | None, config: MatchConfig, rules: Script | None, show_progress: bool
) -> GauntletResult:
    """Play `bot`, and then `control` if there is one, against the same built-in bots on the same seeds."""
    # A game must be long enough to show that a bot never serves.
    frame_limit = max(FRAMES_PER_TARGET_POINT * config.points, MAX_SERVE_FRAMES + 1)
    config = config.model_copy(update={"frame_limit": frame_limit})
    jobs = config.jobs or get_default_job_count(engine.name)
    opponents = _load_opponents(engine, jobs)

    def rate_player(player: Player) -> GauntletResult:
        matches = _play_matches(engine, pin_lua_runtime(engine, player), opponents, config, rules, jobs, show_progress)
        ordered_names = sorted(matches, key=lambda name: estimate_share([matches[name]]).mean)
        return GauntletResult(
            name=player.name,
            matches_by_opponent={name: matches[name] for name in ordered_names},
            cannot_play=sorted(set(engine.get_builtin_files("scripts")) - set(opponents)),
            settings=config,
            game_version=engine.version,
        )

    if control is None:
        return rate_player(bot)
    bot, control = disambiguate_names([bot, control])
    return replace(rate_player(bot), control=rate_player(control))


def _load_opponents(engine: Engine, jobs: int) -> dict[str, Player]:
    """Return the built-in bots that load and serve, by name. That does not depend on the tested bot."""
    players = {}
    for name in sorted(engine.get_builtin_files("scripts")):
        with suppress(InputError):
            players[name] = load_player(name, engine)
    tasks = (partial(_can_serve, engine, player) for player in players.values())
    results = list(order_results(run_tasks(tasks, jobs)))
    return {name: player for (name, player), can_serve in zip(players.items(), results, strict=True) if can_serve}


def _can_serve(engine: Engine, player: Player) -> bool:
    """Return whether `player` plays the first rally of a game without a forfeit."""
    setup = GameSetup(player, _IDLE_BOT, frame_limit=MAX_SERVE_FRAMES + 1)
    return play_game(engine, setup, stop_condition=lambda game: game.points).forfeiting_side is None


def _play_opponent(
    engine: Engine, bots: Sequence[Player], config: MatchConfig, rules: Script | None
) -> list[GameResult]:
    """Play the games against one opponent. If no rally finishes, play them again, each up to its first point."""
    games = []
    for game_index in range(GAMES_PER_OPPONENT):
        games.append(play_match_game(engine, bots, config, rules, game_index))
        if games[-1].outcome == "hung":  # the other court would wait for the same timeout
            return games
    if any(game.points or game.outcome != "stopped" or game.frames >= EXTENDED_FRAME_LIMIT for game in games):
        return games
    extended_config = config.model_copy(update={"frame_limit": EXTENDED_FRAME_LIMIT})
    return [
        play_match_game(engine, bots, extended_config, rules, game_index, lambda game: game.points)
        for game_index in range(GAMES_PER_OPPONENT)
    ]


def _play_matches(
    engine: Engine,
    bot: Player,
    opponents: Mapping[str, Player],
    config: MatchConfig,
    rules: Script | None,
    jobs: int,
    show_progress: bool,
) -> dict[str, MatchResult]:
    """Return the match of `bot` against each of `opponents`, by name. Stop early if it or the rules hang."""
    tasks = (partial(_play_opponent, engine, [bot, opponent], config, rules) for opponent in opponents.values())
    matches = {}
    with (
        open_progress_bar(f"gauntlet of {bot.name}", len(opponents), show_progress) as progress_callback,
        closing(run_tasks(tasks, limit_job_count([bot], jobs))) as task_results,
    ):
        for (name, opponent), games in zip(opponents.items(), order_results(task_results), strict=True):
            left, right = disambiguate_names([bot, opponent])
            matches[name] = MatchResult((left.name, right.name), games, config, engine.version)
            progress_callback(len(matches), name)
            if any(game.outcome == "hung" and game.forfeiting_side != RIGHT for game in games):
                break  # each further game would wait for the same timeout
    return matches
