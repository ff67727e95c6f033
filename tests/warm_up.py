"""Compiles the simulator once, on two cores. Each test process would otherwise compile it separately."""

from tempfile import TemporaryDirectory

import bridge
from bridge.evaluation.workers import run_tasks
from bridge.game.installation import list_installations


def compile_engines():
    for installation in list_installations():
        bridge.match("Union", "axji-0-2", engine="sim", points=1, jit=True, game=installation.binary)
    bridge.match("mcts:nodes=50", "alphabeta:nodes=50", engine="sim", points=1, rally_limit=10)
    with TemporaryDirectory() as directory:
        bridge.train("tree", teacher="Union", frames=5_000, rounds=1, test_games=0, seed=1, out=directory)


def compile_environments():
    bridge.BlobbyEnv("champion").reset()
    with TemporaryDirectory() as directory:
        bridge.train("ppo", envs=16, rollout=1, steps=1, test_games=0, out=f"{directory}/ppo")


if __name__ == "__main__":
    list(run_tasks([compile_engines, compile_environments], jobs=2))
