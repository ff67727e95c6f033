import pytest

from bridge.evaluation.engines import open_engine
from bridge.game import clock
from bridge.game.installation import list_installations

INSTALLATIONS = {installation.version: installation for installation in list_installations()}


@pytest.fixture(params=INSTALLATIONS)
def engine_pair(request):
    """The real game and the simulator, for each installed build."""
    return [open_engine(name, game=INSTALLATIONS[request.param].binary) for name in ("game", "sim")]


@pytest.fixture(params=["real", "sim"])
def engine(request, installation):
    """Each engine, for each API version."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def short_hang_timeout(monkeypatch):
    """Detect an endless loop after 0.3 s instead of 2 s of CPU time."""
    monkeypatch.setattr("bridge.lua.sandbox.CALL_TIMEOUT_SECONDS", 0.3)
    if clock.find_faketime_library():  # with the real clock, the referee's heartbeat comes only once per second
        monkeypatch.setattr("bridge.game.engine.HANG_TIMEOUT_CPU_SECONDS", 0.3)
