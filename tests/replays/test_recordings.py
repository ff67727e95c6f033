"""Writing and reading recordings."""

from pathlib import Path

import numpy as np
import pytest

from bridge.core.errors import InputError
from bridge.replays.recordings import Recording, RecordingMetadata, get_first_frames, read_recording


def create_recording(sides):
    metadata = RecordingMetadata(player="mine", game_version="1.0", strength=13, sides=sides)
    return Recording(metadata, [np.array([[1, 2], [4, 0], [0, 5]], np.uint8), np.array([[6, 1]], np.uint8)])


def test_recording_round_trips_through_its_file():
    recording = create_recording(sides=[0, 1])
    Path("demo.npz").write_bytes(recording.serialize())
    loaded = read_recording("demo.npz")
    assert loaded.metadata == recording.metadata
    assert [keys.tolist() for keys in loaded.games] == [keys.tolist() for keys in recording.games]
    with np.load("demo.npz") as arrays:
        assert sorted(arrays) == ["about", "keys.0", "keys.1"]


def test_missing_file_is_rejected():
    with pytest.raises(InputError, match=r"demo\.npz does not exist"):
        read_recording("demo.npz")


def test_invalid_side_is_rejected_with_its_value():
    Path("demo.npz").write_bytes(create_recording(sides=[0, 2]).serialize())
    with pytest.raises(InputError, match=r"has sides \[2\]"):
        read_recording("demo.npz")


def test_frame_numbers_include_the_final_state_of_each_game():
    assert get_first_frames(create_recording(sides=[0, 1]).to_game_results()) == [0, 4]
