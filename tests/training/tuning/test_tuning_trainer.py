"""The agent `contextual`, and the other configs with `hold: rally`."""

import re
from pathlib import Path

import numpy as np
import pytest

import bridge
from bridge.core.engine import GameSetup
from bridge.evaluation.runner import play_game
from bridge.training.config_builder import build_training_config
from bridge.training.registry import read_agent_config
from bridge.training.tabular.checkpoint import Checkpoint
from bridge.training.tabular.table import QTable, Row
from bridge.training.tuning.agent import TuningAgent
from bridge.training.tuning.screening import ban_forfeiting_actions
from tests.helpers import CHASER, create_bot, create_chaser
from tests.lua_agents import ScriptedGame

# It walks to the net before each serve, so it stalls if the target of moveto(400) is too small.
STALLING_BOT = CHASER.replace(
    "function OnServe(ready)\n",
    """function OnServe(ready)
  reached_net = reached_net or posx() >= 360
  if not reached_net then moveto(400) return end
""",
).replace("function OnGame()\n", "function OnGame()\n  reached_net = false\n")
LOOPING_BOT = create_chaser("local step = ballx() * 0 + 3 if step < 2 then while true do end end").source.decode()
RECURSING_BOT = (
    "local function recurse(step) return step < 2 and 1 + recurse(step) or 0 end\n"
    + create_chaser("recurse(ballx() * 0 + 3)").source.decode()
)


def create_tuning_agent(base, **overrides):
    config = build_training_config(read_agent_config("contextual") | {"macro_actions": False}, overrides)
    return TuningAgent.from_config(config, {"reduced": create_bot(base)}, "1.0")


@pytest.mark.slow
def test_builtin_config_learns_to_beat_base_bot(on_1_0):
    result = bridge.train("contextual", engine="sim", seed=1)
    assert result.test.settings.engine == "game"
    assert result.test.left_share > 0.75
    assert result.verdict.startswith("Learning helped: trained, it took")
    assert 0.5 <= result.training["base_action_rate"] < 0.9
    lines = result.bot.read_text(encoding="latin-1").splitlines()
    changes = re.findall(r"^--   .*, line (\d+): (?:wait at|\w+) -?([\d.]+), was", "\n".join(lines[:80]), re.MULTILINE)
    assert changes
    assert all(value in lines[int(line) - 1] for line, value in changes)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "base"),
    [
        pytest.param("contextual", STALLING_BOT, id="stall"),
        pytest.param("deferred", STALLING_BOT, id="deferred"),
        pytest.param("contextual", LOOPING_BOT, id="hang"),
        pytest.param("contextual", RECURSING_BOT, id="recursion"),
    ],
)
def test_value_that_stalls_or_hangs_base_bot_discards_no_game(installation, agent, base):
    Path("base.lua").write_text(base)
    overrides = {"engine": "sim", "rallies": 300, "test_games": 2, "test_points": 5, "seed": 1}
    result = bridge.train(agent, base="base.lua", opponent="base.lua", game=installation.binary, **overrides)
    checkpoint = Checkpoint.model_validate_json((result.folder / "learned.json").read_text())
    assert checkpoint.rally_count == 300
    assert not any(game.lost for game in checkpoint.games)
    assert result.test.unfinished == []


def test_unconfirmed_candidate_does_not_replace_base_bot():
    Path("base.lua").write_text(CHASER)
    overrides = {"engine": "sim", "rallies": 300, "test_games": 1, "test_points": 1, "seed": 1}
    result = bridge.train("contextual", base="base.lua", opponent="base.lua", **overrides)
    assert result.bot.read_text() == CHASER
    assert "kept as it was" in result.verdict
    assert (result.folder / "candidate.lua").read_text() != CHASER


@pytest.mark.slow
def test_adaptive_bot_improves_within_one_match_and_prints_nothing(on_1_0):
    result = bridge.train("contextual", rallies=2, base="axji-0-2", opponent="axji-0-2", test_games=0, seed=1)
    (game,) = bridge.match(result.folder / "adaptive.lua", "axji-0-2", points=500, seed=1).games
    initial_opponent_share = np.mean(game.point_winners[:200])
    final_opponent_share = np.mean(game.point_winners[-200:])
    assert final_opponent_share < initial_opponent_share - 0.05
    assert (game.output[0], game.errors) == ([], [])


@pytest.mark.parametrize("overrides", [{}, {"gamma": 1, "step_reward": 0}, {"exploration": "thompson"}])
@pytest.mark.slow
def test_deferred_with_hold_rally_tunes_three_positions(overrides):
    result = bridge.train(
        "deferred", hold="rally", engine="sim", rallies=20, strength=25, test_games=0, seed=1, **overrides
    )
    assert result.training["choices"] == 3
    assert result.troubles == {}
    assert bridge.check(result.folder).ok


@pytest.mark.parametrize("exploration", ["greedy", "thompson"])
def test_trace_hook_receives_selected_value_once_per_rally(exploration):
    agent = create_tuning_agent(CHASER, exploration=exploration, actions="waiting", positions=[50, 250])
    game = ScriptedGame(agent.render_adaptive_bot(QTable(rows={1: Row(action_count=3)})))
    (decision,) = game.trace_frame("OnOpponentServe")
    assert "position at line" in decision.label
    assert decision.action_names == [50, 170, 250]
    assert len(decision.values) == 3
    assert game.commands == [("moveto", decision.action_names[decision.action - 1])]
    assert game.trace_frame("OnOpponentServe") == []


def test_screening_bans_only_value_that_forfeits(sim):
    agent = create_tuning_agent(STALLING_BOT)
    state_by_value = {parameter.original: state for state, parameter in enumerate(agent.encoder.bot.parameters, 1)}
    stalling_state = state_by_value[400]  # with its first value, the bot never reaches the net
    harmless_state = state_by_value[170]
    table = QTable()
    for state, action in {stalling_state: 1, harmless_state: 2}.items():
        parameter = agent.encoder.get_parameter(state)
        entries = {
            action: {"q": 2, "weight": 99, "updates": 9},
            parameter.original_index: {"q": 0, "weight": 99, "updates": 9},
        }
        table.rows[state] = Row(action_count=len(parameter.values), entries=entries)
    assert set(agent.encoder.select_changed_actions(table)) == {stalling_state, harmless_state}

    screened_table = ban_forfeiting_actions(table, agent, sim, create_bot(CHASER))
    assert agent.encoder.select_changed_actions(screened_table)[harmless_state] == 2
    setup = GameSetup(agent.render_bot(screened_table), create_bot(CHASER), points=3)
    assert play_game(sim, setup).outcome == "finished"
