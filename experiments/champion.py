"""`python -m experiments.champion PART`: the champion's results in the real game, at fixed sample sizes."""

import sys
from collections.abc import Iterator, Sequence

import bridge
from bridge.core.errors import InputError
from bridge.evaluation.engines import open_engine
from bridge.evaluation.match import play_match
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.match_result import MatchResult
from bridge.game.installation import list_installations
from bridge.players.resolver import load_player
from experiments.records import print_match_table

SEED = 418_559
EVEN_LEVEL_SEED = 730_211  # that level's adaptation rate was tuned on SEED
GAMES = 2
POINTS = 25
FRAME_LIMIT = 400_000  # two good defenders may rally for hours
LEVELS = [f"champion:level={level}" for level in ("easy", "medium", "hard", "best")]
USAGE = "give one of: default, unhandicapped, unhandicapped BOT, rival BOT, even, levels"


def play_matches(
    player: str, opponents: Sequence[str] = (), *, include_old_bots: bool = False, strength: int = 13, seed: int = SEED
) -> Iterator[MatchResult]:
    """Yield a match against each opponent on each installed game. One that a game cannot load is skipped.

    Args:
        player: The bot to measure.
        opponents: By default, each game's built-in bots.
        include_old_bots: Whether that default includes the built-in bots under old/.
        strength: Both bots' handicap.
        seed: The seed of every match.
    """
    config = MatchConfig(games=GAMES, points=POINTS, frame_limit=FRAME_LIMIT, strength=strength, seed=seed)
    for installation in list_installations():
        engine = open_engine("game", game=installation.binary)
        builtin_names = sorted(installation.get_builtin_files("scripts"))
        for opponent in opponents or [name for name in builtin_names if include_old_bots or "/" not in name]:
            try:
                yield play_match(engine, [load_player(player, engine), load_player(opponent, engine)], config)
            except InputError as error:
                print(error, file=sys.stderr)


def main() -> None:
    match sys.argv[1:]:
        case ["default"]:
            print_match_table(play_matches("champion", include_old_bots=True))
        case ["unhandicapped"]:
            print_match_table(play_matches("champion", strength=0))
        case ["rival", opponent]:
            print_match_table(play_matches("champion", [opponent]))
        case ["unhandicapped", opponent]:
            print_match_table(play_matches("champion", [opponent], strength=0))
        case ["even"]:
            print_match_table(play_matches("champion:level=even", seed=EVEN_LEVEL_SEED))
        case ["levels"]:
            print(bridge.tournament([*LEVELS, "axji-0-2", "Union", "reduced"], points=POINTS, seed=SEED))
        case _:
            sys.exit(USAGE)


if __name__ == "__main__":
    main()
