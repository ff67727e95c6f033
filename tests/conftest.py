import gc
import os
import signal

import pytest
from hypothesis import settings

from bridge.evaluation.engines import open_engine
from bridge.game.display import open_private_display
from bridge.game.engine import RealGame
from bridge.game.installation import list_installations

os.environ.setdefault("OMP_NUM_THREADS", "1")  # several test processes share the cores
# A background job inherits an ignored SIGINT, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # otherwise each garbage collection traverses all of PyTorch


def require_installation(api_version):
    """Return an installation with this API version. Skip the test if that is 1.0 and the system has a later game."""
    matches = [installation for installation in list_installations() if installation.api_version.name == api_version]
    if not matches and api_version == "1.0":
        pytest.skip("this system ships a later game than 1.0")
    return matches[0]


@pytest.fixture(params=["1.0", "1.1"])
def installation(request):
    return require_installation(request.param)


@pytest.fixture
def real(installation):
    return RealGame(installation)


@pytest.fixture
def sim(installation):
    return open_engine("sim", game=installation.binary)


@pytest.fixture
def real_1_0():
    return RealGame(require_installation("1.0"))


@pytest.fixture
def on_1_0(monkeypatch):
    """Make game 1.0 the default installation."""
    monkeypatch.setenv("BLOBBY_GAME", str(require_installation("1.0").binary))


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def stub_rendering(request, monkeypatch):
    """Skip rendering, which takes a second for each report. Figures are still built, and subprocesses render them."""
    if "real_rendering" not in request.fixturenames:
        monkeypatch.setattr("bridge.reporting.plots.render_figure", lambda axes, file_format: b"not rendered")
        monkeypatch.setattr("bridge.reporting.replays.render_excerpt_page", lambda *_: b"not rendered")


@pytest.fixture
def real_rendering():
    """Disable `stub_rendering` for a test."""


@pytest.fixture
def desktop(tmp_path, monkeypatch):
    """A private display in place of the user's."""
    with open_private_display(tmp_path, draw=True) as screen:
        for name, value in (screen.environment | {"SDL_AUDIODRIVER": "dummy"}).items():
            monkeypatch.setenv(name, value)
        yield screen
