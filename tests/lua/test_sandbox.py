from hypothesis import given
from hypothesis import strategies as st

from bridge.core.versions import V1_1
from bridge.lua.sandbox import Sandbox
from bridge.lua.templates import to_lua_literal


@given(
    keys=st.sets(st.integers(-9, 40) | st.text("abc", max_size=3)),
    iterator=st.sampled_from(["pairs(t)", "next, t"]),
    clears_keys=st.booleans(),
)
def test_traversal_visits_each_key_once_in_order_even_if_it_clears_keys(keys, iterator, clears_keys):
    source = f"""
        t = {to_lua_literal(dict.fromkeys(keys, 1))}
        visited = {{}}
        for key in {iterator} do
          visited[#visited + 1] = key
          for _ in next, {{1, 2}} do end -- a nested traversal of another table
          {"t[key] = nil" if clears_keys else ""}
        end"""
    sandbox = Sandbox(V1_1)
    assert sandbox.run_script(source.encode(), "traversal") is None
    visited_keys = [key.decode() if isinstance(key, bytes) else key for key in sandbox.env[b"visited"].values()]
    assert visited_keys == sorted(keys, key=lambda key: (isinstance(key, str), key))
