import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bridge
from tests.helpers import replay_states


@given(seed=st.integers(0, 2**32 - 1), version=st.sampled_from(["1.0", "1.1", "1.1.1"]), count=st.integers(1, 70))
def test_batch_equals_single_game_and_states_stay_in_bounds(seed, version, count):
    keys = np.random.default_rng(seed).integers(0, 8, (60, 2, count)).repeat(10, axis=0)
    batch = bridge.Batch(count, version)
    batch.step(keys)
    states = replay_states(keys[:, :, -1], version)
    assert tuple(field[-1] for field in batch.state) == states[-1]
    for state in states:
        assert 0 <= state.left_x <= 360 < 440 <= state.right_x <= 800
        assert max(state.left_y, state.right_y) <= 455.5
        assert max(state.left_touches, state.right_touches) <= (4 if version == "1.1" else 3)
        assert 0 < state.ball_x < 800
        assert state.ball_y <= 468.5


def test_step_rejects_keys_of_wrong_shape():
    with pytest.raises(bridge.InputError, match=r"\(frames, 2, 3\), not \(5, 3\)"):
        bridge.Batch(3).step(np.zeros((5, 3), np.uint8))
