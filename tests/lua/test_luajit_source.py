import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.core.versions import V1_1
from bridge.lua.luajit_sandbox import LuaJitSandbox, LuaJitState
from bridge.lua.luajit_source import IncompatibleScriptError, translate_for_luajit
from bridge.lua.sandbox import Sandbox

# Texts that look like the tokens that are translated or refused.
DECOYS = st.lists(st.sampled_from(["do", "function", ")", "break", "goto", "repeat", "&", "1LL", "--", "]", "[["]))
QUOTES = st.sampled_from(['"{} \\""', "'{} \\''", "[=[{} ]=]", '--[==[{} ]==] ""', '-- {}\n""'])
SIMPLE_STATEMENTS = st.builds(lambda quote, words: "log = log .. " + quote.format(" ".join(words)), QUOTES, DECOYS)
BLOCK_FORMATS = st.sampled_from(
    [
        "do {} end",
        "for i = 1, 2 do {} end",
        "for i = 1, 9 do if i > 2 then break log = nil end {} end",
        "do local n = 0 repeat n = n + 1 {} until n == 2 end",
        "do local n = 0 while n < 2 do n = n + 1 if n == 1 then goto skip end do {} end ::skip:: end end",
        ";(function(... --[[)]]) {} end)()",
        "do local function undo(redo) {} end undo() end",
    ]
)
PROGRAMS = st.recursive(
    SIMPLE_STATEMENTS, lambda inner: st.builds(str.format, BLOCK_FORMATS, st.lists(inner, max_size=3).map("\n".join))
)


@given(program=PROGRAMS)
def test_translation_computes_the_same_and_keeps_line_numbers(program):
    source = f'log = ""\n{program}\nerror("the end") -- no line break follows'.encode()
    sandboxes = [Sandbox(V1_1), LuaJitSandbox(V1_1, LuaJitState())]
    expected, actual = [(sandbox.run_script(source, "script"), sandbox.env[b"log"]) for sandbox in sandboxes]
    assert expected[0].endswith("the end")
    assert actual == expected


@pytest.mark.parametrize(
    "source",
    [
        "x = 1 << 40",
        "x = ~1",
        "x = math.maxinteger",
        "x = math.type(1)",
        "local _ENV = {}",
        "function f(_ENV) end",
        "x = 0LL (f)()",  # to the game, an assignment and then a call of LL
        "x = 1i (f)()",
    ],
)
def test_code_with_another_meaning_is_refused(source):
    with pytest.raises(IncompatibleScriptError):
        translate_for_luajit(source.encode())


def test_sandboxes_of_one_state_have_their_own_globals():
    state = LuaJitState()
    sandboxes = [LuaJitSandbox(V1_1, state) for _ in range(3)]
    for sandbox in sandboxes:
        assert sandbox.run_script(b"math.pi = math.pi + 1 function add() n = (n or 0) + 1 end", "script") is None
    for _ in range(500):
        sandboxes[0].env[b"add"]()
    assert [sandbox.env[b"n"] for sandbox in sandboxes] == [500, None, None]
    assert [int(sandbox.env[b"math"][b"pi"]) for sandbox in sandboxes] == [4, 4, 4]
