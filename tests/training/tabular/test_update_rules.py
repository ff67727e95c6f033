"""The update rules in lua_templates/parts/updates.lua.j2, on numbers that can be checked by hand."""

import itertools
import random
from statistics import fmean
from typing import NamedTuple

import pytest

from bridge.training.tabular.table import QTable
from tests.lua_agents import ScriptedGame, create_q_learning_agent

EXPORTED_FUNCTIONS = b"""
function learn_transition(state, action, reward, next_state, next_action, action_count)
  learn(get_row(state, action_count), action, reward, get_row(next_state, action_count), next_action)
end
function report_table() report_changes(generation, get_row(1, 1), 1) end
finish_generation, end_episode = end_generation, clear_traces"""


class Transition(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int


class UpdateRule:
    """Calls the local learning functions of a generated agent directly."""

    def __init__(self, action_count, **overrides):
        self._action_count = action_count
        self._agent = create_q_learning_agent("pure", **overrides)
        self._game = ScriptedGame(self._agent.render_learner(QTable()), extra=EXPORTED_FUNCTIONS)
        self.end_generation = self._game.env[b"finish_generation"]
        self.end_episode = self._game.env[b"end_episode"] or (lambda: None)

    def learn_transition(self, state, action, reward, next_state, next_action=None):
        self._game.env[b"learn_transition"](state, action, reward, next_state, next_action, self._action_count)

    def read_entry(self, state, action):
        self._game.env[b"report_table"]()
        return self._game.decode_last_report(self._agent.entry_fields).rows[state].entries[action]


def test_q_learning_without_learning_rate_averages_targets():
    rule = UpdateRule(action_count=2, update="q", gamma=0.5)
    rule.learn_transition(state=2, action=1, reward=8, next_state=3)
    rule.learn_transition(state=1, action=1, reward=1, next_state=2)  # 1 + 0.5 * 8 = 5
    rule.learn_transition(state=1, action=1, reward=-3, next_state=2)  # -3 + 0.5 * 8 = 1
    assert rule.read_entry(1, 1)["q"] == 3


def test_q_learning_applies_learning_rate():
    rule = UpdateRule(action_count=2, update="q", gamma=0.5, learning_rate=0.25, initial_q=4)
    rule.learn_transition(state=1, action=1, reward=10, next_state=2)
    assert rule.read_entry(1, 1)["q"] == 0.75 * 4 + 0.25 * (10 + 0.5 * 4)


def test_azar_matches_hand_calculation_over_three_generations():
    rule = UpdateRule(action_count=1, update="azar", gamma=0.5)
    rule.learn_transition(state=1, action=1, reward=2, next_state=1)
    rule.learn_transition(state=1, action=1, reward=6, next_state=1)
    assert rule.read_entry(1, 1)["q"] == 0  # frozen within a generation
    rule.end_generation()  # k = 0: Q1 = T(-1) = (2 + 6) / 2
    assert rule.read_entry(1, 1) == {"q": 4, "previous": 0, "updates": 2, "generations": 1}
    rule.learn_transition(state=1, action=1, reward=4, next_state=1)
    rule.end_generation()  # k = 1: T1 = 4 + 2, Q2 = 4/2 + 6/2
    assert rule.read_entry(1, 1)["q"] == 5
    rule.learn_transition(state=1, action=1, reward=4, next_state=1)
    rule.end_generation()  # k = 2: T2 = 6.5, T1 = 6, Q3 = 2/3 * 5 + (13 - 6) / 3
    assert rule.read_entry(1, 1)["q"] == pytest.approx(17 / 3)
    rule.end_generation()  # not visited: Q(k-1) becomes Q(k), which is unchanged
    assert rule.read_entry(1, 1) == {"q": pytest.approx(17 / 3), "updates": 4, "generations": 3}


def test_literal_rule_overwrites_values_in_place():
    rule = UpdateRule(action_count=1, update="literal", gamma=0.5)
    rule.learn_transition(state=1, action=1, reward=2, next_state=1)  # all three values become 2
    rule.learn_transition(state=1, action=1, reward=6, next_state=1)  # (2 + (6 + 1)) / 2 = 4.5
    assert rule.read_entry(1, 1) == {"q": 4.5, "previous": 4.5, "upcoming": 4.5, "visits": 2, "updates": 2}
    rule.end_generation()
    rule.learn_transition(state=1, action=1, reward=1, next_state=1)  # Q1 = 1 + 2.25, Q2 = (4.5 + 3.25) / 2
    rule.end_generation()
    assert rule.read_entry(1, 1) == {"q": 3.875, "previous": 3.25, "updates": 3}


def test_azar_reaches_target_regardless_of_visit_frequency():
    actions = range(1, 56)
    rule = UpdateRule(action_count=len(actions), update="azar", gamma=0)
    for generation in range(1, 60):
        for action in actions:
            if generation % action == 0:
                rule.learn_transition(state=1, action=action, reward=-1, next_state=2)
        rule.end_generation()
    assert [rule.read_entry(1, action)["q"] for action in actions] == pytest.approx([-1] * len(actions))


def compute_grid_q_values(gamma):
    """Return Q* by transition for figure 2 of the thesis: 3 x 2 cells, and 100 for entering the terminal (2, 0)."""
    goal = (2, 0)
    state_by_cell = {cell: state for state, cell in enumerate(itertools.product(range(3), range(2)), start=2)}
    q_values = {}
    for (x, y), state in state_by_cell.items():
        if (x, y) == goal:
            continue
        for action, (dx, dy) in enumerate([(1, 0), (-1, 0), (0, 1), (0, -1)], start=1):
            next_cell = (x + dx, y + dy) if (x + dx, y + dy) in state_by_cell else (x, y)
            goal_distance = sum(abs(a - b) for a, b in zip(next_cell, goal, strict=True))
            transition = Transition(state, action, 100 * (next_cell == goal), state_by_cell[next_cell])
            q_values[transition] = 100 * gamma**goal_distance
    return q_values


@pytest.mark.parametrize(
    ("update", "generation_count", "is_uniform"),
    [("azar", 400, True), ("azar", 6000, False), ("q", 6000, True), ("double_q", 12_000, True)],
)
def test_rule_converges_on_grid_world(update, generation_count, is_uniform):
    expected_q_values = compute_grid_q_values(gamma=0.9)
    rule = UpdateRule(action_count=4, update=update, gamma=0.9)
    rng = random.Random(0)
    probabilities = {transition: 1 if is_uniform else rng.choice([0.1, 0.3, 1]) for transition in expected_q_values}
    for _ in range(generation_count):
        for transition, probability in probabilities.items():
            if rng.random() < probability:
                rule.learn_transition(*transition)
        rule.end_generation()
    for transition, expected_q in expected_q_values.items():
        assert rule.read_entry(transition.state, transition.action)["q"] == pytest.approx(expected_q, abs=1)


def test_sarsa_takes_the_value_of_the_next_action():
    rule = UpdateRule(action_count=2, update="sarsa", gamma=0.5)
    rule.learn_transition(state=2, action=1, reward=8, next_state=3, next_action=1)
    rule.learn_transition(state=2, action=2, reward=2, next_state=3, next_action=1)
    rule.learn_transition(state=1, action=1, reward=1, next_state=2, next_action=2)
    assert rule.read_entry(1, 1)["q"] == 1 + 0.5 * 2


@pytest.mark.parametrize("update", ["q", "sarsa"])
def test_traces_carry_a_reward_back_along_a_chain(update):
    rule = UpdateRule(action_count=1, update=update, gamma=0.5, trace_decay=0.5, learning_rate=1)
    for state, reward in ((1, 0), (2, 0), (3, 16)):
        rule.learn_transition(state, 1, reward, state + 1, next_action=1)
    assert [rule.read_entry(state, 1)["q"] for state in (1, 2, 3)] == [1, 4, 16]


@pytest.mark.parametrize(("update", "expected_q"), [("q", 8), ("sarsa", 2)])
def test_exploring_action_ends_the_traces_of_q_learning_only(update, expected_q):
    rule = UpdateRule(action_count=2, update=update, gamma=1, trace_decay=1, learning_rate=1)
    rule.learn_transition(state=2, action=1, reward=8, next_state=3, next_action=1)
    rule.end_episode()
    rule.learn_transition(state=1, action=1, reward=0, next_state=2, next_action=2)
    rule.learn_transition(state=2, action=2, reward=2, next_state=3, next_action=1)
    assert rule.read_entry(1, 1)["q"] == expected_q


@pytest.mark.parametrize(
    ("overrides", "expected_q"),
    [
        ({"update": "q"}, 0.9 * 4),
        ({"update": "q", "trace_decay": 0.7}, 0.9 * 4),
        ({"update": "double_q"}, 0.9 * 4),
        ({"update": "sarsa"}, 0.9 * 3),
        ({"update": "sarsa", "trace_decay": 0.7}, 0.9 * 3),
    ],
)
def test_rule_converges_to_the_value_of_its_target_policy(overrides, expected_q):
    """From state 1 to state 2, in which a uniformly random policy gets 2 or 4 and ends the episode."""
    rule = UpdateRule(action_count=2, gamma=0.9, **overrides)
    rng = random.Random(0)
    for _ in range(4_000):
        action = rng.choice([1, 2])
        rule.learn_transition(state=1, action=1, reward=0, next_state=2, next_action=action)
        rule.learn_transition(state=2, action=action, reward=2 * action, next_state=3, next_action=1)
        rule.end_episode()
    assert rule.read_entry(1, 1)["q"] == pytest.approx(expected_q, abs=0.05)


def test_double_q_learning_avoids_the_maximization_bias():
    """Example 6.7 of Sutton and Barto: each of many actions has a noisy reward with the mean -0.1."""
    q_values = {"q": [], "double_q": []}
    for update, seed in itertools.product(q_values, range(12)):
        rule = UpdateRule(action_count=20, update=update, gamma=1)
        rng = random.Random(seed)
        for _ in range(300):
            rule.learn_transition(state=2, action=rng.randint(1, 20), reward=rng.gauss(-0.1, 1), next_state=3)
            rule.learn_transition(state=1, action=1, reward=0, next_state=2)
        q_values[update].append(rule.read_entry(1, 1)["q"])
    assert fmean(q_values["q"]) > 0.4
    assert fmean(q_values["double_q"]) == pytest.approx(-0.1, abs=0.15)


def test_own_rule_gets_the_next_action_its_fields_and_parameters():
    source = """--- update
local FIELDS = {"total"}
local function update_entry(q_entry, row, reward, next_row, next_action)
  q_entry.total = (q_entry.total or 0) + reward
  q_entry.q = parameters.scale * q_entry.total + get_q_value(next_row, next_action) + next_action
end"""
    rule = UpdateRule(action_count=2, update="q", agent_file=source, parameters={"scale": 10})
    for reward in (1, 2):
        rule.learn_transition(state=1, action=1, reward=reward, next_state=2, next_action=2)
    assert rule.read_entry(1, 1) == {"q": 32, "total": 3, "updates": 2, "visits": 2}
