"""Records a player in games against one or more opponents."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from bridge.core.engine import UNLIMITED_POINTS, Engine, GameSetup, RulesSetup
from bridge.core.events import LEFT, RIGHT
from bridge.core.players import Player, Script, SearchPlayer, limit_job_count
from bridge.core.progress import ProgressCallback
from bridge.core.seeds import derive_seed
from bridge.evaluation.diagnostics import require_valid_game
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.runner import play_game
from bridge.evaluation.workers import order_results, run_tasks
from bridge.replays.recordings import RecordedRules, Recording, RecordingMetadata

MAX_FRAMES_PER_GAME = 10_000
GAMES_PER_OPPONENT = 2  # one in each court


def record_player(
    engine: Engine,
    player: Player,
    opponents: Sequence[Player],
    frame_count: int,
    strength: int,
    seed: int,
    jobs: int,
    progress_callback: ProgressCallback,
    rules: Script | None = None,
    max_game_frames: int = MAX_FRAMES_PER_GAME,
) -> tuple[Recording, Counter[str]]:
    """Record `player` in games of equal length, alternating between the courts.

    Args:
        engine: The real game or the simulator.
        player: The player to record.
        opponents: The opponents, which rotate after each pair of games.
        frame_count: The total number of frames. The recording is shorter if a bot stalls.
        strength: The handicap of both players.
        seed: The seed from which each game's seed is derived.
        jobs: The maximum number of worker processes.
        progress_callback: Receives the fraction of completed games.
        rules: The rules script, or None for the default rules.
        max_game_frames: The maximum length of one game.

    Returns:
        The recording, and the diagnostics of its games.

    Raises:
        BridgeError: A game fails `require_valid_game`.
    """
    game_count = math.ceil(frame_count / max_game_frames)
    frames_per_game = math.ceil(frame_count / game_count)
    sides = [RIGHT if game_index % 2 else LEFT for game_index in range(game_count)]
    setups = []
    for game_index, side in enumerate(sides):
        opponent = opponents[game_index // GAMES_PER_OPPONENT % len(opponents)]
        left, right = (player, opponent) if side == LEFT else (opponent, player)
        game_seed = derive_seed(seed, "recording", game_index)
        setups.append(GameSetup(left, right, UNLIMITED_POINTS, strength, game_seed, rules, record=True))

    tasks = (partial(_play_frames, engine, setup, frames_per_game) for setup in setups)
    keys_by_game = []
    diagnostics = Counter[str]()
    with closing(run_tasks(tasks, limit_job_count([player, *opponents], min(jobs, game_count)))) as task_results:
        for setup, result in zip(setups, order_results(task_results), strict=True):
            diagnostics += require_valid_game(result, setup.names)
            keys_by_game.append(result.key_array[:frames_per_game])
            progress_callback(len(keys_by_game) / game_count, f"{len(keys_by_game)} of {game_count} games")

    metadata = RecordingMetadata(
        player=player.name,
        game_version=engine.version,
        strength=0 if isinstance(player, SearchPlayer) else strength,  # a search agent reads the true state
        sides=sides,
        rules=RecordedRules.from_setup(RulesSetup(rules) if rules else None),
    )
    if len(opponents) == 1:
        metadata.opponent = opponents[0].name
    return Recording(metadata, keys_by_game), diagnostics


def _play_frames(engine: Engine, setup: GameSetup, frame_count: int) -> GameResult:
    return play_game(engine, setup, stop_condition=lambda game: game.recorded_frame_count >= frame_count)
