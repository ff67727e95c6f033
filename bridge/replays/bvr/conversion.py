"""Converts between a .bvr file and a recording. The simulator checks the savepoints, or computes them."""

import codecs
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bridge.core.engine import RulesSetup
from bridge.core.errors import BridgeError, InputError
from bridge.core.events import LEFT, SIDE_NAMES
from bridge.core.players import Script
from bridge.core.versions import V1_0, get_api_version
from bridge.game.installation import list_installations
from bridge.lua.rules import DEFAULT_RULES, read_shipped_rules
from bridge.replays.bvr.binary_format import MAGIC, parse_binary, serialize_binary
from bridge.replays.bvr.content import BvrContent, BvrFormatError, Savepoint
from bridge.replays.bvr.xml_format import parse_xml, serialize_xml
from bridge.replays.rallies import replay_states
from bridge.replays.recordings import MAX_BVR_FRAMES, RecordedRules, Recording, RecordingMetadata
from bridge.sim.physics import State
from bridge.sim.simulated_version import SimulatedVersion

MAX_FILE_BYTES = 4_000_000  # over ten hours of play
SAVEPOINT_INTERVAL = 750  # frames; the game computes a savepoint's index from it
BOT_SUFFIX = ".lua"  # the game names a bot after its file
_CHECKED_FIELDS = (
    "ball_x",
    "ball_y",
    "ball_vx",
    "ball_vy",
    "left_x",
    "left_y",
    "right_x",
    "right_y",
    "left_score",
    "right_score",
)
_CHECKED_COLUMNS = [State._fields.index(field) for field in _CHECKED_FIELDS]
_EVENT_COLUMNS = [State._fields.index(field) for field in ("left_score", "right_score", "live", "server")]


def parse_bvr(data: bytes) -> BvrContent:
    """Return the content of a file of either version. Raise BvrFormatError if it is not one."""
    return parse_binary(data) if data.startswith(MAGIC) else parse_xml(data.removeprefix(codecs.BOM_UTF8))


def read_bvr(path: Path, player: str | None, needs_player: bool) -> Recording:
    """Return the recording of one player in the .bvr file at `path`.

    Args:
        path: The file.
        player: "left", "right" or a player's name. With None, the one that is not a bot.
        needs_player: Whether to refuse a file in which that is ambiguous, rather than take the left player.

    Raises:
        InputError: The file is missing, too large or damaged, or its savepoints depart from the simulation.
    """
    if not path.is_file():
        raise InputError(f"{path} does not exist")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes for a replay")
    try:
        content = parse_bvr(path.read_bytes())
        side = _select_side(content, path, player, needs_player)
        version, rules = _find_version_and_rules(content)
    except BvrFormatError as error:
        raise InputError(f"{path} {error}") from None
    metadata = RecordingMetadata(
        player=content.names[side],
        opponent=content.names[1 - side],
        game_version=version,
        strength=0,  # the file does not have it
        sides=[side],
        rules=RecordedRules.from_setup(rules),
    )
    return Recording(metadata, [content.keys])


def serialize_bvr(
    keys: np.ndarray, names: tuple[str, str], version: str, rules: RulesSetup | None, default_rules_source: bytes
) -> bytes:
    """Return a .bvr file for game `version`.

    Args:
        keys: The game's key masks, indexed [frame, side].
        names: The left and the right player's name.
        version: The version on which the game was played.
        rules: The rules by which it was played, or None for the default ones.
        default_rules_source: The installation's default rules, which a file for game 1.1.x must contain.

    Raises:
        BridgeError: The game has more than MAX_BVR_FRAMES frames.
    """
    if len(keys) > MAX_BVR_FRAMES:
        raise BridgeError(f"the game has {len(keys):,} frames, over the limit of {MAX_BVR_FRAMES:,} for a replay")
    states = replay_states(keys, version, rules)
    # Game 1.0 plays a replay without any rules, so each of their decisions needs a savepoint.
    is_saved = np.arange(len(states)) % SAVEPOINT_INTERVAL == 0
    is_saved[1:] |= np.diff(states[:, _EVENT_COLUMNS], axis=0).any(axis=1)
    savepoints = [Savepoint(frame, State(*states[frame].tolist())) for frame in np.flatnonzero(is_saved).tolist()]
    final_state = savepoints[-1].state
    score = (int(final_state.left_score), int(final_state.right_score))
    if not get_api_version(version).is_v1_1:
        return serialize_binary(BvrContent(names, keys, savepoints, score, None))
    return serialize_xml(
        BvrContent(names, keys, savepoints, score, rules.script.source if rules else default_rules_source)
    )


def _select_side(content: BvrContent, path: Path, player: str | None, needs_player: bool) -> int:
    if player is None:
        sides = [side for side, name in enumerate(content.names) if not name.lower().endswith(BOT_SUFFIX)]
    elif player.lower() in SIDE_NAMES:
        sides = [SIDE_NAMES.index(player.lower())]
    else:
        sides = [side for side, name in enumerate(content.names) if name.lower() == player.lower()]
    if len(sides) == 1:
        return sides[0]
    if player is None and not needs_player:
        return LEFT
    left_name, right_name = content.names
    raise InputError(f"say which player is meant: {path}:left is {left_name!r}, and {path}:right is {right_name!r}")


def _find_version_and_rules(content: BvrContent) -> tuple[str, RulesSetup | None]:
    """Return the first candidate under which the keys lead to every savepoint. Raise BvrFormatError if none does."""
    frames = [savepoint.frame for savepoint in content.savepoints]
    if not (frames and len(content.keys)):
        raise BvrFormatError("has no played frame")
    if max(frames) > len(content.keys):
        raise BvrFormatError(f"is cut short: it has {len(content.keys):,} frames, but a savepoint at {max(frames):,}")
    expected = np.array([savepoint.state for savepoint in content.savepoints], np.float32)[:, _CHECKED_COLUMNS]
    first_wrong_frames = []
    for version, rules in _list_candidates(content):
        is_wrong = (replay_states(content.keys, version, rules)[frames][:, _CHECKED_COLUMNS] != expected).any(axis=1)
        if not is_wrong.any():
            return version, rules
        first_wrong_frames.append(frames[is_wrong.argmax()])
    raise BvrFormatError(
        f"departs from the simulation at its savepoint in frame {max(first_wrong_frames):,}; it is damaged, or was "
        "played by unknown rules or on a build with other physics"
    )


def _list_candidates(content: BvrContent) -> Iterator[tuple[str, RulesSetup | None]]:
    """Yield each version and rules that the file may have been played by, the most common first."""
    if content.rules_source is None:
        yield V1_0.name, None
        sources = SimulatedVersion.find_release(V1_0.name).get_builtin_files("rules") | read_shipped_rules()
        for name, source in sources.items():
            if name != DEFAULT_RULES:
                yield V1_0.name, RulesSetup(Script(name, source))
        return
    versions = ("1.1.1", "1.1")
    for version in versions:
        yield version, None
    # A rules script needs the API of an installation. If there is none, the simulation of 1.1.1 says so.
    installed_versions = [item.version for item in list_installations() if item.api_version.is_v1_1]
    for version in installed_versions or versions[:1]:
        yield version, RulesSetup(Script("the replay's rules", content.rules_source))
