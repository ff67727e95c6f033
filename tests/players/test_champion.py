"""The champion and its ball tracker."""

from dataclasses import replace

import numpy as np
import pytest

import bridge
from bridge.core.engine import GameSetup
from bridge.evaluation.engines import open_engine
from bridge.players.resolver import find_player
from bridge.policies.lua_export import render_network_bot
from bridge.policies.networks import NativeNetwork
from bridge.reporting.replays import play_traced_game
from tests.helpers import load_builtin_bot, replay_states
from tests.policies.helpers import replace_once

COURT_WIDTH = 800


def create_instrumented_champion(statement):
    """Return the champion with a Lua statement that runs in each frame, after the ball is tracked."""
    champion = find_player("champion", {})
    anchor = b"  if is_skipped then"
    return replace(champion, source=replace_once(champion.source, anchor, statement + b"\n" + anchor))


def create_ball_printing_champion():
    return create_instrumented_champion(b"local _ = (debug or print)(ballx())")


def get_prints(traced, side):
    return [event for event in traced.trace_events if (event.side, event.kind) == (side, "print")]


@pytest.mark.slow
def test_champion_beats_bot_that_it_never_trained_against(real):
    result = bridge.match("champion", "old/hyperion6", game=real.binary_path, points=5, games=2, seed=1)
    assert result.left_wins == 2
    assert result.right_points <= 2
    assert result.unfinished == []


@pytest.mark.slow
def test_tracked_ball_is_true_ball_despite_handicap(sim):
    setup = GameSetup(create_ball_printing_champion(), load_builtin_bot(sim, "old/hyperion6"), seed=1)
    traced = play_traced_game(sim, setup, lambda progress: progress.frames > 6000)
    states = replay_states(traced.key_array, sim.version)
    perceived_x = np.frombuffer(traced.perceptions, np.float32).reshape(-1, 2, 4)[:, 0, 1]
    prints = [event for event in get_prints(traced, 0) if states[event.frame].live]
    tracked_error_rate = np.mean([abs(float(event.text) - states[event.frame].ball_x) > 1 for event in prints])
    perceived_error_rate = np.mean([abs(perceived_x[event.frame] - states[event.frame].ball_x) > 1 for event in prints])
    assert tracked_error_rate < 0.01
    assert perceived_error_rate > 0.03


@pytest.mark.slow
def test_tracked_ball_stays_accurate_in_both_courts_in_self_play(on_1_0):
    """If both blobs touch the ball, the left one collides first, and game 1.0 does not tell a bot its court."""
    sim = open_engine("sim")
    champion = create_ball_printing_champion()
    setup = GameSetup(champion, champion, points=500, seed=1)
    traced = play_traced_game(sim, setup, lambda progress: progress.frames > 20_000)
    states = replay_states(traced.key_array, sim.version)
    for side in (0, 1):
        prints = [event for event in get_prints(traced, side) if states[event.frame].live]
        tracked_x = np.array([abs(COURT_WIDTH * side - float(event.text)) for event in prints])
        true_x = np.array([states[event.frame].ball_x for event in prints])
        assert np.mean(abs(tracked_x - true_x) > 3) < 0.02


@pytest.mark.parametrize("strength", [0, 25])
@pytest.mark.slow
def test_champion_detects_skipped_frames(sim, strength):
    champion = create_instrumented_champion(b"if is_skipped then (debug or print)(1) end")
    setup = GameSetup(champion, load_builtin_bot(sim, "Union"), strength=(strength, 0), seed=1)
    traced = play_traced_game(sim, setup, lambda progress: progress.frames > 3000)
    assert bool(get_prints(traced, 0)) == (strength > 0 and sim.version != "1.0")


def test_native_champion_plays_as_its_lua_and_edited_champion_runs_as_lua():
    champion = find_player("champion", {})
    network = NativeNetwork.from_bot(champion)
    greedy_source = render_network_bot(network.layers, network.config.model_copy(update={"temperature": 0.0}), {})
    edited_source = replace_once(greedy_source, b"IDLE_SERVE_FRAMES = 600", b"IDLE_SERVE_FRAMES = 601")
    native_env = bridge.BlobbyEnv(replace(champion, source=greedy_source), random_starts=1)
    lua_env = bridge.BlobbyEnv(replace(champion, source=edited_source), random_starts=1)
    for seed in range(5):
        native_env.reset(seed=seed)
        lua_env.reset(seed=seed)
        assert all(np.array_equal(native_env.step(1)[0], lua_env.step(1)[0]) for _ in range(12))
    assert lua_env.lua_runtime and not native_env.lua_runtime
