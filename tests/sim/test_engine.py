import subprocess
import sys
from dataclasses import replace

import pytest

import bridge
from bridge.core.engine import MAX_SERVE_FRAMES, GameSetup
from bridge.core.events import LEFT
from bridge.evaluation.runner import play_game
from tests.game.test_engine import create_agent_with_original_actions
from tests.helpers import BUILTIN_BOTS, CHASER, IDLE_BOT, create_bot, load_builtin_bot


@pytest.mark.parametrize("name", BUILTIN_BOTS)
@pytest.mark.slow
def test_contextual_agent_forced_to_original_actions_equals_base_bot(sim, name):
    game = GameSetup(load_builtin_bot(sim, name), load_builtin_bot(sim, "axji-0-2"), points=3, rally_limit=8_000)
    forced_game = replace(game, left=create_agent_with_original_actions(game.left, sim.version))
    assert play_game(sim, forced_game).points == play_game(sim, game).points


def test_player_who_does_not_serve_forfeits(sim):
    *_, end = sim.play(GameSetup(create_bot(IDLE_BOT), create_bot(CHASER)))
    assert (end.outcome, end.frame, end.forfeiting_side) == ("stalled", MAX_SERVE_FRAMES, LEFT)


def test_rally_limit_ends_game_without_forfeit(sim):
    *_, end = sim.play(GameSetup(create_bot(IDLE_BOT), create_bot(CHASER), rally_limit=50))
    assert (end.outcome, end.frame, end.forfeiting_side) == ("endless", 50, None)


def test_simulator_runs_without_installed_game(monkeypatch, tmp_path):
    monkeypatch.delenv("BLOBBY_GAME", raising=False)
    monkeypatch.setattr("shutil.which", lambda *args, **options: None)
    (tmp_path / "mine.lua").write_text(CHASER)
    assert bridge.match("mine.lua", "mine.lua", engine="sim", points=2).frames > 0
    assert bridge.BlobbyEnv("mine.lua").reset()[0].shape == (17,)
    assert bridge.train("pure", engine="sim", opponent="mine.lua", points=2).test.settings.engine == "sim"


def test_training_in_real_game_does_not_import_numba():
    code = "import bridge, sys; bridge.train('pure', points=1, test_games=0); assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
