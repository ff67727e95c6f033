"""`watch` and `play`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Literal, overload

from bridge.api.evaluation import StrengthOption
from bridge.core.config import normalize_options, parse_reference, validate_config
from bridge.core.errors import InputError
from bridge.core.files import (
    HTML_COMMENT_FORMAT,
    OptionalPath,
    PathLockedError,
    lock_output_path,
    require_new_path,
    require_replaceable_path,
    write_atomically,
    write_with_checksum,
)
from bridge.core.options import reject_ineffective_options
from bridge.core.seeds import generate_seed
from bridge.evaluation.diagnostics import collect_diagnostics, log_diagnostics
from bridge.evaluation.engines import load_rules, open_engine
from bridge.evaluation.match import create_game_setup
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.match_result import MatchResult
from bridge.game.installation import find_installation
from bridge.players.resolver import PlayerLike, disambiguate_names, load_player
from bridge.replays.files import is_bvr_path, load_recording, split_recording_reference
from bridge.replays.window import play_against_human, play_in_window
from bridge.reporting.watch_output import (
    render_game_bvr,
    render_game_gif,
    render_game_page,
    render_recording_gif,
    render_recording_page,
)

DEFAULT_GIF_NAME = "rally-{}.gif"
DEFAULT_PAGE_NAME = "replay-{}.html"
MAX_RALLY_NUMBER = 10_000


@overload
def watch(
    left: PlayerLike,
    right: PlayerLike | None = None,
    *,
    out: OptionalPath = None,
    rally: int | None = None,
    window: Literal[False] = False,
    engine: str | None = None,
    jit: bool | None = None,
    points: int | None = None,
    strength: StrengthOption | None = None,
    seed: int | None = None,
    rules: OptionalPath = None,
    game: OptionalPath = None,
    progress: bool = False,
) -> Path: ...


@overload
def watch(
    left: PlayerLike,
    right: PlayerLike | None = None,
    *,
    out: OptionalPath = None,
    rally: int | None = None,
    window: Literal[True],
    engine: str | None = None,
    jit: bool | None = None,
    points: int | None = None,
    strength: StrengthOption | None = None,
    seed: int | None = None,
    rules: OptionalPath = None,
    game: OptionalPath = None,
    progress: bool = False,
) -> MatchResult: ...


@overload
def watch(
    left: PlayerLike,
    right: PlayerLike | None = None,
    *,
    out: OptionalPath = None,
    rally: int | None = None,
    window: bool,
    engine: str | None = None,
    jit: bool | None = None,
    points: int | None = None,
    strength: StrengthOption | None = None,
    seed: int | None = None,
    rules: OptionalPath = None,
    game: OptionalPath = None,
    progress: bool = False,
) -> Path | MatchResult: ...


def watch(
    left: PlayerLike,
    right: PlayerLike | None = None,
    *,
    out: OptionalPath = None,
    rally: int | None = None,
    window: bool = False,
    engine: str | None = None,
    jit: bool | None = None,
    points: int | None = None,
    strength: StrengthOption | None = None,
    seed: int | None = None,
    rules: OptionalPath = None,
    game: OptionalPath = None,
    progress: bool = False,
) -> Path | MatchResult:
    """Write a match for the replay viewer, or one rally as a GIF, or show a match in the real game's window.

    A recording takes only `out` and `rally`.

    Args:
        left: A built-in bot's name, "champion", a .lua file, a run directory or, on sim, a search agent. Without
            `right`, a recording.
        right: The other bot.
        out: A file name that ends in .html for the viewer, in .bvr for the real game, or in .gif. By default an unused
            one such as rally-1.gif, or for a recording replay-1.html. It replaces only an unedited page of `watch` or
            `review`.
        rally: For a GIF: the rally's number, from 1 to 10,000. By default 1.
        window: Show the match in the real game's window, and write no file.
        engine: For a file: "sim", the default, or "game".
        jit: On sim, run bots on LuaJIT where they pass a probe. It is much faster, but not the game's Lua.
        points: For the viewer or a window: the score that wins the game. By default 15.
        strength: Both bots' handicap, from 0 (none) to 25, or a pair with one for each. By default 13.
        seed: Reproduces a match. By default a new one is drawn.
        rules: The name of rules, such as "side_out" or the game's "blitz", or a rules file.
        game: The program, directory or version of a game other than the system's.
        progress: Print the seed and the result on stderr.

    Returns:
        The file's path, or with `window` the match.

    Raises:
        InputError: An option is invalid, or has no effect on the selected kind of output.
    """
    match_options = {"engine": engine, "jit": jit, "points": points, "strength": strength, "seed": seed}
    if right is None:
        recording_file = _require_recording_file(left)
        reject_ineffective_options("on a recording", **match_options, rules=rules, game=game, window=window or None)
        return _write_recording_file(recording_file, out, rally)

    defaults = {"seed": generate_seed(), "engine": "game" if window else "sim"}
    config = validate_config(MatchConfig, defaults, normalize_options(match_options))
    if window:
        reject_ineffective_options("with window=True, which writes no file", out=out, rally=rally, jit=jit or None)
        if config.engine != "game":
            raise InputError(f"window=True requires engine=game, not engine={config.engine}")
        return play_in_window(find_installation(game), [left, right], config, rules)

    with _reserve_output_path(out, DEFAULT_GIF_NAME) as path:
        rally_number = _resolve_rally_number(path, rally)
        if rally_number:
            reject_ineffective_options(
                "on a GIF, which shows one rally; for the viewer, give --out NAME.html", points=points
            )
        _write_output(path, _render_match([left, right], config, rules, game, path, rally_number, progress))
    return path


def play(
    bot: PlayerLike,
    *,
    points: int | None = None,
    strength: int | None = None,
    seed: int | None = None,
    record: OptionalPath = None,
    rules: OptionalPath = None,
    game: OptionalPath = None,
) -> MatchResult:
    """Play against a bot in the real game's window, on the left side, with your own controls.

    Args:
        bot: A built-in bot's name, "champion", a .lua file or a run directory.
        points: The score that wins the game, with a lead of two. By default 15.
        strength: The bot's handicap, from 0 (none) to 25. By default 13.
        seed: The seed of the bot's random numbers. By default a new one is drawn.
        record: A file to save your play to, for `review` or imitation.
        rules: The name of rules, such as "side_out" or the game's "blitz", or a rules file.
        game: The program, directory or version of a game other than the system's.
    """
    options = {"points": points, "strength": strength, "seed": seed}
    config = validate_config(MatchConfig, {"seed": generate_seed()}, normalize_options(options))
    if not record:
        return play_against_human(find_installation(game), bot, config, rules, None)
    with lock_output_path(record) as recording_path:
        return play_against_human(find_installation(game), bot, config, rules, require_new_path(recording_path))


def _require_recording_file(reference: PlayerLike) -> str:
    file = parse_reference(reference)
    if not split_recording_reference(file)[0].is_file() or file.lower().endswith(".lua"):
        raise InputError(f"watch needs two bots or one recording, and {file} is not a recording")
    return file


def _write_recording_file(recording_file: str, out: OptionalPath, rally: int | None) -> Path:
    with _reserve_output_path(out, DEFAULT_PAGE_NAME if rally is None else DEFAULT_GIF_NAME) as path:
        if is_bvr_path(path):
            raise InputError(f"for a recording, out must end in .gif or .html, not {path.name}")
        rally_number = _resolve_rally_number(path, rally)
        recording = load_recording(recording_file, needs_player=False)
        content = render_recording_gif(recording, rally_number) if rally_number else render_recording_page(recording)
        _write_output(path, content)
    return path


def _render_match(
    bots: list[PlayerLike],
    config: MatchConfig,
    rules: OptionalPath,
    game: OptionalPath,
    path: Path,
    rally_number: int | None,
    print_result: bool,
) -> bytes:
    """Play one game. Return the GIF of rally `rally_number`, or else the whole game in the format of `path`."""
    engine = open_engine(config.engine, None, game, config.jit)
    setup = create_game_setup(
        disambiguate_names([load_player(bot, engine) for bot in bots]), config, 0, load_rules(rules, engine)
    )
    if rally_number:
        rendered = render_game_gif(engine, setup, rally_number)
    elif is_bvr_path(path):
        rendered = render_game_bvr(engine, setup)
    else:
        rendered = render_game_page(engine, setup, config.seed)
    if print_result:
        print(MatchResult(setup.names, [rendered.result], config, engine.version), file=sys.stderr)
    else:
        log_diagnostics(collect_diagnostics(rendered.result, setup.names))
    return rendered.content


@contextmanager
def _reserve_output_path(out: OptionalPath, default_name: str) -> Iterator[Path]:
    """Lock and yield `out`, or else `default_name` formatted with the lowest number that gives an unused name."""
    with ExitStack() as stack:
        path = stack.enter_context(lock_output_path(out)) if out else _lock_unused_path(default_name, stack)
        if path.suffix.lower() not in (".gif", ".html", ".bvr"):
            raise InputError(f"out must end in .gif, .html or .bvr, not {path.name}")
        yield require_replaceable_path(path, HTML_COMMENT_FORMAT) if _is_page(path) else require_new_path(path)


def _lock_unused_path(name_format: str, stack: ExitStack) -> Path:
    for number in count(1):
        with suppress(PathLockedError, InputError), ExitStack() as attempt:
            path = require_new_path(attempt.enter_context(lock_output_path(name_format.format(number))))
            stack.enter_context(attempt.pop_all())
            break
    return path


def _is_gif(path: Path) -> bool:
    return path.suffix.lower() == ".gif"


def _is_page(path: Path) -> bool:
    return path.suffix.lower() == ".html"


def _write_output(path: Path, content: bytes) -> None:
    if _is_page(path):
        write_with_checksum(path, content, HTML_COMMENT_FORMAT)
    else:
        write_atomically(require_new_path(path), content)


def _resolve_rally_number(path: Path, rally: int | None) -> int | None:
    """Return the number of the rally to render if `path` is a GIF, and else None."""
    if not _is_gif(path):
        kind = "a viewer page" if _is_page(path) else "a replay"
        reject_ineffective_options(f"on {kind}, which has every rally; it applies to a GIF", rally=rally)
        return None
    if rally is not None and not 1 <= rally <= MAX_RALLY_NUMBER:
        raise InputError(f"rally must be from 1 to {MAX_RALLY_NUMBER:,}, not {rally}")
    return rally or 1
