"""`record` and `review`."""

from pathlib import Path

import numpy as np
import pytest

import bridge
from bridge.core.errors import InputError
from bridge.policies.spaces import ACTIONS
from bridge.replays.recordings import read_recording
from tests.helpers import CHASER, create_chaser


def test_record_refuses_an_existing_file():
    Path("demo.npz").write_text("mine")
    with pytest.raises(InputError, match="exists"):
        bridge.record("Union", "demo.npz")
    assert Path("demo.npz").read_text() == "mine"


def test_record_accepts_a_python_policy_as_the_opponent():
    def select_jump(observations):
        return np.full(len(observations), ACTIONS.index("jump"))

    recording = read_recording(bridge.record("Union", "demo.npz", opponent=select_jump, frames=300, seed=1))
    assert recording.frames == 300


def test_review_refuses_a_file_that_is_not_a_recording():
    Path("mine.lua").write_text(CHASER)
    with pytest.raises(InputError, match=r"mine\.lua is not a .*recording"):
        bridge.review("mine.lua")


def test_review_finds_an_injected_mistake():
    Path("mine.lua").write_text(CHASER)
    Path("flawed.lua").write_bytes(create_chaser("if ballx() < 400 and bally() < 270 then return left() end").source)
    recording = bridge.record("flawed.lua", "demo.npz", frames=8000, strength=0, seed=1)
    review = bridge.review(recording, against="mine.lua")

    costliest = review.moments[0]
    assert len(review.moments) == 5
    assert (costliest.played, costliest.saved) == ("left", 1)
    assert costliest.lead < 40
    assert f'href="#frame={costliest.frame}"' in review.report.read_text()
