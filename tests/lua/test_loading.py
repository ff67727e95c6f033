"""The static checks of a bot: load errors and undefined names."""

from pathlib import Path

import pytest

import bridge
from bridge.core.errors import InputError
from bridge.players.resolver import load_player
from tests.helpers import CHASER


def check_source(source):
    """Return the (line, message, fatal) of each diagnostic of `check`, by API version."""
    Path("mine.lua").write_text(source + "\n" + CHASER)
    return {
        version: [(diagnostic.line, diagnostic.message, diagnostic.fatal) for diagnostic in diagnostics]
        for version, diagnostics in bridge.check("mine.lua").findings.items()
    }


@pytest.mark.parametrize(
    ("source", "message"),
    [
        pytest.param(CHASER.replace("OnServe", "onserve").encode(), "OnServe is missing", id="entry point"),
        pytest.param(CHASER.encode() + b"</html>", r"broken\.lua:9: ", id="syntax error"),
        pytest.param(b"x = nil + 1\n" + CHASER.encode(), r"broken\.lua:1: attempt to perform arithmetic", id="error"),
        pytest.param(
            b"local t = {} while true do t[#t + 1] = {} end", "not enough memory|without returning", id="loop"
        ),
        pytest.param(CHASER.encode("utf-16"), "UTF-16", id="UTF-16"),
        pytest.param(b"\x1bLua", "binary", id="bytecode"),
    ],
)
def test_bot_that_cannot_load_is_rejected_before_play(real, monkeypatch, source, message):
    monkeypatch.setattr("bridge.lua.sandbox.MAX_MEMORY_BYTES", 32 * 2**20)  # so that the loop reaches it quickly
    Path("broken.lua").write_bytes(source)
    with pytest.raises(InputError, match=message):
        load_player("broken.lua", real)


def test_check_reports_the_names_that_each_version_lacks():
    diagnostics = check_source(
        "function f(type)\n pairs(type)\n return getGameTime(), typo, debug or print, math.nope end"
    )
    assert diagnostics["1.0"] == [
        (2, "game 1.0 has no pairs", False),
        (3, "typo is never set, so it is nil", False),
        (3, "game 1.0 has no math.nope", False),
    ]
    _, first_message, _ = diagnostics["1.1"][0]
    assert first_message.startswith("game 1.1.x has no getGameTime")


def test_check_reports_an_indirect_match_call_at_load_time():
    diagnostics = check_source("function get_start()\n return posx() + 1 end\nstart = get_start()")
    assert diagnostics["1.0"] == [(2, "posx() is called while the script loads, which crashes game 1.0", True)]
    assert diagnostics["1.1"] == []


def test_check_uses_the_lua_syntax_of_each_version():
    diagnostics = check_source("half = 7 // 2")
    first_line, _, _ = diagnostics["1.0"][0]
    assert first_line == 1
    assert diagnostics["1.1"] == []


def test_check_reports_the_right_line_after_a_large_table():
    table = "weights = {\n" + "  {-1.5e-3, [2] = {q = 2}}, -- row\n" * 5000 + "}"
    assert check_source(table + " function f() return os end")["1.1"] == [(5002, "game 1.1.x has no os", False)]
