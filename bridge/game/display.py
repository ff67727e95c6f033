"""The X display that the game runs on: a private Xvfb, or the user's desktop."""

import os
import secrets
import select
import shutil
import struct
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from Xlib.xauth import Xauthority

from bridge.core.errors import BridgeError, EngineError
from bridge.core.processes import hold_resource, kill_child_process, start_child_process
from bridge.game.installation import INSTALL_INSTRUCTIONS

AUTH_PROTOCOL = b"MIT-MAGIC-COOKIE-1"
START_TIMEOUT_SECONDS = 10
WINDOW_WIDTH = 800
WINDOW_HEIGHT = 600
MAX_QUOTED_OUTPUT_LENGTH = 300  # of a process's output in an error message

_COOKIE_BYTES = 16
_FAMILY_WILD = 0xFFFF  # the address family of an Xauthority entry that applies to any address
_DISPLAY_NUMBERS = range(1_000, 59_000)  # above those of desktops, and with a valid TCP port (6000 + number)


@dataclass(frozen=True)
class Display:
    """An X display.

    Attributes:
        name: The value of DISPLAY.
        environment: The environment variables with which a program can connect.
        cookie: The authorization cookie, or None if python-xlib can find it in the user's Xauthority file.
        server: The Xvfb process, or None for the user's display.
    """

    name: str
    environment: dict[str, str]
    cookie: bytes | None = None
    server: subprocess.Popen[bytes] | None = None


def find_xvfb() -> str:
    """Return the path of Xvfb. Raise BridgeError if it is not installed."""
    path = shutil.which("Xvfb")
    if path is None:
        raise BridgeError(f"Xvfb is not installed. {INSTALL_INSTRUCTIONS}.")
    return path


def get_user_display() -> Display:
    """Return the display that DISPLAY names. Raise BridgeError if that is not set."""
    name = os.environ.get("DISPLAY")
    if not name:
        raise BridgeError("this opens the game's window, but DISPLAY is not set; run it on a desktop")
    authority_path = os.environ.get("XAUTHORITY", str(Path.home() / ".Xauthority"))
    return Display(name, {**os.environ, "XAUTHORITY": authority_path}, _find_wildcard_cookie(name, authority_path))


def _find_wildcard_cookie(display_name: str, authority_path: str) -> bytes | None:
    """Return the cookie of an entry for any address. Wayland desktops write those, and python-xlib ignores them."""
    if not Path(authority_path).is_file():
        return None
    display_number = display_name.rpartition(":")[2].partition(".")[0].encode()
    for family, _, number, _, cookie in Xauthority(authority_path).entries:
        if family == _FAMILY_WILD and number in (b"", display_number):
            return cookie
    return None


@contextmanager
def open_private_display(directory: Path, draw: bool, force_24_bit: bool = False) -> Iterator[Display]:
    """Run an Xvfb that accepts only clients with its random cookie.

    Args:
        directory: Where to write its Xauthority file and its log.
        draw: Whether the game is to render. If not, the screen has 8 bits and no GLX: SDL then finds no renderer, and
            the game plays without drawing.
        force_24_bit: Use a 24-bit screen even without `draw`, as SDL 3 requires.

    Raises:
        EngineError: Xvfb did not start.
    """
    cookie = secrets.token_bytes(_COOKIE_BYTES)
    authority_path = directory / "Xauthority"
    authority_path.write_bytes(_serialize_wildcard_entry(cookie))
    log_path = directory / "Xvfb.log"

    name = f":{secrets.choice(_DISPLAY_NUMBERS)}"
    color_depth = 24 if draw or force_24_bit else 8
    command = [find_xvfb(), name, "-auth", str(authority_path), "-noreset"]
    command += ["-nolisten", "tcp", "-nolisten", "unix"]  # only an abstract socket remains, which leaves no file
    command += ["-screen", "0", f"{WINDOW_WIDTH}x{WINDOW_HEIGHT}x{color_depth}"]
    command += ["-displayfd", "1"]  # it prints its display number when it is ready
    if not draw:
        command += ["-extension", "GLX"]

    with ExitStack() as stack:
        with log_path.open("wb") as log_file:
            start_server = partial(start_child_process, command, os.environ, stdout=subprocess.PIPE, stderr=log_file)
            server = stack.enter_context(hold_resource(start_server, kill_child_process))
        assert server.stdout
        readable, _, _ = select.select([server.stdout], [], [], START_TIMEOUT_SECONDS)
        if not readable or not server.stdout.readline():
            log = log_path.read_text(errors="replace").strip()
            raise EngineError(f"Xvfb did not start: {log[-MAX_QUOTED_OUTPUT_LENGTH:]}")
        yield Display(name, {"DISPLAY": name, "XAUTHORITY": str(authority_path)}, cookie, server)


def _serialize_wildcard_entry(cookie: bytes) -> bytes:
    """Return an Xauthority entry for any address and display: the family, then four length-prefixed fields."""
    address = b""
    display_number = b""
    fields = (address, display_number, AUTH_PROTOCOL, cookie)
    return struct.pack(">H", _FAMILY_WILD) + b"".join(struct.pack(">H", len(field)) + field for field in fields)


@contextmanager
def kill_server_on_timeout(display: Display, timeout_seconds: float) -> Iterator[None]:
    """Kill a private display's Xvfb if the block takes too long. python-xlib would block forever on a frozen one."""
    timer = threading.Timer(timeout_seconds, display.server.kill if display.server else lambda: None)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
