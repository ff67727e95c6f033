"""`python -m experiments.soccer`: the agents' minimax-Q on Littman's soccer, beside table 1 of the thesis."""

from functools import partial
from pathlib import Path
from typing import Any

from lupa.lua54 import LuaRuntime

from bridge.core.tables import Table, format_share
from bridge.evaluation.stats import compute_mean_interval
from bridge.evaluation.workers import get_cpu_count, order_results, run_tasks
from bridge.lua.templates import render_template_text
from bridge.training.tabular.config import MinimaxConfig
from bridge.training.tabular.rendering import format_rows
from bridge.training.tabular.table import QTable

MINIMAX_Q = "M"
Q_LEARNING = "Q"
RANDOM = "R"
SEED_COUNT = 3
TRAINING_STEPS = 1_000_000
TEST_STEPS = 100_000
DRAW_PROBABILITY = 0.1  # for each step of a test
FINAL_LEARNING_RATE = 0.01
TEST_OPPONENTS = ("random", "scripted", "its challenger")
# The percentage of games won against each of TEST_OPPONENTS. The thesis does not specify its scripted opponent.
PUBLISHED_PERCENTAGES = {
    "MR": (99.3, 48.1, 35.0),
    "MM": (99.3, 53.7, 37.5),
    "QR": (99.4, 26.1, 0.0),
    "QQ": (99.5, 76.3, 0.0),
}


def create_player(lua: LuaRuntime, algorithm: str, step_count: int) -> Any:
    """Return a Lua player with the paper's hyperparameters.

    Args:
        lua: The runtime to create it in.
        algorithm: MINIMAX_Q or Q_LEARNING.
        step_count: The number of steps over which its learning rate decays from 1 to FINAL_LEARNING_RATE.
    """
    config = MinimaxConfig(
        learner="tabular",
        template="minimax",
        initial_q=1,
        gamma=0.9,
        greed=0.8,
        learning_rate=1,
        learning_rate_decay=FINAL_LEARNING_RATE ** (1 / step_count),
    )
    source = render_template_text(
        Path(__file__).with_name("soccer_player.lua.j2").read_text(),
        config=config,
        table=QTable(),
        encoder=None,
        format_rows=format_rows,
        initial_q=config.initial_q,
        is_learning=True,
        has_generations=True,
        is_minimax=algorithm == MINIMAX_Q,
    )
    return lua.execute(source)


def measure_win_shares(policy: str, seed: int, step_count: int = TRAINING_STEPS) -> list[float]:
    """Train a policy, and return its share of the decided games against each of TEST_OPPONENTS.

    Args:
        policy: Two letters: the learner's algorithm, and its training opponent's, which may be RANDOM.
        seed: The seed of Lua's random number generator.
        step_count: The length of the policy's training, and of its challenger's.
    """
    algorithm, opponent_algorithm = list(policy)
    lua = LuaRuntime(unpack_returned_tuples=True)
    lua.execute(f"math.randomseed({seed})")
    play_games, random_player, scripted_player = lua.execute(Path(__file__).with_name("soccer.lua").read_text())
    player = create_player(lua, algorithm, step_count)
    opponent_learns = opponent_algorithm != RANDOM
    opponent = create_player(lua, opponent_algorithm, step_count) if opponent_learns else random_player
    play_games(player, opponent, step_count, True, opponent_learns, 0)
    challenger = create_player(lua, Q_LEARNING, step_count)  # learns a best response to the frozen player
    play_games(player, challenger, step_count, False, True, 0)

    shares = []
    for test_opponent in (random_player, scripted_player, challenger):
        win_count, loss_count = play_games(player, test_opponent, TEST_STEPS, False, False, DRAW_PROBABILITY)
        shares.append(win_count / max(win_count + loss_count, 1))
    return shares


def main() -> None:
    tasks = [
        partial(measure_win_shares, policy, seed) for policy in PUBLISHED_PERCENTAGES for seed in range(SEED_COUNT)
    ]
    results = order_results(run_tasks(tasks, get_cpu_count()))
    rows = []
    for policy, percentages in PUBLISHED_PERCENTAGES.items():
        shares_by_opponent = zip(*(next(results) for _ in range(SEED_COUNT)), strict=True)
        cells = [
            f"{format_share(*compute_mean_interval(shares))}; {percentage}%"
            for shares, percentage in zip(shares_by_opponent, percentages, strict=True)
        ]
        rows.append([policy, *cells])
    print(Table(["won here (95%); in table 1", *TEST_OPPONENTS], rows))


if __name__ == "__main__":
    main()
