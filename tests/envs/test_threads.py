import numpy as np
import pytest

import bridge


def create_env(monkeypatch, core_count, env_count, opponent="random"):
    monkeypatch.setattr("os.process_cpu_count", lambda: core_count)
    env = bridge.BlobbyVectorEnv(env_count, opponent, strength=13, random_starts=0.5)
    env.reset(seed=1)
    return env


@pytest.mark.parametrize(("env_count", "opponent"), [(4_100, "random"), (200, "reduced")])
def test_core_count_does_not_change_trajectories(monkeypatch, env_count, opponent):
    single, threaded = (create_env(monkeypatch, core_count, env_count, opponent) for core_count in (1, 3))
    for actions in np.random.default_rng(0).integers(0, 6, (60, env_count)):
        for expected, actual in zip(single.step(actions)[:4], threaded.step(actions)[:4], strict=True):
            assert np.array_equal(expected, actual)


def test_invalid_action_steps_no_part_of_the_batch(monkeypatch):
    env = create_env(monkeypatch, 3, 4_100)
    with pytest.raises(bridge.InputError, match="not -1"):
        env.step([0] * 4_099 + [-1])
    assert not env.core.episodes.game_states["frame"].any()
