"""The champion's difficulty levels."""

import pytest

import bridge
from bridge import InputError
from bridge.core.engine import GameSetup
from bridge.evaluation.runner import play_game
from bridge.players.resolver import find_player
from bridge.policies.networks import NativeNetwork
from tests.helpers import CHASER, load_builtin_bot


@pytest.mark.slow
@pytest.mark.parametrize(("higher", "lower"), [("medium", "easy"), ("hard", "medium")])
def test_level_beats_next_lower_level(sim, higher, lower):
    players = (f"champion:level={higher}", f"champion:level={lower}")
    assert bridge.match(*players, engine="sim", game=sim.binary_path, points=10, seed=1).left_wins == 1


@pytest.mark.slow
@pytest.mark.parametrize("opponent", ["axji-0-2", "Union"])
def test_level_even_wins_about_half_of_points(opponent):
    assert 0.4 <= bridge.match("champion:level=even", opponent, engine="sim", points=40, seed=1).left_share <= 0.6


def test_level_easy_presses_keys_in_over_quarter_of_frames(sim):
    setup = GameSetup(find_player("champion:level=easy", {}), load_builtin_bot(sim, "Union"), points=3, record=True)
    assert play_game(sim, setup).key_array[:, 0].astype(bool).mean() > 0.25


@pytest.mark.parametrize(("level", "is_native"), [("easy", False), ("even", False), ("best", True)])
def test_only_level_without_noise_is_native(level, is_native):
    assert bool(NativeNetwork.from_bot(find_player(f"champion:level={level}", {}))) == is_native


def test_misspelled_level_is_rejected_with_suggestion():
    with pytest.raises(InputError, match="Did you mean 'easy'"):
        bridge.match("Champion:Level=eazy", "Union")


def test_uninstall_removes_level_but_requires_force_for_only_copy(installation, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("BLOBBY_GAME", str(installation.binary))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    path = bridge.install("champion:level=easy")
    assert path.name == "champion-easy.lua"
    assert bridge.uninstall("champion:level=easy") == path
    assert not path.exists()

    path.with_name("own.lua").write_text(CHASER)
    for reference in ("own", path.with_name("own.lua")):
        with pytest.raises(InputError, match="may be the only one"):
            bridge.uninstall(reference)
    with pytest.raises(InputError, match="Did you mean 'own'"):
        bridge.uninstall("owl")
    assert not bridge.uninstall("own", force=True).exists()
