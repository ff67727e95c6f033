"""The window of the render mode "human"."""

import time
import warnings

from PIL.Image import Image
from Xlib import X

from bridge.core.errors import BridgeError
from bridge.game.display import get_user_display
from bridge.game.xlib import CONNECTION_ERRORS, connect_to_display

TITLE = "Blobby Volley 2 environment"


class ImageWindow:
    """An X11 window that shows RGB images of one `size`, at most `fps` in a second.

    Without a display, it warns and shows nothing: Gymnasium's `check_env` renders in every mode, on servers too.
    """

    def __init__(self, size: tuple[int, int], fps: float) -> None:
        self._is_open = False
        try:
            self._display = connect_to_display(get_user_display())
        except (BridgeError, *CONNECTION_ERRORS):
            warnings.warn("render_mode='human' shows nothing: DISPLAY names no reachable X11 display", stacklevel=2)
            return
        screen = self._display.screen()
        self._window = screen.root.create_window(0, 0, *size, 0, X.CopyFromParent)
        self._window.set_wm_name(TITLE)
        self._window.map()
        self._graphics_context = self._window.create_gc()
        self._frame_seconds = 1 / fps
        self._next_frame_time = 0.0
        self._is_open = True

    def show_image(self, image: Image) -> None:
        """Wait until the next frame is due, and draw `image`. Do nothing once the user has closed the window."""
        if not self._is_open:
            return
        time.sleep(max(0, self._next_frame_time - time.monotonic()))
        self._next_frame_time = time.monotonic() + self._frame_seconds
        try:
            self._window.put_pil_image(self._graphics_context, 0, 0, image)
            self._display.sync()
        except CONNECTION_ERRORS:
            self._is_open = False

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._display.close()
