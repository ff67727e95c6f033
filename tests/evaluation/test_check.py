"""`check`, and the starter bot that `new bot` writes."""

from pathlib import Path

import pytest

import bridge
from tests.helpers import BUILTIN_BOTS, CHASER, create_chaser


def check_source(source):
    Path("mine.lua").write_text(source)
    return bridge.check("mine.lua")


def get_status_by_version(result):
    return {version: result.runs_on(version) for version in result.findings}


def test_starter_bot_has_no_diagnostics():
    (bot_file,) = bridge.new("bot", "mine")
    assert bridge.check(bot_file).findings == {"1.0": [], "1.1": []}


def test_starter_bot_beats_axji_in_the_real_game(installation):
    (bot_file,) = bridge.new("bot", "mine")
    match = bridge.match(bot_file, "axji-0-2", games=2, points=15, seed=1, game=installation.binary)
    assert match.verdict == "left is better"
    assert [error for error in match.errors if error["bot"] == "mine"] == []


def test_call_of_an_undefined_function_fails_and_suggests_the_closest_name():
    result = check_source(CHASER.replace("moveto(ballx() - 25)", "moveTo(175)"))
    assert get_status_by_version(result) == {"1.0": False, "1.1": False}
    assert "moveTo is never set, so it is nil. Did you mean moveto?" in str(result)


def test_bot_that_serves_on_only_one_version_fails_on_the_other():
    # moveto returns a value only on game 1.1.
    result = check_source(CHASER + "function OnServe(ready) if moveto(ballx() - 25) and ready then jump() end end")
    assert get_status_by_version(result) == {"1.0": False, "1.1": True}
    assert [diagnostic.message for diagnostic in result.findings["1.0"]] == [
        "it never serves in the left court",
        "it never serves in the right court",
    ]


@pytest.mark.parametrize(
    ("source", "expected_status"),
    [
        (CHASER + "function never_called(x) debug(x) print(x) end", True),
        (create_chaser("if not has_failed then has_failed = true return nil + 1 end").source.decode(), True),
        (create_chaser("local _ = nil + 1").source.decode(), False),
    ],
    ids=["undefined name in dead code", "one error", "error in every frame"],
)
def test_diagnostic_is_fatal_only_if_it_occurs_frequently_in_play(source, expected_status):
    result = check_source(source)
    assert set(get_status_by_version(result).values()) == {expected_status}
    assert all(result.findings.values())


@pytest.mark.slow
def test_builtin_bots_pass(installation):
    assert [name for name in BUILTIN_BOTS if not bridge.check(name, game=installation.binary).ok] == []
