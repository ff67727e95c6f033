"""Connects python-xlib to a display."""

import threading
from typing import Any

import Xlib.display
from Xlib import error
from Xlib.support import connect

from bridge.game.display import AUTH_PROTOCOL, Display

CONNECTION_ERRORS = (error.DisplayError, error.ConnectionClosedError, OSError)
_CONNECT_LOCK = threading.Lock()


def connect_to_display(display: Display) -> Any:
    """Patch python-xlib's cookie lookup, whose only other input is os.environ, which belongs to the caller."""
    with _CONNECT_LOCK:
        original_get_auth = connect.get_auth
        if display.cookie:
            connect.get_auth = lambda *_: (AUTH_PROTOCOL, display.cookie)
        try:
            return Xlib.display.Display(display.name)
        finally:
            connect.get_auth = original_get_auth
