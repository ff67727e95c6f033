"""Clicks Start in the game's main menu."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from Xlib import X, error
from Xlib.protocol import event

from bridge.core.errors import EngineError
from bridge.game.display import WINDOW_HEIGHT, WINDOW_WIDTH, Display
from bridge.game.xlib import CONNECTION_ERRORS, connect_to_display

_MAX_WINDOW_DEPTH = 3  # a window manager nests a window in its own frames


class Menu:
    """The main menu. It uses a click because that, unlike a sequence of keys, is safe to repeat until it works."""

    def __init__(self, connection: Any, start_button: tuple[int, int]) -> None:
        self._connection = connection
        self._start_button = start_button

    def click_start(self, pid: int) -> None:
        """Send a click on Start to the window of process `pid`, if it has one yet. The pointer does not move."""
        with suppress(error.XError):  # a window may close during the search
            root = self._connection.screen().root
            window = self._find_window(pid, root, _MAX_WINDOW_DEPTH)
            if window is None:
                return
            geometry = window.get_geometry()  # a window manager may have resized it, which scales the menu
            button_x, button_y = self._start_button
            x = button_x * geometry.width // WINDOW_WIDTH
            y = button_y * geometry.height // WINDOW_HEIGHT
            for event_class, detail in (
                (event.MotionNotify, X.NotifyNormal),
                (event.ButtonPress, X.Button1),
                (event.ButtonRelease, X.Button1),
            ):
                pointer_event = event_class(
                    detail=detail,
                    root=root,
                    window=window,
                    child=X.NONE,
                    same_screen=1,
                    state=0,
                    time=X.CurrentTime,
                    root_x=x,
                    root_y=y,
                    event_x=x,
                    event_y=y,
                )
                window.send_event(pointer_event, onerror=lambda *_: True)
            self._connection.flush()

    def _find_window(self, pid: int, parent: Any, max_depth: int) -> Any:
        for window in parent.query_tree().children:
            owner = window.get_full_property(self._connection.get_atom("_NET_WM_PID"), X.AnyPropertyType)
            if owner and owner.value[0] == pid and window.get_attributes().map_state == X.IsViewable:
                return window
            if max_depth > 1 and (descendant := self._find_window(pid, window, max_depth - 1)):
                return descendant
        return None


@contextmanager
def open_menu(display: Display, start_button: tuple[int, int]) -> Iterator[Menu]:
    """Connect to `display`. `start_button` is as in `ApiVersion`. Raise EngineError if the connection fails."""
    try:
        connection = connect_to_display(display)
        try:
            yield Menu(connection, start_button)
        finally:
            connection.display.socket.close()
    except CONNECTION_ERRORS as connection_error:
        raise EngineError(f"the connection to display {display.name} failed: {connection_error}") from None
