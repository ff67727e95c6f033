"""`doctor` and `install`."""

from pathlib import Path

import pytest

import bridge
from bridge.core.errors import BridgeError, InputError
from tests.helpers import CHASER


def test_install_writes_to_the_directory_of_the_version_and_overwrites_only_with_force(
    installation, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    Path("mine.lua").write_text(CHASER, encoding="utf-8-sig")
    path = bridge.install("mine.lua", game=installation.binary)
    user_directory = ".blobby" if installation.version == "1.0" else ".local/share/blobby"
    assert path == tmp_path / user_directory / "scripts/mine.lua"
    assert path.read_text() == CHASER

    Path("mine.lua").write_text(CHASER + "-- changed")
    for name in ("mine", "reduced"):
        with pytest.raises(InputError, match="already has"):
            bridge.install("mine.lua", name=name, game=installation.binary)
    assert bridge.install("mine.lua", force=True, game=installation.binary).read_text().endswith("changed")


def test_doctor_reports_a_missing_xvfb_and_plays_no_point(monkeypatch):
    def raise_missing_xvfb():
        raise BridgeError("Xvfb was not found")

    monkeypatch.setattr("bridge.evaluation.system_check.find_xvfb", raise_missing_xvfb)
    result = bridge.doctor()
    assert list(result.findings) == ["game", "bots", "rules", "Xvfb"]
    assert result.findings["Xvfb"] == "Xvfb was not found"
    assert (result.failed, result.as_dict()["ready"]) == (True, False)
