"""The sandbox on LuaJIT."""

from functools import cache

from bridge.core.versions import LUAJIT_MODULE, ApiVersion
from bridge.lua.luajit_source import IncompatibleScriptError, translate_for_luajit
from bridge.lua.sandbox import MAX_MEMORY_BYTES, LuaState, Sandbox
from bridge.lua.templates import render_template

_render_once = cache(render_template)


class LuaJitState(LuaState):
    """A LuaJIT state. Copies of one bot should share it, so that their code is compiled and held in memory once."""

    def __init__(self) -> None:
        super().__init__(LUAJIT_MODULE)
        self.shared = self.run_trusted(_render_once("harness/luajit_state"))


class LuaJitSandbox(Sandbox):
    """A `Sandbox` in `state`. The memory limit applies to what all of the state's scripts allocate from now on."""

    def __init__(self, api_version: ApiVersion, state: LuaJitState) -> None:
        state.runtime.set_max_memory(state.runtime.get_memory_used() + MAX_MEMORY_BYTES)
        super().__init__(api_version, state)
        self.run_trusted(_render_once("harness/luajit_sandbox", api_version=api_version), state.shared)

    def run_script(self, source: bytes, chunk_name: str) -> str | None:
        try:
            return super().run_script(translate_for_luajit(source), chunk_name)
        except IncompatibleScriptError as error:
            return str(error)
