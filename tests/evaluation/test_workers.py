"""Local worker processes, and a Dask cluster on the loopback interface."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

import bridge
from bridge.core.errors import BridgeError
from bridge.evaluation.workers import order_results, run_tasks
from tests.evaluation.test_tournament import get_points_by_pairing
from tests.helpers import CHASER, COMMAND, wait_until

SWEEP = """seeds: 2
settings: {engine: sim, points: 3, test_games: 1, test_points: 1, strength: 25}
conditions:
  - {name: plain q, agent: pure, settings: {opponent: mine.lua}}
  - {name: control, bot: Union, seeds: 1}
"""


class Cluster(NamedTuple):
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers. Their working directory has none of the test's files."""
    directory = tmp_path / "cluster"
    directory.mkdir()
    scheduler_file = directory / "scheduler.json"

    def start_dask_process(module, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.{module}", *arguments, "--scheduler-file", scheduler_file]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen(command, cwd=directory, stderr=subprocess.DEVNULL)

    scheduler = start_dask_process("dask_scheduler", "--port", "0")
    workers = [start_dask_process("dask_worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
    try:
        scheduler_info = wait_until(lambda: scheduler_file.exists() and scheduler_file.read_text())
        yield Cluster(json.loads(scheduler_info)["address"], scheduler, workers)
    finally:
        for process in (scheduler, *workers):
            process.kill()
            process.wait()


def kill_current_process():
    os.kill(os.getpid(), signal.SIGKILL)


def test_order_results_restores_task_order():
    assert list(order_results([(2, "c"), (0, "a"), (3, "d"), (1, "b")])) == ["a", "b", "c", "d"]


def test_killed_worker_process_raises_bridge_error():
    with pytest.raises(BridgeError, match="worker process was killed"):
        list(run_tasks([kill_current_process], jobs=2))


@pytest.mark.slow
def test_cluster_tolerates_a_killed_worker_and_needs_no_shared_files(cluster):
    Path("mine.lua").write_text(CHASER)
    bots = ["mine.lua", "axji-0-2", "Union"]
    options = ["--points", "2", "--seed", "1", "--cluster", cluster.address, "--out", "remote"]
    with subprocess.Popen([*COMMAND, "tournament", *bots, *options], stdout=subprocess.DEVNULL) as client:
        wait_until(lambda: len(list(Path("remote/games").glob("*.json"))) >= 2, timeout_seconds=90)
        cluster.workers[0].kill()
    assert client.returncode == 0
    remote_result = bridge.tournament(bots, out="remote", resume=True)
    local_result = bridge.tournament(bots, engine="sim", points=2, seed=1)
    assert get_points_by_pairing(remote_result) == get_points_by_pairing(local_result)

    Path("sweep.yaml").write_text(SWEEP)
    assert bridge.sweep("sweep.yaml", cluster=cluster.address).list_tests("plain q")


@pytest.mark.slow
def test_lost_scheduler_gives_one_error_message(cluster):
    options = ["--games", "200", "--points", "2", "--cluster", cluster.address, "--out", "remote"]
    command = [*COMMAND, "tournament", "axji-0-2", "Union", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as client:
        wait_until(lambda: list(Path("remote/games").glob("*.json")), timeout_seconds=90)
        cluster.scheduler.kill()
        _, error_output = client.communicate(timeout=90)
    assert "error: lost the connection to the Dask scheduler" in error_output
    assert "Traceback" not in error_output, error_output
