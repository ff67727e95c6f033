"""`python -m experiments.contextual PART`: the figures for `contextual` and `improve`, in the real game.

The environment variable BLOBBY_GAME selects the game.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import bridge
from bridge.api.improving import OLD_BOT_PREFIX
from bridge.core.tables import format_share
from bridge.evaluation.comparison import estimate_share
from bridge.evaluation.engines import open_engine
from bridge.evaluation.gauntlet_result import GauntletResult
from bridge.evaluation.match import play_match
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.stats import Interval, compute_mean_interval
from bridge.players.resolver import load_player
from experiments.bench.lua import EXACT_FRAMES, measure_match_rate

SEEDS = range(201, 211)
IMPROVE_SEED = 207
STARTER = "starter"
IMPROVED_BOTS = ("reduced", "Union", "axji-0-2", "com_11", "gintonicV9", "hyp014", STARTER)
OLD_BOT_MATCH = MatchConfig(games=2, points=8, frame_limit=25_000, seed=IMPROVE_SEED)
USAGE = "give one of: seeds, improve, improve-macro-actions"


def print_baseline_speed() -> None:
    """Print the real game's frame rate for `reduced` against itself, by which times from two machines compare."""
    rate = measure_match_rate(open_engine("game"), ("reduced", "reduced"), EXACT_FRAMES)
    print(f"baseline: {rate:,.0f} frames/s", flush=True)


def measure_training() -> None:
    """Train `contextual` on each seed. Print each result, and the mean share of the test's rallies."""
    shares = []
    for seed in SEEDS:
        with TemporaryDirectory() as run_directory:
            start_time = time.monotonic()
            result = bridge.train("contextual", seed=seed, out=run_directory)
            seconds = time.monotonic() - start_time
        assert result.test and result.test.left_share is not None
        shares.append(result.test.left_share)
        score = f"{result.test.left_points}:{result.test.right_points}"
        print(
            f"seed {seed}: {score}, base_action_rate {result.training['base_action_rate']}, {seconds:.0f} s", flush=True
        )
    print("mean:", format_share(*compute_mean_interval(shares)), f"minimum: {min(shares):.1%}")


def measure_improvement(macro_actions: bool) -> None:
    """Run `improve` on each bot. Print its test, its gauntlets and, with `macro_actions`, its share of the old bots."""
    for name in IMPROVED_BOTS:
        with TemporaryDirectory() as directory:
            bot = bridge.new("bot", Path(directory, name))[0] if name == STARTER else name
            start_time = time.monotonic()
            result = bridge.improve(bot, macro_actions=macro_actions, seed=IMPROVE_SEED, out=Path(directory, "run"))
            seconds = time.monotonic() - start_time
            test, gauntlet = result.list_opponent_tests()[0].candidate, result.evaluation.gauntlet
            assert gauntlet
            print(f"{name}: {seconds:.0f} s, kept {result.record.improved}, {len(result.record.changes)} changes")
            print(f"  original: {test.left_points}:{test.right_points}, {format_share(*test.share_estimate)}")
            print(f"  {gauntlet.summarize_comparison()}", flush=True)
            if macro_actions:
                print(f"  old bots: {format_share(*play_old_bots(result.bot, gauntlet))}", flush=True)


def play_old_bots(bot: Path, gauntlet: GauntletResult) -> Interval:
    """Return the mean share of `bot`, in the real game, against those opponents of `gauntlet` that are old bots."""
    engine = open_engine("game")
    names = (name for name in gauntlet.matches_by_opponent if name.startswith(OLD_BOT_PREFIX))
    player = load_player(bot, engine)
    return estimate_share([play_match(engine, [player, load_player(name, engine)], OLD_BOT_MATCH) for name in names])


def main() -> None:
    match sys.argv[1:]:
        case ["seeds"]:
            measure_training()
        case ["improve" | "improve-macro-actions" as part]:
            measure_improvement(macro_actions=part != "improve")
        case _:
            sys.exit(USAGE)
    print_baseline_speed()


if __name__ == "__main__":
    main()
