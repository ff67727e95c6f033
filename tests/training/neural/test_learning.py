"""The shipped configs learn volleyball."""

from pathlib import Path

import numpy as np
import pytest
import torch

import bridge
from bridge.core.runs import RunDirectory
from bridge.players.resolver import find_player
from bridge.policies.networks import read_layers
from bridge.training.neural.checkpoints import load_checkpoint
from bridge.training.neural.league import League
from bridge.training.neural.threads import use_one_torch_thread
from bridge.training.neural.trainer import create_algorithm
from tests.helpers import CHASER
from tests.training.neural.helpers import create_collector, create_config_and_context

pytestmark = pytest.mark.slow


def is_significantly_better(bot, opponent, points=30):
    return bridge.match(bot, opponent, engine="sim", games=2, points=points, seed=1).verdict == "left is better"


@pytest.mark.parametrize(("agent", "steps"), [("ppo", 3e6), ("dqn", 1.5e6)])
def test_shipped_config_beats_its_untrained_network(agent, steps):
    result = bridge.train(agent, steps=steps, seed=1, test_games=0)
    Path("untrained.lua").write_bytes(bridge.generate(agent, seed=1))
    assert is_significantly_better(result.bot, "untrained.lua")


def test_league_learns_with_shipped_config_and_resumes_with_its_snapshots():
    first = bridge.train("champion", steps=4.2e6, test_games=0)
    with np.load(first.folder / "checkpoint.npz") as arrays:
        oldest_snapshot = arrays["past.0.0.weight"]
    result = bridge.train("champion", steps=4.5e6, resume=True)
    with np.load(result.folder / "checkpoint.npz") as arrays:
        assert np.array_equal(arrays["past.0.0.weight"], oldest_snapshot)
        assert not np.array_equal(arrays["exploiter.policy.0.weight"], arrays["policy.0.weight"])
    assert "share/exploiters" in (result.folder / "curve.csv").read_text()
    Path("untrained.lua").write_bytes(bridge.generate("champion"))
    assert is_significantly_better(result.bot, "untrained.lua")


@use_one_torch_thread()
def test_league_exploiter_starts_equal_to_main_agent_and_learns_to_beat_it():
    run_directory = bridge.train("champion", opponent=[], steps=1e6, test_games=0).folder
    config, context = create_config_and_context("champion", opponent=[])
    league = create_algorithm(League, config, context.players)
    load_checkpoint(RunDirectory(run_directory), league)
    league.reset_exploiter()
    main_weights = league.policy[0].weight.clone()
    assert torch.equal(league.exploiter.policy[0].weight, main_weights)

    collector = create_collector("champion", opponent=[])
    for group in league.optimizer.param_groups:
        group["lr"] = config.learning_rate
    for progress in np.linspace(1 / 24, 5 / 24, 16, endpoint=False):  # the life of the first exploiter
        league.train_exploiter(collector, float(progress))
    assert torch.equal(league.policy[0].weight, main_weights)
    exploiter = bridge.export(league.exploiter.policy, "exploiter.lua", temperature=config.temperature)
    main_agent = bridge.export(league.policy, "main.lua", temperature=config.temperature)
    collector.close()
    del league  # ends its critic threads, since a match forks workers
    assert is_significantly_better(exploiter, main_agent, points=100)


def test_exploiter_config_learns_to_beat_target_that_it_starts_as():
    """Before the training both bots are the same, so the exploiter's share is 50% by symmetry."""
    target = bridge.train("ppo", out="target", steps=1e6, seed=1, test_games=0, tracks_ball=True, temperature=0.3)
    options = {"opponent": target.folder, "start_from": target.folder, "steps": 3e6, "seed": 1, "test_games": 0}
    assert is_significantly_better(bridge.train("exploiter", **options).bot, target.bot, points=100)


def test_exploit_starts_from_champion_and_is_tested_in_real_game(real_rendering):
    Path("mine.lua").write_text(CHASER)
    result = bridge.exploit("mine.lua", minutes=0.01, points=3, seed=1)
    assert result.test.settings.engine == "game"
    assert result.test.left_wins == 2
    assert result.replay.exists()
    assert "The best response takes 100" in str(result)
    initial_weights = read_layers(find_player("champion", {}))[0].weights
    trained_weights = read_layers(find_player(result.folder, {}))[0].weights
    assert 0 < abs(initial_weights - trained_weights).max() < 0.1
