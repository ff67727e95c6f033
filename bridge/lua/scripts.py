"""Loads a bot or rules from the game's built-in scripts, a file or a run directory."""

import codecs
from collections.abc import Iterable, Mapping
from pathlib import Path

from bridge.core.errors import InputError, create_unknown_name_error
from bridge.core.files import escape_filename, expand_path, get_resource_directory
from bridge.core.players import Script

MAX_SCRIPT_BYTES = 32_000_000


def find_script(
    reference: str, builtin_sources: Mapping[str, bytes], kind: str = "bot", others: Iterable[str] = ()
) -> Script:
    """Return the script that `reference` names.

    The order of precedence is: an exact built-in name, a run directory or a file, a built-in name in another letter
    case. So NAME.lua never means a built-in script.

    Args:
        reference: A built-in name or a path.
        builtin_sources: The game's scripts by name.
        kind: "bot" or "rules", for error messages.
        others: Further names that the caller accepts, to list in the error for an unknown name.

    Raises:
        InputError: There is no such script, or it cannot be read.
    """
    if reference in builtin_sources:
        return _create_script(reference, builtin_sources[reference], origin=reference)
    path = expand_path(reference)
    try:
        if path.is_dir():
            return read_script(path / "bot.lua", path.resolve().name)
        if path.is_file():
            return read_script(path, path.stem)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None

    names_by_lower_case = {name.lower(): name for name in builtin_sources}
    if reference.lower() in names_by_lower_case:
        return find_script(names_by_lower_case[reference.lower()], builtin_sources)
    has_directory = "/" in reference and not reference.lower().startswith("old/")  # old/ prefixes built-in names
    if path.suffix.lower() == ".lua" or has_directory:
        builtin_name = names_by_lower_case.get(path.stem.lower())
        suggestion = f". The built-in one is {builtin_name!r}" if builtin_name else ""
        raise InputError(f"no such {kind} file or directory: {path}{suggestion}")
    raise create_unknown_name_error(kind, reference, [*builtin_sources, *others])


def load_starter_bot() -> Script:
    """Return the bot that `new bot` writes."""
    return read_script(get_resource_directory("lua_templates") / "starter_bot.lua", "the starter")


def read_script(path: Path, name: str) -> Script:
    """Read the Lua file at `path`. Raise InputError if it is too large or in UTF-16."""
    if path.stat().st_size > MAX_SCRIPT_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_SCRIPT_BYTES:,} bytes for a script")
    return _create_script(escape_filename(name), path.read_bytes(), origin=str(path))


def _create_script(name: str, source: bytes, origin: str) -> Script:
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{origin} is saved as UTF-16, which Lua cannot read; save it as UTF-8")
    # The game cannot load a file that starts with a byte-order mark.
    return Script(name, source.removeprefix(codecs.BOM_UTF8), origin)
