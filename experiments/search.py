"""`python -m experiments.search [budgets] [records]`: the search agents' playing strength on the simulator."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.ticker import PercentFormatter

import bridge
from bridge.evaluation.match_result import MatchResult
from bridge.game.installation import list_installations
from bridge.reporting import plots
from experiments.records import print_match_table

SEED = 88_002
NODE_BUDGETS = (50, 200, 800)
BUDGET_OPPONENT = "gintonicV9"
BUDGET_POINTS = 10
RECORD_POINTS = 20
PLAYER_PREFIXES = ("mcts:", "alphabeta:", "mcts:leaf=champion,", "alphabeta:leaf=champion,")  # before nodes=N
PLOT_FILE = Path(__file__).parent / "results/search-budget.png"


def play_unhandicapped_match(player: str, opponent: str, points: int) -> MatchResult:
    """Play one game to `points` on each side."""
    return bridge.match(player, opponent, engine="sim", strength=0, games=2, points=points, seed=SEED)


def plot_share_by_budget() -> None:
    """Write PLOT_FILE: each search's share of the points as a function of its node budget."""
    axes = plots.create_axes("positions searched for each move", f"share against {BUDGET_OPPONENT} (95%)", height=4)
    for prefix in PLAYER_PREFIXES:
        matches = [
            play_unhandicapped_match(f"{prefix}nodes={node_budget}", BUDGET_OPPONENT, BUDGET_POINTS)
            for node_budget in NODE_BUDGETS
        ]
        shares = np.array([match.left_share for match in matches], dtype=float)
        lower_bounds, upper_bounds = np.array([match.interval for match in matches]).T
        axes.semilogx(NODE_BUDGETS, shares, "o-", label=prefix.rstrip(":,"))
        axes.fill_between(NODE_BUDGETS, lower_bounds, upper_bounds, alpha=0.12)
    axes.set_xticks(NODE_BUDGETS, map(str, NODE_BUDGETS))
    axes.minorticks_off()
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    PLOT_FILE.write_bytes(plots.render_png(axes))


def print_default_results() -> None:
    """Print the matches of `mcts`, with its defaults, against the built-in bots outside old/."""
    opponents = sorted(name for name in list_installations()[0].get_builtin_files("scripts") if "/" not in name)
    print_match_table(play_unhandicapped_match("mcts", opponent, RECORD_POINTS) for opponent in opponents)


def main() -> None:
    parts = {"budgets": plot_share_by_budget, "records": print_default_results}
    selected_names = sys.argv[1:] or list(parts)
    if not set(selected_names) <= set(parts):
        sys.exit(f"give any of: {', '.join(parts)}")
    for name in selected_names:
        parts[name]()


if __name__ == "__main__":
    main()
