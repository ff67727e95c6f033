import pytest

from bridge.lua.data_literals import normalize_code, parse_literal


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (b"-- title\r\n\r\n  a = 1 -- it's one\r\nb = -2", b"a = 1\nb = -2\n"),
        (b"a = 1\n--[==[\nb = t[x[1]]\n--]==]\nc = 3", b"a = 1\nc = 3\n"),
        (b"--[[ comment ]] a = 1", b"a = 1\n"),
        (rb"""a = "\"--" .. '--' .. [[--]] -- comment""", rb"""a = "\"--" .. '--' .. [[--]]""" + b"\n"),
    ],
)
def test_normalize_code_removes_comments_but_not_strings(source, expected):
    assert normalize_code(source) == expected


def test_parse_literal_returns_value_and_end_offset():
    code = b'x = {a = 1, b = {{-1.5, 2e-3,}, {}}, c = "text", d = {true, false},} rest'
    value, end = parse_literal(code, len(b"x = "))
    assert value == {"a": 1, "b": [[-1.5, 0.002], []], "c": "text", "d": [True, False]}
    assert code[end:] == b" rest"


@pytest.mark.parametrize(
    "code", [b"", b"{", b"{1, 2", b"{a = f(1)}", b"{a = 1 + 2}", b"{1, x}", b"{a = 1, true}", b"{" * 5000]
)
def test_parse_literal_rejects_anything_but_data(code):
    with pytest.raises(ValueError):
        parse_literal(code)
