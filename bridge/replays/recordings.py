"""Recordings and their .npz files. A recording stores only keys; the deterministic physics reproduces the states."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from bridge.core.arrays import read_arrays, serialize_arrays
from bridge.core.engine import RulesSetup
from bridge.core.errors import InputError
from bridge.core.events import LEFT, RIGHT
from bridge.core.files import expand_path
from bridge.core.players import Script
from bridge.core.runs import RunDirectory, StoredModel
from bridge.evaluation.game_result import KEY_BYTES_PER_FRAME, GameResult
from bridge.lua.templates import SOURCE_ENCODING

MAX_BVR_FRAMES = 2_000_000  # of a written .bvr file, so that it stays within the size limit for reading one
_METADATA_ARRAY = "about"
_KEYS_ARRAY = "keys.{game_index}"


class RecordedRules(BaseModel):
    """The rules of a recording. `source` is decoded with SOURCE_ENCODING, and `points` is as in `RulesSetup`."""

    name: str
    source: str
    points: int

    @classmethod
    def from_setup(cls, rules: RulesSetup | None) -> RecordedRules | None:
        """Return what a recording stores of `rules`."""
        if rules is None:
            return None
        return cls(name=rules.script.name, source=rules.script.source.decode(SOURCE_ENCODING), points=rules.points)


class RecordingMetadata(StoredModel):
    """The description of a recording.

    Attributes:
        player: The name of the recorded player.
        game_version: The version of the game whose physics reproduces the states.
        strength: The recorded player's handicap. It is 0 for a human or a search agent.
        sides: The recorded player's court in each game: 0 for left, 1 for right.
        opponent: The name of the other player, if there was only one.
        rules: The rules, or None for the default ones.
    """

    player: str
    game_version: str
    strength: int
    sides: list[int]
    opponent: str = "the opponent"
    rules: RecordedRules | None = None

    @property
    def rules_setup(self) -> RulesSetup | None:
        """The rules under which the keys reproduce the states."""
        if self.rules is None:
            return None
        return RulesSetup(Script(self.rules.name, self.rules.source.encode(SOURCE_ENCODING)), self.rules.points)


@dataclass(frozen=True)
class Recording:
    """The keys of one player and its opponents in one or more games.

    Attributes:
        metadata: The player, its courts and the game version.
        games: For each game, the key masks of both courts, shape [frame, side].
    """

    metadata: RecordingMetadata
    games: list[np.ndarray]

    @property
    def frames(self) -> int:
        """The number of frames in all games."""
        return sum(map(len, self.games))

    def to_game_results(self) -> list[GameResult]:
        """Return each game as a `GameResult` that has only keys."""
        return [
            GameResult(outcome="stopped", keys=bytearray(keys.tobytes()), rules_setup=self.metadata.rules_setup)
            for keys in self.games
        ]

    def serialize(self) -> bytes:
        """Return the content of the .npz file."""
        arrays = {_METADATA_ARRAY: np.frombuffer(self.metadata.model_dump_json().encode(), np.uint8)}
        for game_index, keys in enumerate(self.games):
            arrays[_KEYS_ARRAY.format(game_index=game_index)] = keys
        return serialize_arrays(arrays)


def read_recording(file: str | Path) -> Recording:
    """Read a recording from an .npz file.

    Raises:
        InputError: The file does not exist, or is not a valid recording.
    """
    path = expand_path(file)
    try:
        arrays = read_arrays(RunDirectory(path.parent), file=path.name)
        metadata = RecordingMetadata.model_validate_json(arrays[_METADATA_ARRAY].tobytes())
        games = [
            arrays[_KEYS_ARRAY.format(game_index=game_index)].reshape(-1, KEY_BYTES_PER_FRAME).astype(np.uint8)
            for game_index in range(len(metadata.sides))
        ]
    except KeyError, ValueError, ValidationError:
        reason = "is not a complete recording that this release can read" if path.is_file() else "does not exist"
        raise InputError(f"{path} {reason}") from None
    if invalid_sides := set(metadata.sides) - {LEFT, RIGHT}:
        raise InputError(f"{path} has sides {sorted(invalid_sides)}, expected only {LEFT} (left) and {RIGHT} (right)")
    return Recording(metadata, games)


def get_first_frames(games: Sequence[GameResult]) -> list[int]:
    """Return the index of each game's first frame when the frames of all `games` are numbered consecutively."""
    first_frames = [0]
    for game in games[:-1]:
        state_count = game.recorded_frame_count + 1  # including the state after the last keys
        first_frames.append(first_frames[-1] + state_count)
    return first_frames
