import math
from functools import cache

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bridge.core.engine import GameSetup
from bridge.core.events import LEFT, ReportEvent
from bridge.core.players import Script
from bridge.lua.templates import render_template, to_lua_literal
from tests.helpers import create_chaser
from tests.lua_agents import ScriptedGame

REPORT_KEY = (123456, 654321)
CHANNEL_SOURCE = render_template("parts/channel", report_key=REPORT_KEY)
EDGE_CASES = [5e-324, 1.7976931348623157e308, 899_999.0, 900_000.0, 0.1, 2.0**29, -math.inf, math.nan]


@cache
def load_sender(lupa_module):
    script = Script("sender", CHANNEL_SOURCE + b"send = send_report", report_key=REPORT_KEY)
    return ScriptedGame(script, lua=lupa_module)


def format_exactly(values):
    """Return strings that are equal for equal doubles, for two NaNs, and for 0.0 and -0.0."""
    return [repr(value + 0.0) for value in values]


@pytest.mark.parametrize("lupa_module", ["lua52", "lua53", "lua54"])
@given(st.lists(st.sampled_from([0.1, 1.0]) | st.floats() | st.integers(-(2**53), 2**53).map(float)))
@example([*EDGE_CASES, *map(float, REPORT_KEY)])
def test_any_double_round_trips_through_six_digit_output(lupa_module, values):
    sender = load_sender(lupa_module)
    sender.env[b"send"](sender.sandbox.state.runtime.table_from(values))
    assert format_exactly(sender.reports[-1]) == format_exactly(values)


def test_channel_does_not_shadow_the_locals_around_it():
    source = (
        b"local floor, log, print_number, send_number, REPORT_KEY = 1, 2, 3, 4, 5\n"
        + CHANNEL_SOURCE
        + b"send_report({floor, log, print_number, send_number, REPORT_KEY})"
    )
    assert ScriptedGame(Script("sender", source, report_key=REPORT_KEY)).reports == [(1, 2, 3, 4, 5)]


def test_reports_in_the_real_game_are_exact_despite_similar_output_of_the_opponent(real):
    values = (0.1, -1e-300, 123456789.123456789, 999_999.0, 7.0)
    sender = create_chaser(f"if getScore() + getOppScore() == 0 then send_report({to_lua_literal(values)}) end")
    opponent = create_chaser(
        f"local output = debug or print output({REPORT_KEY[0] + 1}) output(1) output(0 / 0) "
        "output('1\\n2\\n3') output(950001)"
    )
    game = GameSetup(Script("sender", CHANNEL_SOURCE + sender.source, report_key=REPORT_KEY), opponent, points=1)
    reports = [event for event in real.play(game) if isinstance(event, ReportEvent)]
    assert len(reports) > 50
    assert set(reports) == {ReportEvent(LEFT, values)}
