"""Compares `train ppo` with Stable-Baselines3's PPO, at the same network, batch size and epochs."""

import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import bridge
from bridge.training.registry import read_agent_config
from experiments.bench import print_cell, print_row

ENV_COUNT = 1024
LUA_ENV_COUNT = 64  # against a Lua bot
BATCH_SIZE = 32 * ENV_COUNT
MINIBATCH_SIZE = 2048
EPOCHS = 2
OPPONENT = "gintonicV9"
STAGE_STEPS = 15 * BATCH_SIZE  # between two test matches
MAX_TRAINING_SECONDS = 60
ENV_OPTIONS: dict[str, Any] = {"strength": 13, "random_starts": 0.5, "max_frames": 1500}


class Stage(NamedTuple):
    """A bot, and the total time that its training took."""

    bot: Path
    seconds: float


def create_sb3_model(opponent: str, env_count: int) -> PPO:
    """Return Stable-Baselines3's PPO on its default vector environment."""
    env = make_vec_env(lambda: bridge.BlobbyEnv(opponent, court="random", **ENV_OPTIONS), env_count, seed=1)
    return PPO(
        "MlpPolicy",
        env,
        learning_rate=float(read_agent_config("ppo")["learning_rate"]),
        n_steps=BATCH_SIZE // env_count,
        batch_size=MINIBATCH_SIZE,
        n_epochs=EPOCHS,
        ent_coef=0.01,
        policy_kwargs={"net_arch": [64, 64], "activation_fn": torch.nn.ReLU},
        seed=1,
        device="cpu",
    )


def train_bridge_ppo(output_directory: Path, steps: int, env_count: int, opponent: str | None = None) -> dict[str, Any]:
    """Run `train ppo`, by self-play unless there is an `opponent`. Return its metrics."""
    return bridge.train(
        "ppo",
        out=output_directory,
        opponent=opponent,
        steps=steps,
        envs=env_count,
        rollout=BATCH_SIZE // env_count,
        minibatch=MINIBATCH_SIZE,
        epochs=EPOCHS,
        test_games=0,
        seed=1,
        **ENV_OPTIONS,
    ).training


def train_sb3_stages(directory: Path) -> Iterator[Stage]:
    """Yield the same model after each further STAGE_STEPS against OPPONENT."""
    model = create_sb3_model(OPPONENT, LUA_ENV_COUNT)
    seconds = 0.0
    while True:
        start_time = time.perf_counter()
        model.learn(STAGE_STEPS, reset_num_timesteps=False)
        seconds += time.perf_counter() - start_time
        yield Stage(bridge.export(model, directory / "sb3.lua", temperature=0.5), seconds)


def train_bridge_stages(directory: Path) -> Iterator[Stage]:
    """Yield a new run for STAGE_STEPS times each power of two, since the learning rate is annealed over the budget."""
    for stage_number in count():
        output_directory = directory / f"stage-{stage_number}"
        metrics = train_bridge_ppo(output_directory, 2**stage_number * STAGE_STEPS, LUA_ENV_COUNT, OPPONENT)
        yield Stage(output_directory, metrics["seconds"])


def measure_time_to_win(stages: Iterator[Stage]) -> str:
    """Return the training time of the first stage that takes significantly more than half of 150 or more points."""
    for seed, stage in enumerate(stages, start=1):
        result = bridge.match(stage.bot, OPPONENT, engine="sim", jit=True, games=2, points=75, seed=seed)
        if result.verdict == "left is better":
            return f"{stage.seconds:.0f} s"
        if stage.seconds > MAX_TRAINING_SECONDS:
            break
    return f"not in {stage.seconds:.0f} s"


def main() -> None:
    """Print the samples per second of both, and their times to beat OPPONENT."""
    model = create_sb3_model("random", ENV_COUNT).learn(BATCH_SIZE)  # a warm-up: PyTorch loads much on first use
    start_time = time.perf_counter()
    baseline = model.learn(10 * BATCH_SIZE).num_timesteps / (time.perf_counter() - start_time)
    print_row("Stable-Baselines3, random opponent (baseline)", baseline, "samples/s")
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        train_bridge_ppo(directory / "warm-up", BATCH_SIZE, ENV_COUNT)
        metrics = train_bridge_ppo(directory / "speed", 2 * STAGE_STEPS, ENV_COUNT)
        print_row("`train ppo`, self-play", metrics["per_second"], "samples/s", baseline)
        print_cell(f"Stable-Baselines3, to beat {OPPONENT}", measure_time_to_win(train_sb3_stages(directory)))
        print_cell(f"`train ppo`, to beat {OPPONENT}", measure_time_to_win(train_bridge_stages(directory)))
