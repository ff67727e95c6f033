"""Builds the parts of a neural training without running a job."""

import csv
from pathlib import Path

import torch
from torch import nn

from bridge.core.runs import RunDirectory
from bridge.policies.spaces import ACTIONS, FEATURES
from bridge.training.job_runner import JobRequest, create_job
from bridge.training.learner import TrainingContext
from bridge.training.neural.collector import RolloutCollector
from bridge.training.neural.opponent_pool import OpponentPool

TINY_RUN = {"envs": 16, "rollout": 8, "steps": 100, "test_games": 0, "seed": 1}


def create_config_and_context(agent, **overrides):
    job = create_job(JobRequest(agent, overrides))
    return job.config, TrainingContext(RunDirectory(Path()), job.engine, job.players, show_progress=False)


def create_collector(agent="ppo", pool_config=None, **overrides):
    """Return a collector on `pool_config`, or by default on the agent's own pool."""
    config, context = create_config_and_context(agent, **overrides)
    pool = OpponentPool(config, pool_config or config.create_pool_config(context), context, seed=1)
    return RolloutCollector(pool, config.rollout)


def create_constant_network(logits=(0,) * 6):
    """Return a policy that ignores its observation. By default it is uniform."""
    layer = nn.Linear(len(FEATURES), len(ACTIONS)).requires_grad_(False)
    layer.weight.zero_()
    layer.bias.copy_(torch.tensor(logits))
    return nn.Sequential(layer)


def create_single_action_network(action_name):
    return create_constant_network([100 * (name == action_name) for name in ACTIONS])


def list_opponent_names(collector, rollout):
    """Return the name of the opponent in each row of `rollout`."""
    return [collector.pool.opponents[index].name for index in rollout.opponent_indices]


def read_curve(run_directory):
    with (run_directory / "curve.csv").open() as file:
        return list(csv.DictReader(file))
