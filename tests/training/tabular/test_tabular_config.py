"""The config classes of Q-learning and of parameter tuning."""

import pytest

from bridge.core.config import validate_config
from bridge.core.errors import InputError
from bridge.players.resolver import read_config_file
from bridge.studies.sweep_config import SweepConfig
from bridge.training.config_builder import build_training_config
from bridge.training.registry import read_agent_config
from bridge.training.tabular.config import KeyPressConfig, MinimaxConfig, WaitingPositionConfig
from bridge.training.tabular.rendering import create_header
from bridge.training.tuning.config import GreedyTuningConfig, MacroActionConfig, ThompsonTuningConfig
from tests.helpers import ROOT, run_command

SWEEP_FILES = sorted(path for path in (ROOT / "configs/studies").glob("*.yaml") if not path.name.startswith("sizes"))


def build_config(agent, **overrides):
    return build_training_config(read_agent_config(agent), overrides)


@pytest.mark.parametrize(
    ("agent", "overrides", "expected_class"),
    [
        ("pure", {}, KeyPressConfig),
        ("minimax", {}, MinimaxConfig),
        ("deferred", {}, WaitingPositionConfig),
        ("deferred", {"hold": "rally"}, GreedyTuningConfig),
        ("deferred", {"hold": "Rally", "exploration": "Thompson"}, ThompsonTuningConfig),
        ("contextual", {}, MacroActionConfig),
        ("contextual", {"macro_actions": "False"}, ThompsonTuningConfig),
        ("contextual", {"exploration": "greedy"}, GreedyTuningConfig),
    ],
)
def test_values_select_config_class(agent, overrides, expected_class):
    assert type(build_config(agent, **overrides)) is expected_class


@pytest.mark.parametrize(
    ("agent", "overrides", "message"),
    [
        ("contextual", {"macro_actions": False, "gamma": 0.5}, "unknown setting 'gamma'.*Thompson sampling"),
        ("contextual", {"macro_actions": "no", "update": "q"}, "unknown setting 'update'"),
        ("contextual", {"positions": 100}, "positions=100 has no effect with actions=all"),
        ("contextual", {"template": "standard"}, "template=standard has no effect with hold=rally"),
        ("contextual", {"hold": "frame"}, "contextual requires `hold: rally`"),
        ("deferred", {"exploration": "thompson"}, "unknown setting 'exploration'.*`hold: frame`"),
        ("deferred", {"teacher": "Union"}, "unknown setting 'teacher'"),
        ("deferred", {"hold": "rally", "lua": "mine.lua"}, "unknown setting 'lua'"),
        ("pure", {"hold": "rally"}, "unknown setting 'hold'.*presses keys"),
        ("pure", {"learning_rate": 0.1}, "learning_rate=0.1 has no effect with update=azar"),
        ("pure", {"update": "q", "learning_rate_decay": 0.5}, "no effect without a learning_rate"),
        ("pure", {"advice_points": 5}, "advice_points=5 has no effect without a teacher"),
        ("pure", {"teacher": "Union", "advice_bonus": 1}, "no effect with advice=imitation"),
        ("pure", {"teacher": "Union", "advice": "bonus", "imitation_runs": 1}, "no effect with advice=bonus"),
        ("minimax", {"update": "azar"}, "unknown update 'azar'"),
        ("minimax", {"teacher": "Union"}, "unknown setting 'teacher'"),
    ],
)
def test_key_without_effect_is_refused(agent, overrides, message):
    with pytest.raises(InputError, match=message):
        build_config(agent, **overrides)


def test_header_lists_only_active_keys():
    header = create_header(build_config("contextual", macro_actions=False))
    assert set(header) == {
        *("template", "base", "hold", "exploration", "actions", "macro_actions", "confidence"),
        *("opponent", "strength", "seed", "learners", "rallies", "frames"),
    }
    assert "advice_points" not in create_header(build_config("landing"))
    assert create_header(build_config("landing", teacher="bots/mine.lua"))["teacher"] == "mine"


@pytest.mark.parametrize("path", SWEEP_FILES, ids=lambda path: path.stem)
def test_builtin_sweep_is_valid(path):
    assert validate_config(SweepConfig, read_config_file(str(path), None)).build_configs(None, {})


def test_set_option_normalizes_keys_and_rejects_duplicates():
    output = run_command("generate", "pure", "--set", "Win-Reward=1e2", "--set", "opponent=[Union, reduced]").stdout
    assert "100.0, -100.0" in output
    assert "Union, reduced" in output
    assert "given twice" in run_command("train", "pure", "--points", 2, "--set", "points=3").stderr
