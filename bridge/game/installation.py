"""Finds installations of the game, and reads their version and built-in scripts."""

import logging
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from bridge.core.errors import BridgeError, InputError
from bridge.core.files import OptionalPath, expand_path, get_cache_directory
from bridge.core.versions import DEPRECATED_MATH, ApiVersion, get_api_version
from bridge.game.libraries import build_launch_command, get_library_environment, read_linked_library

GAME_ENVIRONMENT_VARIABLE = "BLOBBY_GAME"
INSTALL_INSTRUCTIONS = "On Debian or Ubuntu: sudo apt-get install blobby xvfb. On Arch: blobby2 and xorg-server-xvfb"
FLATPAK_ID = "de.blobbyvolley.BlobbyVolley2"
VERSION_PATTERN = re.compile(r"1\.\d(\.[\dx])?")

# Relative to an installation prefix or a build directory.
_BINARY_PATHS = ("blobby", "src/blobby", "bin/blobby", "games/blobby", "usr/games/blobby", "usr/bin/blobby")
# Relative to the directory of the binary.
_DATA_DIRECTORIES = ("../share/blobby", "../share/games/blobby", "data", "../data", ".")


class GameNotFoundError(BridgeError):
    """No game was specified, and the system has none."""


@dataclass(frozen=True)
class Installation:
    """An installed game.

    Attributes:
        binary: The executable.
        data_directory: The directory with its default config.xml, scripts, rules and graphics.
        version: Its version, such as "1.1.1".
    """

    binary: Path
    data_directory: Path
    version: str

    @property
    def api_version(self) -> ApiVersion:
        """The bot API, with only the functions of `math` that this build's Lua has."""
        return _detect_api_version(self)

    @property
    def sdl_library(self) -> bytes | None:
        """The content of its SDL 2 library, or None if SDL is linked statically."""
        return read_linked_library(self.binary, "libSDL2")

    @property
    def runs_on_sdl3(self) -> bool:
        """Whether its SDL 2 library is sdl2-compat, as on newer distributions."""
        return b"sdl2-compat" in (self.sdl_library or b"")

    @property
    def command(self) -> list[str]:
        """The command that launches it."""
        return build_launch_command(self.binary)

    @property
    def environment(self) -> dict[str, str]:
        """The environment variables that it needs to find its libraries."""
        return get_library_environment()

    def get_builtin_files(self, kind: str) -> Mapping[str, bytes]:
        """Return the sources of its Lua files by name, such as "old/axji". `kind` is "scripts" (bots) or "rules"."""
        return _read_builtin_files(self.data_directory, kind)

    def get_user_directory(self) -> Path:
        """Return the directory with the current user's game settings and bots."""
        data_home = _get_data_home()
        if FLATPAK_ID in self.binary.parts:
            data_home = Path.home() / ".var/app" / FLATPAK_ID / "data"
        return Path(self.api_version.user_directory_format.format(home=Path.home(), data_home=data_home))

    def __reduce__(self) -> tuple[Any, ...]:
        return _find_worker_installation, (self.binary, self.version)


def find_installation(location: OptionalPath = None) -> Installation:
    """Return the game that `location` specifies, else the one that BLOBBY_GAME specifies, else the system's.

    Args:
        location: The binary, a directory that it is installed or built under, or a version such as "1.1.1" or "1.1.x".

    Raises:
        InputError: The specified game does not exist.
        GameNotFoundError: No game is specified, and the system has none.
    """
    location = location or os.environ.get(GAME_ENVIRONMENT_VARIABLE)
    if isinstance(location, str) and VERSION_PATTERN.fullmatch(location) and not os.path.exists(location):
        return _find_installation_by_version(location)
    if location:
        path = expand_path(location)
        binary = _find_binary(path)
        if binary is None:
            raise InputError(f"no game at {path}: give the blobby binary or the directory it is installed under")
        return _inspect_binary(binary.resolve())
    for binary in _list_system_binaries():
        if installation := _inspect_unrequested_binary(binary):
            return installation
    raise GameNotFoundError(
        f"Blobby Volley 2 is not installed. {INSTALL_INSTRUCTIONS}. Or set {GAME_ENVIRONMENT_VARIABLE} to its path."
    )


def find_optional_installation(location: OptionalPath = None) -> Installation | None:
    """Like `find_installation`, but return None instead of raising GameNotFoundError."""
    try:
        return find_installation(location)
    except GameNotFoundError:
        return None


def list_installations() -> list[Installation]:
    """Return the first installation of each version among BLOBBY_GAME, the system, and game-* in the cache."""
    configured_location = os.environ.get(GAME_ENVIRONMENT_VARIABLE, "")
    is_path = configured_location and not VERSION_PATTERN.fullmatch(configured_location)
    locations = [
        *([expand_path(configured_location)] if is_path else []),
        *_list_system_binaries(),
        *sorted(get_cache_directory().glob("game-*/"), reverse=True),
    ]
    installations: dict[str, Installation] = {}
    for binary in filter(None, map(_find_binary, locations)):
        if installation := _inspect_unrequested_binary(binary.resolve()):
            installations.setdefault(installation.version, installation)
    return list(installations.values())


