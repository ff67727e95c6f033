import shutil
from pathlib import Path

import pytest

import bridge
from bridge.core.errors import BridgeError, InputError
from bridge.game.installation import FLATPAK_ID, find_installation
from tests.conftest import require_installation
from tests.helpers import run_command


def copy_installation(installation, binary, data_directory):
    binary.parent.mkdir(parents=True)
    shutil.copy(installation.binary, binary)
    data_directory.parent.mkdir(parents=True)
    data_directory.symlink_to(installation.data_directory)


def test_directory_without_a_game_is_rejected(tmp_path):
    with pytest.raises(InputError, match="no game at"):
        find_installation(tmp_path)


def test_unsupported_version_is_rejected(tmp_path):
    (tmp_path / "blobby").write_bytes(b"\0Blobby Volley 2 Version 0.9c\0")
    with pytest.raises(BridgeError, match=r"version 0\.9c is not supported"):
        find_installation(tmp_path)


def test_installation_is_found_by_version():
    assert find_installation("1.1.x").api_version.name == "1.1"
    with pytest.raises(InputError, match=r"game 1\.2 is not installed; this machine has"):
        find_installation("1.2")


def test_out_of_source_build_uses_the_data_of_its_source_tree(tmp_path):
    installation = require_installation("1.1")
    copy_installation(installation, tmp_path / "build/src/blobby", tmp_path / "source/data")
    Path("build/CMakeCache.txt").write_text(f"A:B=c\nCMAKE_HOME_DIRECTORY:INTERNAL={tmp_path}/source\n")
    assert find_installation("build").data_directory == installation.data_directory


def test_install_uses_the_flatpak_if_there_is_no_other_game(tmp_path, monkeypatch):
    prefix = tmp_path / ".local/share/flatpak/app" / FLATPAK_ID / "current/active/files"
    copy_installation(require_installation("1.1"), prefix / "bin/blobby", prefix / "share/blobby")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    monkeypatch.delenv("BLOBBY_GAME", raising=False)
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    assert bridge.install("champion") == tmp_path / ".var/app" / FLATPAK_ID / "data/blobby/scripts/champion.lua"


def test_doctor_plays_a_point():
    process = run_command("doctor")
    assert process.returncode == 0
    assert "ready: it played a point" in process.stdout
