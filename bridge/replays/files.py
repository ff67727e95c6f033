"""Reads and writes a recording as an .npz or a .bvr file. The latter's name may be followed by ":PLAYER"."""

import re
from pathlib import Path

from bridge.core.engine import Engine
from bridge.core.files import expand_path
from bridge.lua.rules import DEFAULT_RULES
from bridge.replays.recordings import Recording, read_recording

BVR_SUFFIX = ".bvr"
_REFERENCE_WITH_PLAYER = re.compile(r"(.*?\.bvr):(.+)", re.IGNORECASE | re.DOTALL)


def is_bvr_path(path: Path) -> bool:
    """Return whether `path` has the suffix of the game's replay files."""
    return path.suffix.lower() == BVR_SUFFIX


def split_recording_reference(reference: str | Path) -> tuple[Path, str | None]:
    """Return the file that `reference` names, and the player that it names, if any."""
    match = _REFERENCE_WITH_PLAYER.fullmatch(str(reference))
    if match and not expand_path(reference).is_file():
        return expand_path(match[1]), match[2]
    return expand_path(reference), None


def load_recording(reference: str | Path, needs_player: bool = True) -> Recording:
    """Return the recording that `reference` names. `read_bvr` documents `needs_player`.

    Raises:
        InputError: The file does not exist, or is not a valid recording.
    """
    path, player = split_recording_reference(reference)
    if not is_bvr_path(path):
        return read_recording(path)
    from bridge.replays.bvr.conversion import read_bvr  # Numba is slow to import

    return read_bvr(path, player, needs_player)


def serialize_recording(recording: Recording, path: Path, engine: Engine) -> bytes:
    """Return the content of the file `path`. A .bvr file takes a recording of one game that `engine` played."""
    if not is_bvr_path(path):
        return recording.serialize()
    from bridge.replays.bvr.conversion import BOT_SUFFIX, serialize_bvr  # Numba is slow to import

    metadata = recording.metadata
    (keys,), (side,) = recording.games, metadata.sides
    names = (metadata.player, metadata.opponent + BOT_SUFFIX)  # so that a reader knows which player is meant
    court_names = (names[side], names[1 - side])
    default_rules_source = engine.get_builtin_files("rules").get(DEFAULT_RULES, b"")
    return serialize_bvr(keys, court_names, metadata.game_version, metadata.rules_setup, default_rules_source)
