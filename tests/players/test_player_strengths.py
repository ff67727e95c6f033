"""A separate `strength` for each player."""

import json

import pytest

import bridge
from bridge import InputError
from bridge.core.engine import GameSetup
from bridge.evaluation.runner import play_game
from tests.helpers import load_builtin_bot, run_command


def test_simulator_matches_real_game_with_unequal_strengths(real, sim):
    bot = load_builtin_bot(real, "Union")
    setup = GameSetup(bot, bot, points=2, strength=(3, 25), seed=1)
    assert play_game(real, setup).points == play_game(sim, setup).points


@pytest.mark.slow
def test_strength_follows_player_when_courts_are_swapped(real):
    arguments = ["--strength", "25,0", "--games", 2, "--points", 5, "--seed", 1, "--game", real.binary_path, "--json"]
    result = json.loads(run_command("match", "Union", "Union", *arguments).stdout)
    assert result["strength"] == [25, 0]
    assert result["right_wins"] == 2


@pytest.mark.parametrize("strength", ["1,2,3", "26,0", "a", "", True])
def test_invalid_strength_is_rejected(strength):
    with pytest.raises(InputError, match="one for each bot, such as 0,13"):
        bridge.match("Union", "Union", strength=strength)
