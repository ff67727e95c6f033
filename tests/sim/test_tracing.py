"""The decisions that a bot reports in a traced game."""

import pytest

from bridge.core.engine import GameSetup
from bridge.core.events import EndEvent, KeysEvent, ScriptErrorEvent, TraceEvent
from bridge.core.players import Script
from bridge.evaluation.engines import open_engine
from tests.helpers import ROOT, create_chaser


def play_traced(engine, bot, traced=True):
    setup = GameSetup(bot, create_chaser(""), points=1, strength=0, seed=1, rally_limit=400, record=True, traced=traced)
    return list(engine.play(setup))


def get_texts(events, kind):
    return [event.text for event in events if isinstance(event, TraceEvent) and (event.side, event.kind) == (0, kind)]


def get_keys(events):
    return b"".join(event.key_masks for event in events if isinstance(event, KeysEvent))


def create_tracing_bot(describe_body, arguments="2, describe, 7, false"):
    return create_chaser(
        f"local function describe(argument) calls = (calls or 0) + 1 {describe_body} end "
        f"if blobby_bridge_trace then blobby_bridge_trace({arguments}) end"
    )


@pytest.mark.parametrize(("decimals", "expected"), [("nil", "0.333333|2"), ("1", "0.3|2.0")])
def test_unchanged_decision_is_emitted_once_in_requested_precision(sim, decimals, expected):
    events = play_traced(sim, create_tracing_bot(f'return "state " .. argument, {{"a", 5}}, {{1 / 3, 2}}, {decimals}'))
    assert get_texts(events, "state") == [f"state 7\ta|5\t{expected}"]
    assert get_texts(events, "action") == ["2"]


def test_constant_description_is_cached_by_argument(sim):
    describe_body = 'return "call " .. calls, {"a"}, {0}'
    cached = play_traced(sim, create_tracing_bot(describe_body, "1, describe, bspeedy() > 0, true"))
    uncached = play_traced(sim, create_tracing_bot(describe_body, "1, describe, bspeedy() > 0, false"))
    assert set(get_texts(cached, "state")) == {"call 1\ta\t0", "call 2\ta\t0"}
    assert len(set(get_texts(uncached, "state"))) > 20


def test_invalid_description_is_reported_and_does_not_change_play(sim):
    bot = create_tracing_bot("return {}")
    traced = play_traced(sim, bot)
    untraced = play_traced(sim, bot, traced=False)
    assert any(isinstance(event, ScriptErrorEvent) for event in traced)
    assert not any(isinstance(event, ScriptErrorEvent) for event in untraced)
    assert get_keys(traced) == get_keys(untraced)


def test_describe_is_subject_to_bot_timeout():
    end = play_traced(open_engine("sim"), create_tracing_bot("while true do end"))[-1]
    assert isinstance(end, EndEvent)
    assert (end.outcome, end.forfeiting_side) == ("hung", 0)


@pytest.mark.parametrize(("limit", "value"), [("MAX_DECISION_EVENTS", 4), ("MAX_DECISION_BYTES", 16)])
def test_decision_events_stop_at_limit(sim, monkeypatch, limit, value):
    monkeypatch.setattr(f"bridge.sim.tracing.{limit}", value)
    events = play_traced(sim, create_tracing_bot('return calls % 2 > 0 and "x" or "y", {"a"}, {0}', "1, describe"))
    assert get_texts(events, "state") == ["x\ta\t0", "y\ta\t0", "x\ta\t0"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("format_1/deferred/bot.lua", "\twait at "),
        ("format_2/deferred/bot.lua", "\twait at "),
        ("format_2/contextual/adaptive.lua", "|"),
        ("format_1/ppo/bot.lua", "the policy's scores\tleft|stay|"),
        ("format_2/tree/bot.lua", "the policy's scores\tleft|stay|"),
    ],
)
def test_stored_bot_without_hook_reports_decisions(on_1_0, path, expected):
    source = (ROOT / "tests" / path).read_bytes()
    assert b"blobby_bridge_trace" not in source
    events = play_traced(open_engine("sim"), Script("stored", source))
    assert any(expected in text for text in get_texts(events, "state"))
    assert get_texts(events, "action")