def find_flatpak() -> Installation | None:
    """Return the Flatpak installation, if any. Bots can be installed into it, but its binary runs only in Flatpak."""
    for root in (_get_data_home(), Path("/var/lib")):
        binary = root / "flatpak/app" / FLATPAK_ID / "current/active/files/bin/blobby"
        if binary.is_file():
            return _inspect_binary(binary.resolve())
    return None


def get_builtin_bots(location: OptionalPath = None) -> Mapping[str, bytes]:
    """Return the built-in bots' sources by name, or {} without a game. `location` is as in `find_installation`."""
    installation = find_optional_installation(location)
    return installation.get_builtin_files("scripts") if installation else {}


def _get_data_home() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")


def _find_binary(path: Path) -> Path | None:
    candidates = (path, *(path / relative_path for relative_path in _BINARY_PATHS))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _list_system_binaries() -> Iterator[Path]:
    for directory in (*os.get_exec_path(), "/usr/games", "/usr/local/games"):
        if binary := shutil.which("blobby", path=directory):
            yield Path(binary).resolve()


@cache
def _inspect_unrequested_binary(binary: Path) -> Installation | None:
    """Return None, with one warning, for an unusable game. It must not block the other games or the simulator."""
    try:
        return _inspect_binary(binary)
    except BridgeError as error:
        logging.getLogger("bridge").warning(f"ignoring {binary}: {error}")
        return None


def _find_installation_by_version(version: str) -> Installation:
    installations = list_installations()
    for installation in installations:
        if version in (installation.version, f"{installation.api_version.name}.x"):
            return installation
    versions = " and ".join(installation.version for installation in installations) or "none"
    raise InputError(f"game {version} is not installed; this machine has {versions}. docs/game.md says how to add one")


def _find_worker_installation(binary: Path, version: str) -> Installation:
    """Unpickle an installation. A worker on another machine may have the same `version` at a different path."""
    uses_same_path = binary.is_file() and not os.environ.get(GAME_ENVIRONMENT_VARIABLE)
    installation = find_installation(binary if uses_same_path else None)
    if installation.version != version and binary.is_file():
        installation = _inspect_binary(binary)
    if installation.version != version:
        raise BridgeError(
            f"a worker has game {installation.version}, but the job needs {version}; "
            f"set {GAME_ENVIRONMENT_VARIABLE} there"
        )
    return installation


@cache
def _inspect_binary(binary: Path) -> Installation:
    window_title = re.search(rb"Blobby Volley 2 Version (\d[\w.]*)", binary.read_bytes())
    if window_title is None:
        raise InputError(f"{binary} is not the Blobby Volley 2 program")
    version = window_title[1].decode()
    get_api_version(version)  # raises if the version is not supported
    return Installation(binary, _find_data_directory(binary), version)


def _find_data_directory(binary: Path) -> Path:
    candidates = list(_DATA_DIRECTORIES)
    cmake_cache = binary.parent.parent / "CMakeCache.txt"
    if cmake_cache.is_file():  # an out-of-source build leaves the data in the source tree
        cache_text = os.fsdecode(cmake_cache.read_bytes())
        source_directories = re.findall(r"^CMAKE_HOME_DIRECTORY:\w+=(.*)", cache_text, re.MULTILINE)
        candidates += [f"{source_directory}/data" for source_directory in source_directories]
    for candidate in candidates:
        data_directory = (binary.parent / candidate).resolve()
        if (data_directory / "config.xml").is_file():
            return data_directory
    raise BridgeError(f"found {binary}, but no data directory with the game's config.xml near it")


@cache
def _detect_api_version(installation: Installation) -> ApiVersion:
    """Lua's deprecated math functions are a compile-time option, so look for the name of one in its machine code."""
    api_version = get_api_version(installation.version)
    lua_code = read_linked_library(installation.binary, "liblua") or installation.binary.read_bytes()
    if b"tanh\0" in lua_code:
        return api_version
    return replace(api_version, math_library=api_version.math_library - DEPRECATED_MATH)


@cache
def _read_builtin_files(data_directory: Path, kind: str) -> dict[str, bytes]:
    """Read the directory `kind`, which a source tree has, or else the archive of that name."""
    paths = data_directory.glob(f"{kind}/**/*.lua")
    sources = {str(path.relative_to(data_directory)): path.read_bytes() for path in paths}
    if not sources:
        try:
            with ZipFile(data_directory / f"{kind}.zip") as archive:
                sources = {name: archive.read(name) for name in archive.namelist() if name.endswith(".lua")}
        except (OSError, BadZipFile) as error:
            raise BridgeError(f"the game's {kind} in {data_directory} cannot be read: {error}") from None
    return {name.removeprefix(f"{kind}/").removesuffix(".lua"): source for name, source in sources.items()}
