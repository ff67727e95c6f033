import pytest

from bridge.training.tabular.table import QTable
from tests.helpers import IDLE_BOT
from tests.lua_agents import ScriptedGame, create_q_learning_agent

TEACHER = IDLE_BOT + " function OnGame() jump() moveto(900) end"
ADVISED_ACTION = 6  # jump right
ADVISED_COMMANDS = [("right",), ("jump",)]


@pytest.mark.parametrize("advice", ["imitation", "bonus"])
@pytest.mark.parametrize(("score", "is_advised"), [((0, 0), True), ((0, 2), False)])
def test_advised_action_is_learned_only_before_advice_points(advice, score, is_advised):
    overrides = {"advice_points": 1, "points_per_game": 1, "greed": 0.3, "frame_skip": 1, "lose_reward": 0}
    agent = create_q_learning_agent("flappy", teacher=TEACHER, advice=advice, **overrides)
    game = ScriptedGame(agent.render_learner(QTable(), score))
    commands = [game.play_frame("OnGame") for _ in range(400)]
    game.play_frame("OnGame", getOppScore=1)
    game.play_frame("OnGame")  # the report follows one frame after the point
    (entries,) = (row.entries for row in game.decode_last_report().rows.values() if row.entries)
    max_q = max(entry["q"] for entry in entries.values())
    if is_advised:
        assert entries[ADVISED_ACTION]["q"] == max_q
    has_bonus = max_q > agent.config.step_reward / (1 - agent.config.gamma)
    follows_teacher = all(frame_commands == ADVISED_COMMANDS for frame_commands in commands)
    assert (has_bonus or follows_teacher) == is_advised


def test_greedy_agent_with_bonus_tries_and_repeats_advised_action():
    agent = create_q_learning_agent("flappy", teacher=TEACHER, advice="bonus", greed=1, frame_skip=1)
    game = ScriptedGame(agent.render_learner(QTable()))
    assert [game.play_frame("OnGame") for _ in range(20)] == [ADVISED_COMMANDS] * 20
