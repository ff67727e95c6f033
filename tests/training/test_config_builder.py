"""How an agent's defaults and a user's overrides become a learner's config."""

from pathlib import Path

import pytest

import bridge
from bridge.core.errors import InputError
from bridge.training.config_builder import build_training_config
from bridge.training.job_runner import JobRequest, create_job
from bridge.training.registry import list_builtin_configs, read_agent_config


@pytest.mark.parametrize(
    ("agent", "overrides", "expected"),
    [
        ("ppo", {"steps": 7e7}, {"steps": 70_000_000, "minutes": None}),
        ("ppo", {"steps": 9, "minutes": 2}, {"steps": 9, "minutes": 2}),
        ("deferred", {"minutes": 3}, {"minutes": 3, "points": None}),
        ("apprentice", {"minutes": 3}, {"minutes": 3, "rounds": None}),
    ],
)
def test_overridden_budget_replaces_the_default_budgets(agent, overrides, expected):
    assert build_training_config(read_agent_config(agent), overrides).model_dump(include=set(expected)) == expected


@pytest.mark.parametrize(
    ("agent", "overrides", "message"),
    [
        ("contextual", {"macro_actions": False, "gamma": 0.5}, "unknown setting 'gamma'"),
        ("contextual", {"macro_actions": "no", "update": "q"}, "unknown setting 'update'"),
        ("tree", {"teacher": "Union", "hidden": [8]}, "unknown setting 'hidden'"),
        ("clone", {"teacher": "Union", "minutes": 3}, "minutes=3 has no effect"),
        ("landing", {"advice_points": 5}, "advice_points=5 has no effect"),
        ("pure", {"test_games": 0, "test_points": 5}, "test_points=5 has no effect with test_games=0"),
    ],
)
def test_override_without_an_effect_is_refused(agent, overrides, message):
    with pytest.raises(InputError, match=message):
        bridge.train(agent, **overrides)
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("extra_line", "message"),
    [("gama: 0.5", "unknown setting 'gama'"), ("advice_points: 5", "advice_points=5 has no effect")],
)
def test_key_without_an_effect_in_a_users_agent_file_is_refused(extra_line, message):
    Path("mine.yaml").write_text(f"learner: tabular\ntemplate: landing\n{extra_line}")
    with pytest.raises(InputError, match=message):
        bridge.generate("mine.yaml")


@pytest.mark.parametrize(
    ("text", "overrides"),
    [
        ("template: landing\nadvice_points: 5", {"teacher": "Union"}),
        ("template: pure\ntest_points: 5", {"test_games": 0}),
        ("template: deferred\nupdate: q", {"hold": "rally"}),
    ],
)
def test_override_may_enable_or_disable_a_key_of_a_users_agent_file(text, overrides):
    Path("mine.yaml").write_text(f"learner: tabular\n{text}")
    assert b"function OnGame" in bridge.generate("mine.yaml", **overrides)


@pytest.mark.parametrize("agent", list_builtin_configs())
def test_builtin_config_has_only_keys_of_its_learner(agent):
    values = read_agent_config(agent)
    overrides = {"teacher": "Union"} if values["learner"] == "imitation" else {}
    assert set(values) <= set(type(build_training_config(values, overrides)).model_fields)


@pytest.mark.parametrize("agent", [agent for agent in list_builtin_configs() if agent != "champion"])
def test_overridden_opponent_is_also_the_opponent_of_the_test(agent):
    """The champion is exempt: it has six opponents, and a test against each would take hours."""
    teacher = {"teacher": "Union"} if read_agent_config(agent)["learner"] == "imitation" else {}
    job = create_job(JobRequest(agent, {"opponent": "hyp014", **teacher}))
    assert [opponent.name for opponent in job.list_test_opponents()] == ["hyp014"]


def test_rollout_larger_than_the_memory_is_refused():
    with pytest.raises(InputError, match="envs times rollout"):
        bridge.train("ppo", envs=65_536, rollout=1e6)
