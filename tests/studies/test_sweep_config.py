"""How a sweep's file becomes the configs of its trials."""

from pathlib import Path

import pytest

from bridge.core.config import read_yaml
from bridge.core.errors import InputError
from bridge.core.runs import RunDirectory
from bridge.studies.sweep_config import SweepConfig
from bridge.studies.trials import assign_trial_directories, create_trials
from tests.helpers import ROOT

MIXED_CONDITIONS = [
    {"name": "deferred", "agent": "deferred"},
    {"name": "contextual", "agent": "contextual", "settings": {"macro_actions": False}},
    {"name": "bot", "bot": "Union"},
]


def test_condition_overrides_a_shared_key_in_any_spelling():
    Path("sweep.yaml").write_text("""Settings: {Gamma: 0.1, win-reward: 5, Strength: 20}
conditions:
  - {name: first, agent: pure, settings: {gamma: 0.9, win_reward: 7}}
  - {name: second, bot: Union}""")
    agent_config, bot_config = (trial.job.config for trial in create_trials(read_yaml(Path("sweep.yaml")), None))
    assert (agent_config.gamma, agent_config.win_reward, bot_config.strength) == (0.9, 7, 20)


def test_trial_directories_are_distinct_and_keep_non_ascii_letters():
    trials = create_trials({"conditions": [{"name": name, "bot": "Union"} for name in ("первый", "a+", "a/")]}, None)
    directories = assign_trial_directories(trials, RunDirectory("run"))
    assert list(directories) == ["trials/первый-1", "trials/a_-1", "trials/a__-1"]


def test_shared_key_goes_to_the_conditions_that_have_it():
    configs = SweepConfig(settings={"gamma": 0.25, "strength": 7}, conditions=MIXED_CONDITIONS).build_configs(None, {})
    assert [getattr(config, "gamma", None) for config in configs.values()] == [0.25, None, None]
    assert [config.strength for config in configs.values()] == [7, 7, 7]


@pytest.mark.parametrize("key", ["gama", "hidden"])
def test_shared_key_that_no_condition_has_is_refused(key):
    with pytest.raises(InputError, match=f"unknown setting '{key}'"):
        create_trials({"settings": {key: 1}, "conditions": MIXED_CONDITIONS}, None)


def test_key_of_a_condition_that_ignores_it_is_refused():
    with pytest.raises(InputError, match="unknown setting 'gamma'"):
        create_trials(
            {"conditions": [{"name": "a", "agent": "contextual", "settings": {"macro_actions": False, "gamma": 0.5}}]},
            None,
        )


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(ROOT.glob("configs/studies/*.yaml")) if not path.stem.startswith("sizes")],
    ids=lambda path: path.stem,
)
def test_builtin_study_is_valid(path):
    sweep = SweepConfig.model_validate(read_yaml(path))
    assert list(sweep.build_configs(None, {})) == [condition.name for condition in sweep.conditions]
