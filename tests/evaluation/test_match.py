"""`match`: its JSON result, sequential stopping, forfeits and repeated play."""

import json
from functools import partial
from pathlib import Path

import pytest

import bridge
from tests.helpers import CHASER, IDLE_BOT, run_command


def test_json_counts_wins_by_bot_in_either_court():
    Path("mine.lua").write_text(CHASER)
    process = run_command("match", "mine.lua", "reduced", "--games", 2, "--points", 4, "--seed", 1, "--json")
    result = json.loads(process.stdout)
    assert (result["left_wins"], result["right_wins"]) == (0, 2)
    assert result["verdict"] == "right is better"
    assert {"left_points", "right_points", "frames", "seconds", "game_version", "interval"} <= set(result)


def test_rallies_name_the_server_and_winner_by_bot_in_either_court():
    match = bridge.match("reduced", "axji-0-2", games=2, points=5, seed=1)
    result = json.loads(json.dumps(match.as_dict()))
    rallies = result["rallies"]
    assert sum(rally["winner"] == "left" for rally in rallies) == result["left_points"] == 10
    assert sum(rally["frames"] for rally in rallies) == result["frames"]
    first_servers = [next(rally["server"] for rally in rallies if rally["game"] == number) for number in (1, 2)]
    assert first_servers == ["left", "right"]
    serve_results = [rally["winner"] == "left" for rally in rallies if rally["server"] == "left"]
    assert f"reduced won {sum(serve_results)} of {len(serve_results)} on serve" in str(match)


def test_sequential_match_stops_once_the_verdict_is_decided():
    match = bridge.match("reduced", "axji-0-2", engine="sim", sequential=True, seed=1)
    assert match.verdict == "left is better"
    assert len(match.games) == 2


def test_bot_that_never_serves_forfeits():
    Path("idle.lua").write_text(IDLE_BOT)
    match = bridge.match("idle.lua", "Union", engine="sim", points=7)
    assert (match.left_points, match.right_points, match.right_wins) == (0, 7, 1)
    assert "idle stalled" in str(match)


@pytest.mark.parametrize("engine", ["game", "sim"])
def test_repeated_games_count_once(installation, engine):
    # With this serve a game ends 4:0. With its own, CHASER ties against itself only after 170,000 frames.
    source = CHASER.replace("ballx() - 25", "ballx() - 15")
    Path("mine.lua").write_text(source)
    Path("copy.lua").write_text(source + "-- a copy")
    play_deterministic_match = partial(
        bridge.match,
        "mine.lua",
        "copy.lua",
        engine=engine,
        game=installation.binary,
        strength=0 if installation.version == "1.0" else 13,  # the handicap is random only on game 1.0
        points=4,
        rally_limit=4000,
    )
    two_games = play_deterministic_match(games=2)
    assert play_deterministic_match(games=6).interval == two_games.interval

    sequential = play_deterministic_match(sequential=True)
    assert len(sequential.games) == 6
    assert sequential.effective_sample == two_games.effective_sample
    assert sequential.verdict == "undecided"
    assert "repeated earlier play" in str(sequential)


def test_cycle_of_rallies_counts_once(real_1_0):
    Path("mine.lua").write_text(CHASER)
    Path("idle.lua").write_text(IDLE_BOT)
    match = bridge.match("mine.lua", "idle.lua", engine="sim", game=real_1_0.binary_path, strength=0, points=500)
    low, _ = match.interval
    assert match.repeated_points > 490
    assert low < 0.8
