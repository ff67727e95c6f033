"""The perceptions and decisions that a traced game provides to the viewer."""

import json

import numpy as np
import pytest

import bridge
from bridge.core.engine import GameSetup
from bridge.core.events import LEFT, PERCEPTION_FIELDS, RIGHT
from bridge.evaluation.runner import play_game
from bridge.players.resolver import load_player
from bridge.reporting.replays import play_traced_game
from tests.helpers import create_chaser, load_builtin_bot, replay_states

COURT_WIDTH = 800
WAITING_POSITION_COUNT = 55


def get_traced_states(result, side):
    return {event.text for event in result.trace_events if event.side == side and event.kind == "state"}


def read_q_values(run_directory):
    """Return each row of the stored Q-table that has a choice, as the Q-values of its visited actions by index."""
    rows = json.loads((run_directory / "learned.json").read_text())["table"]["rows"].values()
    return [
        {int(action) - 1: entry["q"] for action, entry in row["pairs"].items()}
        for row in rows
        if row["actions"] == WAITING_POSITION_COUNT and row["pairs"]
    ]


@pytest.mark.slow
def test_tracing_does_not_change_the_keys_and_reports_the_stored_q_values(real, sim):
    run = bridge.train("deferred", engine="sim", game=sim.binary_path, points=3, test_games=0, seed=1)
    bots = (load_player(run.bot, sim), load_player("champion", sim))
    setup = GameSetup(*bots, points=2, strength=20, seed=2, record=True)
    traced = play_traced_game(real, setup)
    assert traced.keys == play_game(sim, setup).keys
    assert len(get_traced_states(traced, RIGHT)) > 50

    states = [text.split("\t") for text in sorted(get_traced_states(traced, LEFT))]
    label, action_names, values_text = next(
        (label, names, values) for label, names, values in states if "wait at" in names and "table" not in label
    )
    values = [float(value) for value in values_text.split("|")]
    assert label in run.bot.read_text()
    assert len(action_names.split("|")) == len(values) == WAITING_POSITION_COUNT
    assert any(
        {index: values[index] for index in q_values} == pytest.approx(q_values, rel=1e-4)
        for q_values in read_q_values(run.folder)
    )


def test_traced_ball_position_is_the_one_that_the_bot_perceived(sim):
    printing_bot = create_chaser("local _ = (debug or print)(ballx())")
    traced = play_traced_game(sim, GameSetup(load_builtin_bot(sim, "Union"), printing_bot, 2, strength=25, seed=1))
    perceptions = np.frombuffer(traced.perceptions, np.float32).reshape(-1, 2, len(PERCEPTION_FIELDS))
    perceived_x = perceptions[:, RIGHT, PERCEPTION_FIELDS.index("ball_x")]
    prints = [event for event in traced.trace_events if event.side == RIGHT]
    assert prints
    printed_x = [float(event.text) for event in prints]
    assert perceived_x[[event.frame for event in prints]] == pytest.approx(printed_x, abs=1e-2)

    true_x = np.array([COURT_WIDTH - state.ball_x for state in replay_states(traced.key_array, sim.version)])
    assert abs(perceived_x - true_x[:-1]).max() > 5
