"""Bots on LuaJIT: they play as on the game's Lua, or else they do not run on it."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bridge
from bridge.core.engine import GameSetup
from bridge.evaluation.engines import open_engine
from bridge.evaluation.runner import play_game
from bridge.players.resolver import load_player
from bridge.training.registry import list_builtin_configs, read_agent_config
from tests.helpers import CHASER, create_chaser, load_builtin_bot, run_command

TABULAR_AGENTS = [name for name in list_builtin_configs() if read_agent_config(name)["learner"] == "tabular"]
# In Lua 5.2 and 5.3 a chunk can have 255 upvalues, and in LuaJIT 60.
NAMES = [f"v{index}" for index in range(70)]
TOO_MANY_UPVALUES = f"local {', '.join(NAMES)}; (function() return {', '.join(NAMES)} end)()"


@pytest.fixture
def jit_sim(installation):
    return open_engine("sim", game=installation.binary, jit=True)


def assert_same_play(engine, bot, frame_count):
    """Play `bot` on each side and on both runtimes, and compare the keys, the points and the error counts."""
    opponent = load_builtin_bot(engine)
    for side, strength in ((0, 13), (1, 20)):
        outcomes = []
        for runtime in ("lua", "luajit"):
            player = replace(bot, lua_runtime=runtime)
            players = (opponent, player) if side else (player, opponent)
            setup = GameSetup(*players, 1000, strength, seed=side + 1, frame_limit=frame_count, record=True)
            result = play_game(engine, setup)
            assert result.lua_runtimes[side] == runtime, bot.name
            outcomes.append((result.keys, result.points, result.count_errors(side)))
        assert outcomes[0] == outcomes[1], bot.name


@pytest.mark.slow
def test_every_builtin_bot_plays_the_same_frames(jit_sim):
    for name in jit_sim.get_builtin_files("scripts"):
        assert_same_play(jit_sim, load_builtin_bot(jit_sim, name), 10_000)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["champion", "champion:level=even"])
def test_champion_plays_the_same_frames(jit_sim, name):
    assert_same_play(jit_sim, load_player(name, jit_sim), 5_000)


@pytest.mark.slow
@pytest.mark.parametrize("agent", TABULAR_AGENTS)
def test_tabular_agent_learns_the_same_table(installation, agent):
    options = {"engine": "sim", "frames": 40_000, "test_games": 0, "seed": 1, "game": installation.binary}
    exact, fast = (bridge.train(agent, jit=jit, **options) for jit in (False, True))
    assert set(exact.evaluation.lua_runtime.values()) == {"lua"}
    assert set(fast.evaluation.lua_runtime.values()) == {"luajit"}
    tables = [json.loads((result.folder / "learned.json").read_text())["table"] for result in (exact, fast)]
    assert tables[0]["rows"]
    assert tables[0] == tables[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "options"),
    [
        ("linear", {"envs": 32, "steps": 8_000}),
        ("dqn", {"envs": 32, "steps": 8_000}),
        ("ppo", {"envs": 32, "steps": 8_000}),
        ("clone", {"teacher": "Union", "opponent": "axji-0-2", "frames": 4_000, "updates": 20}),
        ("tree", {"teacher": "Union", "opponent": "axji-0-2", "frames": 4_000, "rounds": 1}),
        ("nearest", {"teacher": "Union", "opponent": "axji-0-2", "frames": 4_000, "rounds": 1}),
    ],
)
def test_exported_policy_plays_the_same_frames(jit_sim, agent, options):
    bot = bridge.train(agent, test_games=0, seed=1, game=jit_sim.binary_path, **options).bot
    assert_same_play(jit_sim, load_player(bot, jit_sim), 3_000)


@pytest.mark.parametrize(
    "statement",
    [
        "if math.max(0 / 0, 1) == 1 or math.min(2, 0 / 0, 3) == 2 then jump() end",
        "if math.atan(1, -1) > 2 then jump() end",
        "if estimx(nil) > estimx('20') then jump() end",  # some built-in bots pass no frame count
        "moveto(1, ballx()) math.max(1, nil)",
        "_ENV.count = (count or 0) + 1 if count % 50 == 0 then jump() end",
    ],
)
def test_differences_of_luajit_are_hidden(jit_sim, statement):
    assert_same_play(jit_sim, create_chaser(statement), 600)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [("", "luajit"), (TOO_MANY_UPVALUES, "lua"), ("local _ENV = _ENV", "lua")],
)
def test_bot_that_luajit_cannot_load_runs_on_lua(jit_sim, statement, expected):
    assert jit_sim.select_lua_runtime(create_chaser(statement)) == expected


def test_bot_that_presses_other_keys_runs_on_lua():
    engine = open_engine("sim", game="1.1.x", jit=True)
    assert engine.select_lua_runtime(create_chaser("if 4 / 2 .. '' == '2' then jump() end")) == "lua"


def test_pinned_bot_that_luajit_cannot_load_runs_on_lua(jit_sim):
    bot = replace(create_chaser(TOO_MANY_UPVALUES), lua_runtime="luajit")
    assert play_game(jit_sim, GameSetup(bot, bot, points=1)).lua_runtimes == ("lua", "lua")


def test_match_is_exact_by_default_and_names_each_runtime():
    bots = (create_chaser(""), create_chaser(TOO_MANY_UPVALUES, "large"))
    assert bridge.match(*bots, engine="sim", points=1).lua_runtime == {"left": "lua", "right": "lua"}
    result = bridge.match(*bots, engine="sim", points=1, games=2, jobs=1, jit=True)
    assert result.as_dict()["lua_runtime"] == {"left": "luajit", "right": "lua"}
    assert "bots ran on LuaJIT, except for large" in str(result)


def test_check_says_whether_the_bot_runs_on_luajit():
    Path("mine.lua").write_text(CHASER)
    assert "mine plays on LuaJIT" in run_command("check", "mine.lua", "--jit").stdout


def test_jit_is_refused_on_the_real_game():
    with pytest.raises(bridge.InputError, match="--jit requires --engine sim"):
        bridge.match("reduced", "reduced", jit=True)
    with pytest.raises(bridge.InputError, match="jit=True has no effect with engine=game"):
        bridge.train("deferred", jit=True)


def test_environments_have_the_same_trajectories(installation):
    actions = np.random.default_rng(0).integers(0, 6, (400, 8))
    trajectories = []
    for jit, runtime in ((False, "lua"), (True, "luajit")):
        env = bridge.BlobbyVectorEnv(8, ["reduced", "Union"], game=installation.binary, court="random", jit=jit)
        env.reset(seed=1)
        trajectories.append([env.step(step_actions)[0] for step_actions in actions])
        assert env.lua_runtime == {"reduced": runtime, "Union": runtime}
    assert np.array_equal(*trajectories)
