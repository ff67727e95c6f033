"""User-supplied paths, the package's resource files, and writes that never destroy data."""

import errno
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from bridge.core.errors import BridgeError, InputError

OptionalPath = str | Path | None

PARTIAL_FILE_SUFFIX = ".partial"  # of the temporary file of an atomic write
HTML_COMMENT_FORMAT = b"<!-- %s -->"  # for `write_with_checksum`
_CHECKSUM_PREFIX = b"blobby-bridge may replace this file unless it was edited: "
_CHECKSUM_LENGTH = 16  # hexadecimal digits


class PathLockedError(BridgeError):
    """Another command is going to write the same file."""


def get_resource_directory(name: str) -> Path:
    """Return the directory "configs" or "lua_templates": inside the package if installed, next to it in a checkout."""
    package_directory = Path(__file__).parent.parent
    installed_directory = package_directory / name
    return installed_directory if installed_directory.is_dir() else package_directory.parent / name


def get_cache_directory() -> Path:
    """Return this package's directory in the user's XDG cache. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "blobby-bridge")


def expand_path(path: str | Path) -> Path:
    """Expand a leading `~` or `~user`. Every user-supplied path must pass through this function."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise InputError(f"{path} starts with the home directory of a user who does not exist") from None


def escape_filename(name: str) -> str:
    """Return the file name `name` as valid Unicode, with bytes that are not UTF-8 as backslash escapes."""
    return os.fsencode(name).decode(errors="backslashreplace")


@contextmanager
def lock_output_path(path: str | Path) -> Iterator[Path]:
    """Yield `path` expanded, and keep other commands from writing it. Check inside the block whether it exists.

    The lock is an abstract socket, which leaves no file and ends with its process.

    Raises:
        PathLockedError: Another command holds the lock.
    """
    path = expand_path(path)
    with socket.socket(socket.AF_UNIX) as lock:
        try:
            lock.bind(b"\0blobby-bridge-" + sha256(os.fsencode(os.path.realpath(path))).hexdigest().encode())
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            raise PathLockedError(f"{path} is being written by another command; choose another name") from None
        yield path


def require_new_path(path: str | Path) -> Path:
    """Return `path` expanded. Raise InputError if it exists, even as a broken symlink."""
    path = expand_path(path)
    if os.path.lexists(path):
        raise InputError(f"{path} exists already")
    return path


def require_replaceable_path(path: str | Path, comment_format: bytes) -> Path:
    """Return `path` expanded. Raise InputError if it exists and is not an unedited file of `write_with_checksum`."""
    path = expand_path(path)
    if path.exists() and not _has_valid_checksum(path, comment_format):
        raise InputError(f"{path} exists, and is not as blobby-bridge wrote it; move it, or choose another name")
    return path


def write_with_checksum(path: Path, content: bytes, comment_format: bytes) -> None:
    """Write `content` and a last line with its checksum, which lets a later call replace the file if it is unedited.

    Args:
        path: The file to write. It must satisfy `require_replaceable_path`.
        content: The file's content.
        comment_format: A comment in the file's language, with %s for the text, such as b"-- %s".
    """
    content = content.removesuffix(b"\n") + b"\n"
    checksum_line = _format_checksum_line(content, comment_format)
    write_atomically(require_replaceable_path(path, comment_format), content + checksum_line)


def _format_checksum_line(content: bytes, comment_format: bytes) -> bytes:
    checksum = sha256(content).hexdigest()[:_CHECKSUM_LENGTH]
    return comment_format % (_CHECKSUM_PREFIX + checksum.encode())


def _has_valid_checksum(path: Path, comment_format: bytes) -> bool:
    if not path.is_file():
        return False
    content, newline, last_line = path.read_bytes().rpartition(b"\n")
    return last_line == _format_checksum_line(content + newline, comment_format)


def write_atomically(path: Path, content: bytes | str) -> None:
    """Write `content` to a temporary file and rename that to `path`. Create missing parent directories.

    Raises:
        BridgeError: The write failed. An existing file at `path` is unchanged.
    """
    partial_path = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_FILE_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial_path.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            partial_path.replace(path)
        finally:
            partial_path.unlink(missing_ok=True)
    except OSError as error:
        raise BridgeError(f"cannot write {path}: {error.strerror}. Previously saved files are unchanged.") from error
