import json
from pathlib import Path

import pytest

import bridge
from bridge.training.tabular.write_back import WriteBackLoop
from tests.helpers import CHASER


@pytest.mark.slow
def test_improve_confirms_gain_in_real_game(on_1_0):
    Path("mine.lua").write_text("-- the author's comment\n" + CHASER)
    result = bridge.improve("mine.lua", seed=1)
    assert result.record.improved
    assert result.bot.read_text().startswith("-- the author's comment\n")
    assert result.evaluation.test.settings.engine == "game"
    assert all(change.code in result.bot.read_text() for change in result.record.changes)
    assert result.evaluation.gauntlet.comparison.difference.mean >= 0
    assert "before" in str(result)
    opponents = json.loads((result.folder / "run.json").read_text())["settings"]["opponent"]
    assert opponents == ["mine.lua", "Union", "axji-0-2", "com_11", "gintonicV9", "hyp014", "reduced"]
    assert json.dumps(result.as_dict())


@pytest.mark.slow
def test_holdout_is_tested_in_real_game_and_not_trained_against(on_1_0):
    Path("mine.lua").write_text(CHASER)
    result = bridge.improve("mine.lua", rallies=2000, points=8, holdout="axji-0-2", seed=1)
    engines = [(tests.candidate.settings.engine, tests.is_holdout) for tests in result.list_opponent_tests()]
    assert engines == [("game", False), ("game", True)]
    assert "axji-0-2" not in json.loads((result.folder / "run.json").read_text())["settings"]["opponent"]


@pytest.mark.slow
def test_macro_actions_make_a_weak_bot_generally_strong(installation):
    result = bridge.improve("axji-0-2", macro_actions=True, seed=1, game=installation.binary)
    assert result.record.improved
    assert result.evaluation.test.left_share > 0.75
    assert result.evaluation.gauntlet.comparison.difference.low > 0.1


@pytest.mark.slow
def test_interrupted_and_resumed_run_equals_uninterrupted_run(monkeypatch):
    options = {"opponent": "axji-0-2", "rallies": 1200, "points": 4, "seed": 2}
    uninterrupted = bridge.improve("axji-0-2", out="uninterrupted", **options).folder
    play_round = WriteBackLoop.play_round

    def interrupt_second_round(loop, progress_callback):
        if loop.checkpoint.games:
            raise KeyboardInterrupt
        return play_round(loop, progress_callback)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(WriteBackLoop, "play_round", interrupt_second_round)
        bridge.improve("axji-0-2", jobs=1, **options)
    resumed = bridge.improve("axji-0-2", resume=True).folder
    for file_name in ("points.csv", "candidate.lua"):
        assert (resumed / file_name).read_bytes() == (uninterrupted / file_name).read_bytes()


@pytest.mark.slow
def test_bot_without_parameters_is_unchanged():
    source = "function OnServe() jump() end OnGame, OnOpponentServe = OnServe, OnServe"
    Path("mine.lua").write_text(source)
    result = bridge.improve("mine.lua", opponent="mine.lua", points=4)
    assert "Nothing better was found" in str(result)
    assert result.bot.read_text() == source


@pytest.mark.slow
def test_rejection_reports_only_what_bot_lua_has(on_1_0, real_rendering, monkeypatch):
    Path("mine.lua").write_text(CHASER)

    def run_improve(is_rejected, **options):
        with monkeypatch.context() as patch:
            if is_rejected:
                patch.setattr("bridge.training.job.has_forfeited", lambda tests: True)
            return bridge.improve("mine.lua", opponent="mine.lua", out="run", points=200, seed=1, **options)

    rejected = run_improve(True, rallies=1000)
    assert (rejected.record.improved, rejected.record.changes) == (False, [])
    assert rejected.evaluation.test.names[0] == "unchanged mine"
    assert "unchanged mine" in Path("run/replay.html").read_text()
    assert "only candidate.lua has them" in Path("run/report.html").read_text()

    confirmed = run_improve(False, rallies=10_000, resume=True)
    assert confirmed.record.improved
    rejected = run_improve(True, rallies=12_000, resume=True)
    assert (rejected.record.improved, rejected.record.changes) == (False, confirmed.record.changes)
    assert str(rejected).startswith("Nothing better was found; bot.lua keeps the changes")
