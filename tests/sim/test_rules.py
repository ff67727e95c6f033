"""Rules scripts: the simulator equals the real game, and every command that plays takes them."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bridge
from bridge.core.engine import GameSetup
from bridge.core.players import Script
from bridge.evaluation.engines import load_rules, open_engine
from bridge.evaluation.runner import play_game
from bridge.replays.rallies import replay_rallies
from tests.evaluation.test_rallies import BACKWARD_SERVE_BOT, RANDOM_BOT
from tests.helpers import CHASER, create_bot, load_builtin_bot

# Each hook mixes all that it can read into the keys, so any difference between the engines changes the play.
OBSERVING_RULES = b"""
local hash = 0
local function hash_event(event, side)
  local values = {event, side, ballx(), bally(), bspeedx(), bspeedy(), servingplayer(), isgamerunning() and 1 or 0}
  for player = LEFT_PLAYER, RIGHT_PLAYER do
    for _, value in iterate_list({posx(player), posy(player), speedx(player), speedy(player), touches(player),
      launched(player) and 1 or 0, (get_score or getScore)(player)}) do values[#values + 1] = value end
  end
  for _, value in iterate_list(values) do hash = (hash * 31 + math.floor(value * 64)) % 1000003 end
end
function iterate_list(list)
  return function(_, index) if list[index + 1] then return index + 1, list[index + 1] end end, list, 0
end
function OnGame() hash_event(1, 0) end
function OnBallHitsWall(side) hash_event(2, side) score(side, hash % 3 - 1) hash_event(2, side) end
function OnBallHitsNet(side) hash_event(3, side) if hash % 2 == 0 then mistake(LEFT_PLAYER, RIGHT_PLAYER, 2) end end
function OnBallHitsPlayer(side)
  hash_event(4, side) if touches(side) > 2 then mistake(side, side, 0) end hash_event(4, side)
end
function OnBallHitsGround(side) hash_event(5, side) if hash % 3 > 0 then mistake(side, opponent(side), 1) end end
function HandleInput(side, left, right, jump)
  if isgamerunning() then hash_event(6, side) end
  return left and (hash + math.random(9)) % 5 > 0, right, jump
end
"""


def summarize_game(result):
    errors = [(error.side, error.line, error.count) for error in result.errors]
    keys = result.keys[: 2 * result.frames]
    return result.outcome, result.frames, result.score, result.target, result.points, result.rallies, keys, errors


def assert_same_on_all_engines(real, setup):
    """Return the real game's result, after comparing it with the simulator's on both runtimes."""
    setup = replace(setup, record=True)
    expected = play_game(real, setup)
    for jit in (False, True):
        actual = play_game(open_engine("sim", game=real.binary_path, jit=jit), setup)
        assert summarize_game(actual) == summarize_game(expected), setup.rules.name
    return expected


@pytest.mark.slow
def test_every_shipped_rules_file_plays_the_same_frames(real):
    for name in [*real.get_builtin_files("rules"), "side_out"]:
        rules = load_rules(name, real) or Script(name, real.get_builtin_files("rules")[name])
        for left in (create_bot(RANDOM_BOT), load_builtin_bot(real, "Union")):
            setup = GameSetup(left, create_bot(RANDOM_BOT), points=20, seed=2, rules=rules, frame_limit=20_000)
            result = assert_same_on_all_engines(real, setup)
            replayed = replay_rallies(result.key_array[: result.frames], real.version, result.rules_setup)
            assert [item.rally for item in replayed if item.rally] == result.rallies, name


def test_hooks_see_the_same_values(real):
    bot = create_bot(RANDOM_BOT)
    setup = GameSetup(bot, bot, points=100, seed=1, rules=Script("observer", OBSERVING_RULES), frame_limit=15_000)
    result = assert_same_on_all_engines(real, setup)
    assert result.errors == []
    assert len(result.rallies) > 10


@pytest.mark.parametrize(
    "source",
    [
        "function OnGame() if isgamerunning() then return undefined + 1 end end",
        "function IsWinning(left, right) return left > undefined end",
        "function OnBallHitsWall() undefined() end",
        "function HandleInput(side, ...) if isgamerunning() and side == 0 then undefined() end return ... end",
    ],
)
def test_error_names_the_rules_file_and_no_bot_forfeits(real, source):
    Path("mine.lua").write_text("\n" + source)
    bot = create_bot(RANDOM_BOT)
    result = assert_same_on_all_engines(real, GameSetup(bot, bot, points=4, rules=load_rules("mine.lua", real)))
    assert (result.outcome, result.forfeiting_side) == ("finished", None)
    match = bridge.match(bot, bot, engine="sim", points=15, seed=1, rules="mine.lua", game=real.binary_path)
    assert "error in the rules script mine.lua, line 2" in str(match)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["game", "sim"])
def test_endless_loop_in_the_rules_is_not_blamed_on_a_bot(installation, engine):
    Path("mine.lua").write_text("function OnBallHitsPlayer() while true do end end")
    result = bridge.match("Union", "Union", engine=engine, rules="mine.lua", game=installation.binary)
    assert [(game.outcome, game.forfeiting_side) for game in result.games] == [("hung", None)]
    assert "the rules script mine.lua hung" in str(result)


def test_rules_get_no_internal_function(sim):
    source = (
        b"function OnGame() if write_rules_value or read_rules_value or os or load or moveto then undefined() end end"
    )
    bot = create_bot(CHASER)
    assert play_game(sim, GameSetup(bot, bot, rules=Script("mine", source), frame_limit=9)).errors == []


@pytest.mark.parametrize("amount", ["1e300", "0 / 0", "-math.huge"])
def test_absurd_amount_leaves_the_score_finite(sim, amount):
    rules = Script("mine", f"SCORE_TO_WIN = {amount} function OnGame() score(0, {amount}) end".encode())
    bot = create_bot(CHASER)
    assert play_game(sim, GameSetup(bot, bot, rules=rules, frame_limit=9)).score in [(0, 0), (2**24, 0)]


def test_game_in_which_nobody_can_score_ends(sim):
    bot = create_bot(BACKWARD_SERVE_BOT)
    result = bridge.match(bot, bot, engine="sim", rules="side_out", strength=0, game=sim.binary_path)
    assert (result.games[0].outcome, result.left_points, result.right_points) == ("tied", 0, 0)
    assert "no point was scored in 200 rallies" in str(result)


def test_match_gives_the_rallies_and_the_score():
    result = bridge.match("Union", "axji-0-2", engine="sim", rules="side_out", points=30, seed=1)
    assert result.rally_count == len(result.rallies) > result.left_points + result.right_points
    assert result.as_dict()["left_share"] == result.left_rallies / result.rally_count
    assert f"{result.left_rallies}:{result.right_rallies} in rallies" in str(result)


def test_environment_rewards_a_rally_without_a_point(installation):
    env = bridge.BlobbyVectorEnv(8, rules="side_out", episode="match", points=2, game=installation.binary)
    env.reset(seed=1)
    steps = [env.step(actions) for actions in np.random.default_rng(0).integers(0, 6, (1500, 8))]
    final_scores = np.concatenate([info["score"][terminated] for _, _, terminated, _, info in steps])
    assert len(final_scores) and (abs(final_scores[:, 0] - final_scores[:, 1]) >= 2).all()
    scores = np.array([info["score"].sum(axis=1) for *_, info in steps])
    rewards = np.array([reward for _, reward, *_ in steps])
    assert ((np.diff(scores, axis=0) == 0) & (rewards[1:] != 0)).any()


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["pure", "deferred", "flappy", "contextual"])
def test_learner_counts_rallies_and_learns_the_same_on_both_engines(installation, agent):
    options = {
        "rules": "side_out",
        "opponent": "Union",
        "strength": 25,
        "rallies": 24,
        "seed": 1,
        "game": installation.binary,
    }
    real, simulated = (bridge.train(agent, engine=engine, test_games=0, **options) for engine in ("game", "sim"))
    assert real.bot.read_bytes() == simulated.bot.read_bytes()
    with (real.folder / "points.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 24 > int(rows[-1]["agent_score"]) + int(rows[-1]["opponent_score"])


@pytest.mark.slow
def test_run_resumes_with_its_copy_of_the_rules(real_rendering):
    Path("mine.lua").write_bytes(load_rules("side_out", open_engine("sim")).source)
    options = {"engine": "sim", "opponent": "axji-0-2", "test_points": 1, "test_games": 1}
    bridge.train("deferred", rules="mine.lua", rallies=5, out="run", **options)
    Path("mine.lua").write_text("-- edited")
    with pytest.raises(bridge.InputError, match="mine has changed"):
        bridge.train("deferred", rules="mine.lua", rallies=9, out="run", resume=True)
    Path("mine.lua").unlink()
    assert bridge.train("deferred", rallies=9, out="run", resume=True).test.rules == "mine.lua"


@pytest.mark.slow
def test_other_commands_take_rules():
    assert bridge.check("Union", rules="side_out").ok
    assert "of the rallies" in str(bridge.gauntlet("axji-0-2", rules="one_hit_wonder", points=1, seed=1))
    assert bridge.watch("Union", "axji-0-2", rules="tennis", points=2, out="match.html").exists()
    recording = bridge.record("axji-0-2", "demo.npz", rules="one_hit_wonder", frames=3_000, seed=1)
    assert "second touch" in str(bridge.review(recording, against="Union")) + Path("demo.npz.html").read_text()
    assert bridge.train("tree", rounds=1, recording=recording, test_games=0).bot.exists()
