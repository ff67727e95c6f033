"""`gauntlet`."""

import json
from pathlib import Path

import pytest

import bridge
from tests.helpers import IDLE_BOT, run_command


@pytest.mark.slow
def test_two_bots_are_rated_on_the_same_opponents(sim):
    Path("idle.lua").write_text(IDLE_BOT)
    arguments = ["Union", "idle.lua", "--points", 1, "--seed", 1, "--game", sim.binary_path, "--json"]
    result = json.loads(run_command("gauntlet", *arguments).stdout)
    for rating in (result, result["control"]):
        rated_names = [match["right"].removesuffix(" (2)") for match in rating["matches"]]
        assert sorted(rated_names + result["cannot_play"]) == sorted(sim.get_builtin_files("scripts"))
        shares = [0.5 if match["left_share"] is None else match["left_share"] for match in rating["matches"]]
        assert shares == sorted(shares)
        assert rating["share"] == pytest.approx(sum(shares) / len(shares))
    assert result["comparison"]["better"]
    assert result["control"]["matches"][0]["unfinished"][0]["message"].startswith("idle stalled")


@pytest.mark.slow
def test_a_rally_finishes_against_every_opponent():
    """With points=1 a game is stopped at 4,501 frames, which is less than most rallies of these bots on game 1.1."""
    result = bridge.gauntlet("reduced", points=1, seed=1, game="1.1.x")
    assert result.undecided == []
    assert max(game.frames for match in result.matches for game in match.games) > result.settings.frame_limit
    assert set(result.as_dict()["lua_runtime"].values()) == {"luajit"}
