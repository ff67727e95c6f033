import pytest
import Xlib.display
import Xlib.error

from bridge.core.engine import GameSetup
from bridge.evaluation.runner import play_game
from bridge.game.display import WINDOW_WIDTH, open_private_display
from bridge.game.engine import RealGame
from bridge.game.menu import Menu
from tests.conftest import require_installation
from tests.helpers import CHASER, create_bot


def test_private_display_rejects_a_client_without_its_cookie(tmp_path):
    with (
        open_private_display(tmp_path, draw=False) as display,
        pytest.raises(Xlib.error.DisplayConnectionError, match=r"(?i)authoriz"),
    ):
        Xlib.display.Display(display.name)


def test_match_starts_in_a_resized_window(desktop, monkeypatch):
    find_window = Menu._find_window

    def find_and_resize_window(menu, *arguments):
        window = find_window(menu, *arguments)
        if window and window.get_geometry().width == WINDOW_WIDTH:
            window.configure(width=1920, height=1080)  # as a tiling window manager would
            menu._connection.sync()
        return window

    monkeypatch.setattr(Menu, "_find_window", find_and_resize_window)
    engine = RealGame(require_installation("1.1"), fps=1000, window=True)
    game = GameSetup(create_bot(CHASER), create_bot(CHASER), record=True)
    assert play_game(engine, game, stop_condition=lambda result: result.keys).keys
