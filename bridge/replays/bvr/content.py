"""The content of a .bvr file, and the encoding of keys and states that both of its formats share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bridge.core.engine import KEY_JUMP, KEY_LEFT, KEY_RIGHT
from bridge.sim.perception import FRAMES_PER_SECOND
from bridge.sim.physics import State

BLOB_COLORS = (0xFF0000, 0x0000FF)  # blue and red, as r | g << 8 | b << 16
BALL_SPIN = 0.1  # it affects only the drawing

_FRAME_FLAG = 0x80  # set in the byte of each played frame
_END_BYTES = bytes(FRAMES_PER_SECOND)  # follow the last frame of a finished game
_BITS_PER_PLAYER = 3
_PLAYER_MASK = 2**_BITS_PER_PLAYER - 1
# The game's bits are 4 for left, 2 for right and 1 for jump. This table converts them to a key mask, and back.
_CONVERTED_KEYS = np.array(
    [KEY_LEFT * bool(bits & 4) + KEY_RIGHT * bool(bits & 2) + KEY_JUMP * bool(bits & 1) for bits in range(8)], np.uint8
)


class BvrFormatError(Exception):
    """The bytes are not a complete .bvr file. The message completes the sentence "FILE ..."."""


class Savepoint(NamedTuple):
    """The state after `frame` frames. The game overwrites its own state with it during playback."""

    frame: int
    state: State


@dataclass(frozen=True, eq=False)
class BvrContent:
    """One game.

    Attributes:
        names: The left and the right player's name.
        keys: The key masks after the rules changed them, indexed [frame, side].
        savepoints: In the order of their frames.
        score: The final score.
        rules_source: The rules script. None in the format of game 1.0, which has none.
    """

    names: tuple[str, str]
    keys: np.ndarray
    savepoints: list[Savepoint]
    score: tuple[int, int]
    rules_source: bytes | None

    def get_input_bits(self, frame: int) -> list[int]:
        """Return each player's keys that led to the state after `frame` frames, in the game's bits."""
        return _CONVERTED_KEYS[self.keys[frame - 1]].tolist() if frame else [0, 0]


def encode_blobs(state: State) -> tuple[float, ...]:
    """Return x, y, vx and vy of the left and then the right blob. State has no vx, so it is 0."""
    return (state.left_x, state.left_y, 0, state.left_vy, state.right_x, state.right_y, 0, state.right_vy)


def decode_state(blobs: Sequence[float], ball: Sequence[float], cooldowns: Sequence[float], **fields: float) -> State:
    """Return the state of a savepoint.

    Args:
        blobs: In the order of `encode_blobs`.
        ball: x, y, vx and vy.
        cooldowns: The left and the right blob's. A negative one becomes 0.
        fields: The other fields of State that the format stores.
    """
    left_x, left_y, _, left_vy, right_x, right_y, _, right_vy = blobs
    x, y, vx, vy = ball
    left_cooldown, right_cooldown = cooldowns
    return State(
        ball_x=x,
        ball_y=y,
        ball_vx=vx,
        ball_vy=vy,
        left_x=left_x,
        left_y=left_y,
        left_vy=left_vy,
        right_x=right_x,
        right_y=right_y,
        right_vy=right_vy,
        left_cooldown=max(left_cooldown, 0),
        right_cooldown=max(right_cooldown, 0),
        **fields,
    )


def encode_input(keys: np.ndarray) -> bytes:
    """Return the input bytes of a finished game. Byte i leads to state i, so the first byte is a dummy."""
    left_bits, right_bits = _CONVERTED_KEYS[keys].T
    return bytes([_FRAME_FLAG]) + (_FRAME_FLAG | left_bits << _BITS_PER_PLAYER | right_bits).tobytes() + _END_BYTES


def decode_input(data: bytes) -> np.ndarray:
    """Return the key masks in the input bytes `data`, indexed [frame, side]."""
    frame_bytes = np.frombuffer(data.rstrip(b"\0")[1:], np.uint8)
    return _CONVERTED_KEYS[np.stack([frame_bytes >> _BITS_PER_PLAYER, frame_bytes], axis=1) & _PLAYER_MASK]
