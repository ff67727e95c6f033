"""SDL's environment variables, and a headless copy of its library.

Without a renderer every drawing call fails, and SDL spends a third of the game's time formatting the errors. SDL 3.2
even crashes in one of them. So the game preloads a copy of its SDL library in which the symbols of those functions
point to a function without side effects. The game's binary is not modified.
"""

import io
import os
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from bridge.core.files import get_cache_directory

# For a game without a user. Polling for joysticks in every frame would take almost half of the game's time.
UNATTENDED_ENVIRONMENT = {
    "SDL_AUDIODRIVER": "dummy",
    "SDL_AUTO_UPDATE_JOYSTICKS": "0",
    "SDL_JOYSTICK_HIDAPI": "0",
    "SDL_JOYSTICK_DISABLE_UDEV": "1",
    "SDL_HIDAPI_JOYSTICK_DISABLE_UDEV": "1",
    "SDL_VIDEO_ALLOW_SCREENSAVER": "1",
}
# SDL 3 would read the mouse through XInput 2, and miss the click on Start.
SDL3_ENVIRONMENT = {"SDL_VIDEO_X11_XINPUT2": "0"}
# SDL 3 rejects an 8-bit screen. But unlike SDL 2, it does not fall back from an unknown renderer to another.
SDL3_HEADLESS_ENVIRONMENT = {"SDL_RENDER_DRIVER": "none"}

_NO_OP_FUNCTION = "SDL_GetNumRenderDrivers"
# The game uses no result of these functions.
_DISABLED_FUNCTIONS = (
    "SDL_RenderCopy",
    "SDL_RenderCopyEx",
    "SDL_RenderPresent",
    "SDL_RenderClear",
    "SDL_RenderFillRect",
    "SDL_RenderGetViewport",
    "SDL_RenderSetViewport",
    "SDL_SetRenderTarget",
    "SDL_SetRenderDrawColor",
    "SDL_QueryTexture",
    "SDL_UpdateTexture",
    "SDL_SetTextureAlphaMod",
    "SDL_SetTextureColorMod",
    "SDL_SetTextureBlendMode",
    "SDL_PumpEvents",  # the game then calls SDL_PollEvent, which pumps the events itself
    "SDL_JoystickUpdate",
)
_SYMBOL_NAME_BYTES = 4  # an ELF symbol table entry starts with st_name; the remaining fields locate the function


def ensure_headless_library(library: bytes, fallback_directory: Path) -> Path:
    """Return the path of the headless copy of the SDL `library`, and write the copy if it does not exist.

    It is in the cache directory, or in `fallback_directory` if the cache is not writable.
    """
    path = get_cache_directory() / "sdl" / _get_cache_file_name(library)
    if not os.access(path, os.R_OK):
        content = _disable_functions(library)
        try:
            _write_library(path, content)
        except OSError:
            path = fallback_directory / path.name
            _write_library(path, content)
    return path


@cache
def _get_cache_file_name(library: bytes) -> str:
    return f"{sha256(library + str(_DISABLED_FUNCTIONS).encode()).hexdigest()[:16]}.so"


def _disable_functions(library: bytes) -> bytearray:
    from elftools.elf.elffile import ELFFile  # needed only on a cache miss

    symbol_table: Any = ELFFile(io.BytesIO(library)).get_section_by_name(".dynsym")
    entry_size = symbol_table["sh_entsize"]
    entry_offsets = {
        symbol.name: symbol_table["sh_offset"] + index * entry_size
        for index, symbol in enumerate(symbol_table.iter_symbols())
    }
    no_op_offset = entry_offsets[_NO_OP_FUNCTION]
    no_op_fields = library[no_op_offset + _SYMBOL_NAME_BYTES : no_op_offset + entry_size]
    patched_library = bytearray(library)
    for function_name in _DISABLED_FUNCTIONS:
        offset = entry_offsets[function_name]
        patched_library[offset + _SYMBOL_NAME_BYTES : offset + entry_size] = no_op_fields
    return patched_library


def _write_library(path: Path, content: bytearray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, delete=False) as temporary_file:  # workers may write concurrently
        temporary_file.write(content)
    os.replace(temporary_file.name, path)
