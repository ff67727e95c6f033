"""The league's schedule and its sample selection."""

import numpy as np
import pytest

import bridge
from bridge.training.neural.league import (
    compute_exploiter_shaping_coef,
    compute_main_shaping_coef,
    normalize_advantages_by_opponent,
    select_largest_advantages,
)
from tests.training.neural.helpers import create_collector, read_curve


def test_shaping_reward_ends_early_for_main_agent_and_restarts_for_each_exploiter():
    period_starts = (np.arange(1, 24) + 0.01) / 24
    main_coefs = [compute_main_shaping_coef(progress) for progress in period_starts]
    exploiter_coefs = [compute_exploiter_shaping_coef(progress) for progress in period_starts]
    assert compute_main_shaping_coef(0) > main_coefs[0] > max(main_coefs[1:]) == 0
    assert exploiter_coefs[0] > exploiter_coefs[1] > exploiter_coefs[2] > exploiter_coefs[3] > 0
    assert exploiter_coefs[4:] == pytest.approx(exploiter_coefs[:-4])


def test_largest_advantages_are_selected_by_magnitude():
    advantages = np.float32([[0, -5, 1, 0], [2, 0, 4, -1]])
    assert sorted(select_largest_advantages(advantages, share=0.25)) == [1, 6]


def test_advantages_are_scaled_by_each_opponents_variance():
    """The variances are 1 and 9, and the floor is a tenth of their mean."""
    pool = create_collector(envs=16).pool
    advantages = normalize_advantages_by_opponent(np.float32([[1, -1], [3, -3]]), np.array([0, 1]), pool)
    assert advantages[:, 0] == pytest.approx([1 / 1.5**0.5, 3 / 9.5**0.5])


def test_league_logs_ppo_diagnostics_and_resumes_with_its_snapshots():
    options = {"opponent": [], "envs": 32, "rollout": 100, "hidden": [8], "test_games": 0, "seed": 1}
    run_directory = bridge.train("champion", steps=12_000, **options).folder
    with np.load(run_directory / "checkpoint.npz") as arrays:
        snapshots = {name: arrays[name] for name in arrays if name.startswith("past.")}
    bridge.train("champion", steps=15_000, resume=True)
    with np.load(run_directory / "checkpoint.npz") as arrays:
        assert snapshots
        assert all(np.array_equal(arrays[name], array) for name, array in snapshots.items())
    expected_columns = {"approx_kl", "clip_fraction", "explained_variance", "share/exploiters", "share/past selves"}
    assert expected_columns <= set(read_curve(run_directory)[0])
