"""The named tasks. If a pinned hash changes, the task has changed and needs a new id."""

import hashlib

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import bridge
from bridge.sim.envs import TASK_IDS

TRAJECTORY_HASHES = {
    "BlobbyEasy-v0": "9d8d9751985a34d0",
    "BlobbyMedium-v0": "e5f76036ed27cc5b",
    "BlobbyHard-v0": "2eab5df031e9ae1a",
    "BlobbyChampion-v0": "7587757fbd6c4bdd",
}


@pytest.mark.parametrize("task", TASK_IDS)
def test_trajectories_are_pinned_and_need_no_game(task, monkeypatch):
    monkeypatch.setenv("BLOBBY_GAME", "no such game")
    env = gymnasium.make_vec(f"bridge.sim.envs:{task}", 2)
    digest = hashlib.sha256(env.reset(seed=1)[0].tobytes())
    for step in range(400):
        digest.update(np.column_stack(env.step(np.array([step // 7, step // 11]) % 6)[:4]).tobytes())
    assert digest.hexdigest()[:16] == TRAJECTORY_HASHES[task]


def test_task_passes_the_env_checker_and_has_no_other_options():
    check_env(gymnasium.make("BlobbyEasy-v0", render_mode="rgb_array").unwrapped, skip_render_check=True)
    with pytest.raises(TypeError, match="strength"):
        gymnasium.make("BlobbyEasy-v0", strength=5)
    with pytest.raises(bridge.InputError, match="needs Lua"):
        gymnasium.make("BlobbyEasy-v0").unwrapped.set_opponent("champion:level=easy")


@pytest.mark.slow
def test_evaluation_is_repeatable_and_orders_policies():
    def stand_still(observations):
        return np.ones(len(observations), int)

    result = bridge.evaluate(stand_still, "BlobbyEasy-v0")
    assert len(result.returns) == 1_000
    assert result == bridge.evaluate(stand_still, "BlobbyEasy-v0", obs_type="pixels")
    assert result.interval[1] < bridge.evaluate("champion", "BlobbyEasy-v0").interval[0]


def test_evaluation_refuses_an_unknown_task_and_a_bot_that_is_no_network():
    with pytest.raises(bridge.InputError, match="Did you mean 'BlobbyEasy-v0'"):
        bridge.evaluate("champion", "BlobbyEasy")
    with pytest.raises(bridge.InputError, match="unedited network"):
        bridge.evaluate("champion:level=easy", "BlobbyEasy-v0")
