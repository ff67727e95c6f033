"""Plays a round-robin tournament, and stores each game as soon as it ends."""

from collections.abc import Mapping
from contextlib import closing
from functools import partial
from itertools import combinations
from typing import NamedTuple

from bridge.core.engine import Engine
from bridge.core.players import Player, Script, limit_job_count
from bridge.core.progress import open_progress_bar
from bridge.core.runs import RunDirectory
from bridge.core.seeds import derive_seed
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.match import play_match_game
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.match_result import MatchResult
from bridge.evaluation.tournament_result import TournamentResult
from bridge.evaluation.workers import get_default_job_count, run_tasks


class _ScheduledGame(NamedTuple):
    """Game `game_index` of the match between the entrants `left_id` and `right_id`."""

    left_id: int
    right_id: int
    game_index: int

    @property
    def file_name(self) -> str:
        return f"games/{self.left_id + 1}-{self.right_id + 1}-{self.game_index + 1}.json"


def play_tournament(
    engine: Engine,
    players: Mapping[int, Player],
    config: MatchConfig,
    rules: Script | None,
    run: RunDirectory,
    show_progress: bool,
) -> TournamentResult:
    """Play the games that are missing from `run` or that crashed, and return the result of all games.

    Args:
        engine: The real game or the simulator.
        players: The players by entrant id. The ids determine the seeds and file names of the games.
        config: The parameters of each pairing's match.
        rules: The rules script, or None for the default rules.
        run: The run directory.
        show_progress: Whether to show a progress bar on stderr.
    """
    entrant_ids = sorted(players)
    pairings = list(combinations(entrant_ids, 2))
    schedule = [_ScheduledGame(*pairing, game_index) for game_index in range(config.games) for pairing in pairings]
    games = _read_stored_games(run, schedule, config)
    pending = [scheduled for scheduled in schedule if scheduled not in games or games[scheduled].outcome == "crashed"]

    def create_task(scheduled: _ScheduledGame) -> partial[GameResult]:
        pairing_seed = derive_seed(config.seed, scheduled.left_id, scheduled.right_id)
        pairing_config = config.model_copy(update={"seed": pairing_seed})
        bots = [players[scheduled.left_id], players[scheduled.right_id]]
        return partial(play_match_game, engine, bots, pairing_config, rules, scheduled.game_index)

    jobs = limit_job_count(players.values(), config.jobs or get_default_job_count(engine.name))
    with (
        open_progress_bar("tournament", len(schedule), show_progress) as progress_callback,
        closing(run_tasks(map(create_task, pending), jobs, config.cluster)) as task_results,
    ):
        for task_index, game in task_results:
            scheduled = pending[task_index]
            games[scheduled] = game
            run.write(scheduled.file_name, game)
            progress_callback(len(games), f"{len(games)} of {len(schedule)} games")

    matches = {
        (entrant_ids.index(left_id), entrant_ids.index(right_id)): MatchResult(
            names=(players[left_id].name, players[right_id].name),
            games=[games[_ScheduledGame(left_id, right_id, game_index)] for game_index in range(config.games)],
            settings=config,
            game_version=engine.version,
        )
        for left_id, right_id in pairings
    }
    return TournamentResult(run.path, [players[entrant_id].name for entrant_id in entrant_ids], matches)


def _read_stored_games(
    run: RunDirectory, schedule: list[_ScheduledGame], config: MatchConfig
) -> dict[_ScheduledGame, GameResult]:
    games = {}
    for scheduled in schedule:
        if run.has_file(scheduled.file_name):
            game = run.read(scheduled.file_name, GameResult)
            game.target = game.target or config.points  # format 1 does not store it
            games[scheduled] = game
    return games
