from hypothesis import given
from hypothesis import strategies as st

from bridge.core.versions import V1_0
from bridge.lua.sandbox import Sandbox
from bridge.lua.templates import to_lua_comment, to_lua_literal


@given(st.text(st.characters(codec="utf-8")))
def test_any_text_is_escaped_in_a_comment_and_in_a_literal(text):
    sandbox = Sandbox(V1_0)
    assert sandbox.run_script(f"-- {to_lua_comment(text)}\nvalue = {to_lua_literal(text)}".encode(), "text") is None
    assert sandbox.env[b"value"] == text.encode()
