"""Plays one game in the real game's window, at normal speed, and records a person's play."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from bridge.core.events import LEFT
from bridge.core.files import OptionalPath, write_atomically
from bridge.core.players import HumanPlayer
from bridge.evaluation.engines import load_rules
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.match import create_game_setup
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.match_result import MatchResult
from bridge.evaluation.runner import StopCondition, play_game
from bridge.game.engine import RealGame
from bridge.game.installation import Installation
from bridge.lua.rules import DEFAULT_RULES
from bridge.players.resolver import PlayerLike, disambiguate_names, load_player
from bridge.replays.files import serialize_recording
from bridge.replays.recordings import RecordedRules, Recording, RecordingMetadata

NORMAL_FPS = 75
HUMAN_NAME = "you"


def play_in_window(
    installation: Installation,
    players: Sequence[PlayerLike],
    config: MatchConfig,
    rules: OptionalPath = None,
    stop_condition: StopCondition | None = None,
) -> MatchResult:
    """Play one game on the user's display.

    Args:
        installation: The game to launch.
        players: The left and the right player.
        config: Gives the points, the strength and the seed.
        rules: The name or path of the rules, or None for the default ones.
        stop_condition: Called with the partial result as the game proceeds. A true value stops the game.
    """
    engine = RealGame(installation, NORMAL_FPS, window=True)
    setup = create_game_setup(
        disambiguate_names([load_player(player, engine) for player in players]), config, 0, load_rules(rules, engine)
    )
    rules_source = setup.rules.source if setup.rules else engine.get_builtin_files("rules")[DEFAULT_RULES]
    engine = replace(engine, on_saved_replay=partial(keep_saved_replay, rules_source=rules_source))
    result = play_game(engine, replace(setup, record=True), stop_condition, attempts=1)
    return MatchResult(setup.names, [result], config, engine.version)


def play_against_human(
    installation: Installation, bot: PlayerLike, config: MatchConfig, rules: OptionalPath, recording_path: Path | None
) -> MatchResult:
    """As `play_in_window`, with the user on the left.

    If `recording_path` is given, the keys are written there however the game ends, even by an exception.
    """
    opponent = load_player(bot, RealGame(installation))
    latest_result: GameResult | None = None

    def store_partial_result(partial_result: GameResult) -> None:
        nonlocal latest_result
        latest_result = partial_result

    try:
        return play_in_window(installation, [HumanPlayer(HUMAN_NAME), opponent], config, rules, store_partial_result)
    finally:
        if recording_path and latest_result and latest_result.keys:
            metadata = RecordingMetadata(
                player=HUMAN_NAME,
                game_version=installation.version,
                strength=0,
                sides=[LEFT],
                opponent=opponent.name,
                rules=RecordedRules.from_setup(latest_result.rules_setup),
            )
            recording = Recording(metadata, [latest_result.key_array])
            write_atomically(recording_path, serialize_recording(recording, recording_path, RealGame(installation)))


def keep_saved_replay(saved_path: Path, rules_source: bytes) -> None:
    """Copy a replay out of the game's temporary directory, to an unused name in the current one, and log that name.

    Game 1.1.x stores the rules that it loaded, which are the referee. The copy gets `rules_source` instead.
    """
    from bridge.replays.bvr.content import BvrFormatError  # Numba is slow to import
    from bridge.replays.bvr.xml_format import replace_rules

    content = saved_path.read_bytes()
    with suppress(BvrFormatError):  # the format of game 1.0 has no rules
        content = replace_rules(content, rules_source)
    for number in count(1):
        path = Path(saved_path.name if number == 1 else f"{saved_path.stem}-{number}{saved_path.suffix}")
        with suppress(FileExistsError), path.open("xb") as file:
            file.write(content)
            break
    logging.getLogger("bridge").warning(f"The replay that you saved is at {path.absolute()}")
