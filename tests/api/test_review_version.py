"""`review` simulates the game version of the recording."""

import pytest

import bridge
from bridge.core.errors import InputError


def test_review_uses_the_version_of_the_recording(installation, on_1_0, monkeypatch):
    bridge.record("axji-0-2", "demo.npz", frames=500, seed=1, game=installation.binary)
    monkeypatch.setattr("bridge.api.recording.review_recording", lambda recording, simulator, *_: simulator.version)
    assert bridge.review("demo.npz") == installation.version
    with pytest.raises(InputError, match=f"the recording needs game {installation.version}"):
        bridge.review("demo.npz", game="1.1.x" if installation.version == "1.0" else "1.0")
