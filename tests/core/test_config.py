"""Reading config files."""

import codecs
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bridge
from bridge.core.config import Config, Integer, read_yaml, validate_config
from bridge.core.errors import InputError


@pytest.mark.parametrize(
    ("agent", "text", "message"),
    [
        ("defered", "", "unknown agent 'defered'. Did you mean 'deferred'"),
        ("pure", "gama: 0.5", "unknown setting 'gama'. Did you mean 'gamma'"),
        ("pure", "update: azr", "Did you mean 'azar'"),
        ("pure", "template: puer", "Did you mean 'pure'"),
        ("pure", "opponent: reduce", "Did you mean 'reduced'"),
        ("pure", "gamma: 1.5", "gamma: .*less than or equal to 1"),
        ("pure", "gamma: 0,5", "gamma: .*0,5"),
        ("pure", "points: yes", "points: must be a plain number"),
        ("pure", "win_reward: nan", "win_reward: .*finite"),
        ("pure", "gamma: 0.5\nGamma: 0.6", "line 2: 'Gamma' is set twice"),
        ("pure", "win-reward: 1\nwin_reward: 2", "line 2: 'win_reward' is set twice"),
        ("pure", "minutes: 1:30", "minutes: must be a plain number.*1:30"),
        ("pure", "opponent:", "opponent: .*at least 1"),
        ("pure", "- gamma", "must hold `key: value` lines"),
        ("pure", "gamma: [", "not valid"),
        ("deferred", "base: champion", "nothing to learn"),
    ],
)
def test_invalid_config_is_refused_before_a_run_is_created(agent, text, message):
    Path("mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        bridge.train(agent, config="mine.yaml")
    assert not Path("runs").exists()


def test_bom_crlf_letter_case_and_exponents_do_not_change_a_config():
    Path("clean.yaml").write_text("update: q\npoints: 1000\nstep_reward: -0.001\n")
    Path("saved.yaml").write_bytes(
        codecs.BOM_UTF8 + b"# Gr\xf6\xdfe\r\nUpdate: Q\r\npoints: 1e3\r\nSTEP_REWARD: -1e-3\r\n"
    )
    script = bridge.generate("Pure", config="saved.yaml")
    assert script == bridge.generate("pure", config="clean.yaml")
    assert b"= -0.001" in script


def test_leading_zero_is_decimal_and_empty_list_key_is_an_empty_list():
    Path("mine.yaml").write_text("points: 010\nholdout:\nseed: 1\n")
    assert bridge.generate("pure", config="mine.yaml") == bridge.generate("pure", points=10, seed=1)


@given(st.integers(0, 10**6), st.sampled_from(["{}", "{:08}", "{}.0", "{:e}", "'{}'"]), st.sampled_from(["A-b", "a B"]))
def test_spellings_of_a_key_and_an_integer_are_equivalent(number, number_format, key):
    class InnerConfig(Config):
        a_b: Integer

    Path("mine.yaml").write_text(f"Outer: [{{{key}: {number_format.format(number)}}}]")
    assert validate_config(InnerConfig, read_yaml(Path("mine.yaml"))["outer"][0]).a_b == number
