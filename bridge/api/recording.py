"""`record` and `review`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from bridge.core.config import (
    Config,
    PositiveInteger,
    Seed,
    Strength,
    ensure_list,
    normalize_options,
    validate_config,
)
from bridge.core.errors import InputError
from bridge.core.files import (
    HTML_COMMENT_FORMAT,
    OptionalPath,
    lock_output_path,
    require_new_path,
    require_replaceable_path,
    write_atomically,
)
from bridge.core.progress import open_progress_bar
from bridge.core.seeds import generate_seed
from bridge.evaluation.diagnostics import log_diagnostics
from bridge.evaluation.engines import load_rules, open_engine, open_simulator_for_version
from bridge.evaluation.workers import get_cpu_count
from bridge.players.resolver import PlayerLike, disambiguate_names, load_player
from bridge.replays.files import is_bvr_path, load_recording, serialize_recording, split_recording_reference
from bridge.replays.recorder import GAMES_PER_OPPONENT, MAX_FRAMES_PER_GAME, record_player
from bridge.replays.recordings import MAX_BVR_FRAMES
from bridge.replays.review import Review
from bridge.reporting.review_page import review_recording

DEFAULT_OPPONENT = "reduced"


class RecordConfig(Config):
    """The options of `record` that are not players or paths."""

    engine: Literal["game", "sim"] = "sim"
    jit: bool | None = None
    frames: Annotated[PositiveInteger, Field(le=20_000_000)] = 100_000
    strength: Strength = 13
    seed: Seed = 0


def record(
    player: PlayerLike,
    out: str | Path,
    *,
    opponent: PlayerLike | Sequence[PlayerLike] | None = None,
    frames: int | None = None,
    engine: str | None = None,
    jit: bool | None = None,
    strength: int | None = None,
    seed: int | None = None,
    rules: OptionalPath = None,
    game: OptionalPath = None,
    progress: bool = False,
) -> Path:
    """Record a player's games, and return the file's path.

    Args:
        player: A built-in bot's name, "champion", a .lua file, a run directory or, on sim, a search agent.
        out: The file to write, such as demo.npz, or demo.bvr for one game that the real game plays. It must not exist.
        opponent: One or more bots, which take turns. By default "reduced".
        frames: The number of frames, at most 20 million. By default 100,000.
        engine: "sim", the default, or "game" for the real game.
        jit: Whether bots on sim run on LuaJIT where they pass a probe. By default they do.
        strength: Both bots' handicap, from 0 (none) to 25. By default 13.
        seed: Reproduces a recording. By default a new one is drawn.
        rules: The name of rules, such as "side_out" or the game's "blitz", or a rules file.
        game: The program, directory or version of a game other than the system's.
        progress: Show a progress bar on stderr.
    """
    options = {"engine": engine, "jit": jit, "frames": frames, "strength": strength, "seed": seed}
    config = validate_config(RecordConfig, {"seed": generate_seed()}, normalize_options(options))
    opponent_references = ensure_list(DEFAULT_OPPONENT if opponent is None else opponent)
    is_single_game = is_bvr_path(Path(out))
    if is_single_game and len(opponent_references) > 1:
        raise InputError(f"{out} holds one game, so it takes one opponent, not {len(opponent_references)}")
    if is_single_game and config.frames > MAX_BVR_FRAMES:
        raise InputError(f"frames={config.frames} is over the limit of {MAX_BVR_FRAMES:,} for a .bvr file")
    _require_games_for_each_opponent(len(opponent_references), config.frames)
    with lock_output_path(out) as path:
        require_new_path(path)
        match_engine = open_engine(
            config.engine, None, game, config.engine == "sim" if config.jit is None else config.jit
        )
        recorded_player, *opponents = disambiguate_names(
            [load_player(reference, match_engine) for reference in (player, *opponent_references)]
        )
        with open_progress_bar(f"recording {recorded_player.name}", 1, progress) as report_progress:
            recording, diagnostics = record_player(
                match_engine,
                recorded_player,
                opponents,
                config.frames,
                config.strength,
                config.seed,
                get_cpu_count(),
                report_progress,
                load_rules(rules, match_engine),
                config.frames if is_single_game else MAX_FRAMES_PER_GAME,
            )
        log_diagnostics(diagnostics)
        write_atomically(path, serialize_recording(recording, path, match_engine))
    return path


def review(
    recording: str | Path,
    *,
    against: PlayerLike = "champion",
    out: OptionalPath = None,
    game: OptionalPath = None,
    progress: bool = False,
) -> Review:
    """Let a stronger player take over before each lost point of a recording, and report the costliest moments.

    Args:
        recording: A file from `record` or `play`, or the game's own NAME.bvr, NAME.bvr:left or NAME.bvr:right.
        against: The stronger player.
        out: The viewer's page. By default, the recording's name plus .html. It replaces only an unedited page.
        game: The program or directory of a game of the recording's version. By default, an installed one.
        progress: Show a progress bar on stderr.
    """
    recorded_games = load_recording(recording)
    with lock_output_path(out or f"{split_recording_reference(recording)[0]}.html") as page_path:
        require_replaceable_path(page_path, HTML_COMMENT_FORMAT)
        simulator = open_simulator_for_version(recorded_games.metadata.game_version, game)
        return review_recording(recorded_games, simulator, load_player(against, simulator), page_path, progress)


def _require_games_for_each_opponent(opponent_count: int, frames: int) -> None:
    """Raise InputError unless there is an opponent, and the recording reaches the last one."""
    if opponent_count == 0:
        raise InputError("opponent is empty; give at least 1 bot")
    frames_per_turn = GAMES_PER_OPPONENT * MAX_FRAMES_PER_GAME
    frames_before_last_turn = (opponent_count - 1) * frames_per_turn
    if frames <= frames_before_last_turn:
        raise InputError(
            f"the last of {opponent_count} opponents has no effect with frames={frames}: each plays "
            f"{frames_per_turn} frames in turn, so frames must exceed {frames_before_last_turn}"
        )
