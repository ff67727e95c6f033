"""An unusable game or library on the machine changes no result."""

import os
from pathlib import Path

import bridge
from bridge.core.engine import GameSetup
from bridge.evaluation.runner import play_game
from bridge.game import clock
from tests.helpers import CHASER, create_bot, load_builtin_bot


def test_unsupported_game_on_the_path_is_ignored(installation, monkeypatch):
    binary = Path("blobby").absolute()
    binary.write_text("Blobby Volley 2 Version 0.9c")
    binary.chmod(0o755)
    monkeypatch.setenv("PATH", f"{binary.parent}:{os.environ['PATH']}")
    result = bridge.match("axji-0-2", "Union", engine="sim", points=1, game=installation.version)
    assert result.game_version == installation.version
    assert not bridge.match("axji-0-2", "Union", engine="sim", points=1).failed


def test_libfaketime_that_does_not_load_changes_no_result(real, sim, monkeypatch):
    library = Path("libfaketime.so.1").absolute()
    library.write_text("not a library")
    assert not clock.changes_clock(library)
    monkeypatch.setattr(clock, "find_faketime_library", lambda: library)  # as if only the game could not load it
    setup = GameSetup(create_bot(CHASER), load_builtin_bot(sim), points=1)
    assert play_game(real, setup).points == play_game(sim, setup).points
