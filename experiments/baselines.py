"""`python -m experiments.baselines`: the scores of `ppo` and `dqn` on the named tasks, over five seeds each."""

from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import bridge
from bridge.core.tables import Table
from bridge.envs.tasks import FRAME_SKIP, GAME_VERSION, create_task_opponent
from bridge.evaluation.stats import compute_mean_interval
from bridge.evaluation.workers import get_default_job_count, order_results, run_tasks
from bridge.policies.spaces import ACTIONS
from bridge.sim.envs import TASK_IDS

SEEDS = range(301, 306)
STEPS = 1_000_000
SHARED_VALUES: dict[str, Any] = {"steps": STEPS, "strength": 0, "frame_skip": FRAME_SKIP, "envs": 256, "test_games": 0}
VALUES_BY_AGENT: dict[str, dict[str, Any]] = {"ppo": {"minibatch": 512, "temperature": 0}, "dqn": {}}


def train_and_evaluate(agent: str, task: str, seed: int) -> float:
    """Train `agent` against the opponent of `task`, and return its score on that task."""
    with TemporaryDirectory() as directory:
        opponent = Path(directory, "opponent.lua")
        opponent.write_bytes(create_task_opponent(task).source)
        values = SHARED_VALUES | VALUES_BY_AGENT[agent]
        result = bridge.train(
            agent, opponent=opponent, seed=seed, game=GAME_VERSION, out=Path(directory, "run"), **values
        )
        return bridge.evaluate(result.bot, task).mean_return


def main() -> None:
    cases = list(product(TASK_IDS, VALUES_BY_AGENT, SEEDS))
    tasks = (partial(train_and_evaluate, agent, task, seed) for task, agent, seed in cases)
    scores = dict(zip(cases, order_results(run_tasks(tasks, get_default_job_count("sim"))), strict=True))
    rng = np.random.default_rng(0)
    rows = []
    for task in TASK_IDS:
        controls = (lambda observations: rng.integers(len(ACTIONS), size=len(observations)), "champion")
        cells = [f"{bridge.evaluate(control, task).mean_return:+.2f}" for control in controls]
        for agent in VALUES_BY_AGENT:
            interval = compute_mean_interval([scores[task, agent, seed] for seed in SEEDS])
            cells.append("{:+.2f} ({:+.2f} to {:+.2f})".format(*np.clip(interval, -1, 1)))
        rows.append([task, *cells])
    print(Table(["task", "random actions", "champion", *VALUES_BY_AGENT], rows))


if __name__ == "__main__":
    main()
