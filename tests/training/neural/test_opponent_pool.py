"""Which opponents the pool assigns, and that they play as themselves."""

from collections import Counter

import numpy as np
import pytest
from torch import nn

import bridge
from bridge.game.installation import list_installations
from bridge.policies.spaces import denormalize_feature
from bridge.training.neural.opponent_stats import OpponentStats, RallyCounts, draw_env_counts
from tests.conftest import require_installation
from tests.training.neural.helpers import (
    create_collector,
    create_constant_network,
    create_single_action_network,
    list_opponent_names,
)


def get_final_opponent_x(rollout):
    return denormalize_feature(rollout.observations[:, -1], "opponent_x")


def test_difficult_opponents_are_drawn_most_and_easy_ones_still_drawn():
    stats = [OpponentStats() for _ in range(3)]
    for opponent_stats, (won, lost) in zip(stats, [(100, 0), (10, 90), (0, 0)], strict=True):
        opponent_stats.record_results(RallyCounts(won, lost, steps=20_000))
    easy_count, difficult_count, drawing_count = draw_env_counts(stats, 10_000, np.random.default_rng(1))
    assert 0 < easy_count < difficult_count / 20 < drawing_count


def test_envs_are_divided_by_self_play_and_opponent_weights():
    collector = create_collector(envs=32, rollout=1, self_play=0.25, opponent=["Union", "reduced", "Union"])
    collector.pool.add_snapshot(create_constant_network())
    names = list_opponent_names(collector, collector.collect(create_constant_network()))
    assert Counter(names) == {"itself": 4, "past selves": 4, "Union": 16, "reduced": 8}


def test_league_divides_envs_as_documented():
    require_installation("1.1")
    collector = create_collector("champion", opponent="Union", lua_games=2, rollout=1)
    network = create_constant_network()
    collector.pool.add_snapshot(network)
    collector.pool.add_snapshot(network)
    collector.pool.set_latest_exploiter(network)
    counts = Counter(list_opponent_names(collector, collector.collect(network)))
    assert 1 <= sum(counts.pop(f"Union {installation.version}", 0) for installation in list_installations()) <= 2
    assert counts.pop("past selves") + counts.pop("exploiters") == 257
    assert counts == {
        "itself": 256,
        "latest exploiter": 102,
        "itself when late": 143,
        "itself when blocking": 82,
        "itself when duelling": 123,
        "itself when tired": 61,
    }


def test_snapshot_plays_with_its_own_frozen_weights():
    collector = create_collector(envs=16, rollout=20, random_starts=0)
    network = create_single_action_network("right")
    collector.pool.add_snapshot(network)
    network.load_state_dict(create_single_action_network("left").state_dict())
    rollout = collector.collect(network)
    is_snapshot = np.array(list_opponent_names(collector, rollout)) == "past selves"
    assert get_final_opponent_x(rollout)[is_snapshot].max() < 450  # at the net
    assert get_final_opponent_x(rollout)[~is_snapshot].min() > 790  # at the wall


@pytest.mark.parametrize("agent", ["dqn", "champion"])
@pytest.mark.parametrize("frame_skip", [3, 2], ids=["compiled", "as Lua"])
def test_exported_network_as_opponent_plays_its_own_policy(agent, frame_skip):
    # Its layers, activation and temperature are not the agent's. At temperature 1 it would be nearly uniform.
    network = nn.Sequential(nn.Linear(17, 80), nn.Tanh(), nn.Linear(80, 6)).requires_grad_(False)
    for parameter in network.parameters():
        parameter.zero_()
    network[0].bias[79] = -5
    network[2].weight[2, 79] = -0.01  # the action "right", toward the net
    bridge.export(network, "net.lua", frame_skip=frame_skip, temperature=0, settles=False)
    overrides = {"lua_games": 8} if agent == "champion" else {}
    collector = create_collector(
        agent, opponent="net.lua", envs=16, rollout=20, frame_skip=3, random_starts=0, strength=0, **overrides
    )
    rollout = collector.collect(create_single_action_network("stay"))
    is_network = [name.startswith("net") for name in list_opponent_names(collector, rollout)]
    assert get_final_opponent_x(rollout)[is_network].max() < 450
