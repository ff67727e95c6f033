"""Plays a match: games between two bots, which swap courts after each game."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial

from bridge.core.engine import Engine, GameSetup, pin_lua_runtime
from bridge.core.players import Player, Script, limit_job_count
from bridge.core.progress import open_progress_bar
from bridge.core.seeds import derive_seed
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.match_result import MatchResult
from bridge.evaluation.runner import StopCondition, play_game
from bridge.evaluation.workers import get_default_job_count, order_results, run_tasks
from bridge.players.resolver import disambiguate_names

MAX_GAMES_PER_DISTINCT_GAME = 3  # a sequential match stops at this ratio, because more games would add no information
MAX_RUNNING_GAME_PROGRESS = 0.99  # a game can go on past its target score


def play_match(
    engine: Engine,
    bots: Sequence[Player],
    config: MatchConfig,
    rules: Script | None = None,
    show_progress: bool = False,
) -> MatchResult:
    """Play `config.games` games in parallel. Stop early if a bot hangs, or if a sequential match is decided.

    Args:
        engine: The real game or the simulator.
        bots: The two players, in the order of the result's left and right.
        config: The parameters of the match.
        rules: The rules script, or None for the default rules.
        show_progress: Whether to show a progress bar on stderr.
    """
    jobs = limit_job_count(bots, min(config.jobs or get_default_job_count(engine.name), config.games))
    bots = [pin_lua_runtime(engine, bot) for bot in bots]
    left, right = disambiguate_names(bots)
    games: list[GameResult] = []
    result = MatchResult((left.name, right.name), games, config, engine.version)
    with open_progress_bar(f"{left.name} against {right.name}", config.games, show_progress) as progress_callback:

        def report_score(game: GameResult) -> None:
            game_progress = min(max(game.score) / config.points, MAX_RUNNING_GAME_PROGRESS)
            progress_callback(len(games) + game_progress, "{}:{}".format(*game.score))

        # As a stop condition, report_score is called after each point and never stops the game.
        point_callback = report_score if jobs == 1 and not config.cluster else None
        tasks = (
            partial(play_match_game, engine, bots, config, rules, game_index, point_callback)
            for game_index in range(config.games)
        )
        with closing(run_tasks(tasks, jobs, config.cluster)) as task_results:
            for game in order_results(task_results):
                games.append(game)
                progress_callback(len(games), f"{len(games)} of {config.games} games")
                if game.outcome == "hung":  # each further game would wait for the same timeout
                    break
                if config.sequential and _should_stop_sequential_match(result):
                    break
    return result


def play_match_game(
    engine: Engine,
    bots: Sequence[Player],
    config: MatchConfig,
    rules: Script | None,
    game_index: int,
    stop_condition: StopCondition | None = None,
) -> GameResult:
    """Play one game of a match, until it ends, `config.frame_limit` is reached or `stop_condition` holds.

    Returns:
        The result, in which side 0 is `bots[0]`, whichever court it played in.
    """
    result = play_game(engine, create_game_setup(bots, config, game_index, rules), stop_condition)
    return result.swap_sides() if _has_swapped_courts(game_index) else result


def create_game_setup(
    bots: Sequence[Player], config: MatchConfig, game_index: int, rules: Script | None = None
) -> GameSetup:
    """Return the setup of a match's game `game_index`, from 0. `bots[0]` has the left court at even indices."""
    left, right = bots
    strength = config.strength
    if _has_swapped_courts(game_index):
        left, right = right, left
        strength = strength[::-1] if isinstance(strength, tuple) else strength
    return GameSetup(
        left,
        right,
        points=config.points,
        strength=strength,
        seed=derive_seed(config.seed, "match", game_index),
        rules=rules,
        rally_limit=config.rally_limit,
        frame_limit=config.frame_limit,
    )


def _has_swapped_courts(game_index: int) -> bool:
    return game_index % 2 == 1


def _should_stop_sequential_match(result: MatchResult) -> bool:
    game_count = len(result.games)
    if game_count % 2:  # both bots must play equally often in each court
        return False
    return game_count >= MAX_GAMES_PER_DISTINCT_GAME * len(result.distinct_games) or result.verdict != "undecided"
