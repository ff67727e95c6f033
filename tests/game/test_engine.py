"""The real game is reproducible, and isolated from the user's environment."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from bridge.core.engine import GameSetup
from bridge.core.players import Script
from bridge.evaluation.runner import play_game
from bridge.game import clock
from bridge.training.tabular.call_path_encoder import CallPathEncoder
from bridge.training.tabular.table import QTable
from tests.helpers import BUILTIN_BOTS, CHASER, create_bot, load_builtin_bot
from tests.lua_agents import create_q_learning_agent


@pytest.mark.parametrize("bot_names", list(zip(BUILTIN_BOTS[:3], BUILTIN_BOTS[:2:-1], strict=True)), ids="-".join)
def test_same_seed_gives_the_same_points(real, bot_names):
    game = GameSetup(*(load_builtin_bot(real, name) for name in bot_names), points=3, strength=20, seed=4)
    result = play_game(real, game)
    assert result.outcome == "finished"
    assert play_game(real, game).points == result.points


@pytest.mark.slow
def test_points_depend_on_the_seed_but_not_on_the_frame_rate(real_1_0):
    game = GameSetup(load_builtin_bot(real_1_0, "gintonicV9"), create_bot(CHASER), points=2, seed=1)
    uncapped_points = play_game(real_1_0, game).points
    assert play_game(replace(real_1_0, fps=1000), game).points == uncapped_points
    assert play_game(real_1_0, replace(game, seed=2)).points != uncapped_points


def create_agent_with_original_actions(base_bot, version):
    encoder = CallPathEncoder(base_bot, version, [0])  # with one action, the agent draws no random number
    source = replace(create_q_learning_agent("deferred"), encoder=encoder).render_bot(QTable()).source
    assert b"POSITIONS[action]" in source
    return Script("forced", source.replace(b"POSITIONS[action]", b"waiting_position"))


def test_contextual_agent_with_the_original_actions_plays_like_its_base_bot(real):
    game = GameSetup(load_builtin_bot(real), load_builtin_bot(real, "gintonicV9"), points=3, strength=20)
    result = play_game(real, replace(game, left=create_agent_with_original_actions(game.left, real.version)))
    assert result.points == play_game(real, game).points
    assert result.outcome == "finished"


def test_play_changes_neither_the_home_directory_nor_the_environment(real, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path.parent / "cache"))
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-9")
    monkeypatch.setenv("SDL_VIDEODRIVER", "wayland")
    original_environment = dict(os.environ)
    assert play_game(real, GameSetup(load_builtin_bot(real), create_bot(CHASER), points=1)).outcome == "finished"
    assert dict(os.environ) == original_environment
    assert not list(tmp_path.iterdir())


def test_accelerated_clock_changes_no_point_and_leaks_no_file(real, monkeypatch):
    if not clock.find_faketime_library():
        pytest.skip("libfaketime is not installed")
    game = GameSetup(load_builtin_bot(real, "hyp014"), load_builtin_bot(real, "Union"), points=3, strength=20, seed=5)
    assert clock.get_faketime_environment(game)
    game_pids = []
    # Disables the removal at the start of the match, so that only the one at its end remains.
    monkeypatch.setattr(clock, "remove_faketime_files", game_pids.append)
    accelerated_points = play_game(real, game).points
    assert not list(Path("/dev/shm").glob(f"*faketime_*_{game_pids[0]}"))

    monkeypatch.setattr(clock, "find_faketime_library", lambda: None)
    assert play_game(real, game).points == accelerated_points


def test_clock_is_not_accelerated_for_a_bot_that_reads_it():
    assert clock.get_faketime_environment(GameSetup(create_bot(CHASER), create_bot("t = getGameTime()"))) == {}
