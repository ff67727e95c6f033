"""The .bvr format of game 1.0: little-endian, with a header, a table of sections, and four sections."""

import struct
import time
import zlib

from bridge.replays.bvr.content import (
    BALL_SPIN,
    BLOB_COLORS,
    BvrContent,
    BvrFormatError,
    Savepoint,
    decode_input,
    decode_state,
    encode_blobs,
    encode_input,
)
from bridge.sim.perception import FRAMES_PER_SECOND

MAGIC = b"BV2R"
_VERSION = bytes([0, 1, 1, 0])
_HEADER = struct.Struct("<4s4sI")  # the magic, the version and the checksum of all that follows
_SECTION_TABLE = struct.Struct("<9I")  # its own size; the offset and size of attributes, jump table, input and states
_SECTION_START = struct.Struct("<4sI")  # of the input and the states: a tag and the number of items
_ATTRIBUTES = struct.Struct("<4s8I")  # a tag, speed, seconds, frames, date, two colors, two scores; two names follow
_LENGTH = struct.Struct("<I")
# x, y, vx, vy of both blobs and the ball; spin; two scores, server, four cooldowns; running, live; two inputs; the side
# of a mistake; the frame.
_SAVEPOINT = struct.Struct("<13f2Ii4i2?2IbI")
_FIXED_SECTION_SIZE = 128  # of the attributes and the empty jump table
_MAX_NAME_BYTES = 40
_CHECKSUM_CHUNK_SIZE = 128
_NO_SIDE = -1


def parse_binary(data: bytes) -> BvrContent:
    """Return the content of a file that starts with MAGIC. Raise BvrFormatError if it is incomplete or damaged."""
    try:
        _, version, checksum = _HEADER.unpack_from(data)
        if version != _VERSION:
            raise BvrFormatError(f"has format {version[1]}.{version[2]}, expected 1.1, which game 1.0 writes")
        _, attributes_offset, _, _, _, input_offset, _, states_offset, _ = _SECTION_TABLE.unpack_from(
            data, _HEADER.size
        )
        *_, left_score, right_score = _ATTRIBUTES.unpack_from(data, attributes_offset)
        left_name, next_offset = _read_name(data, attributes_offset + _ATTRIBUTES.size)
        right_name, _ = _read_name(data, next_offset)
        input_bytes = _read_section(data, input_offset, item_size=1)
        savepoint_bytes = _read_section(data, states_offset, _SAVEPOINT.size)
    except struct.error:
        raise BvrFormatError(f"is cut short: it ends after {len(data):,} bytes") from None
    if checksum != _compute_checksum(data[_HEADER.size :]):
        raise BvrFormatError("is damaged: its checksum is wrong")
    savepoints = list(map(_decode_savepoint, _SAVEPOINT.iter_unpack(savepoint_bytes)))
    return BvrContent((left_name, right_name), decode_input(input_bytes), savepoints, (left_score, right_score), None)


def serialize_binary(content: BvrContent) -> bytes:
    """Return the bytes of the file."""
    input_bytes = encode_input(content.keys)
    frame_count = len(input_bytes)
    timing = (FRAMES_PER_SECOND, frame_count // FRAMES_PER_SECOND, frame_count, int(time.time()))
    attributes = _ATTRIBUTES.pack(b"atr\n", *timing, *BLOB_COLORS, *content.score)
    for name in content.names:
        name_bytes = name.encode(errors="replace")[:_MAX_NAME_BYTES].decode(errors="ignore").encode()
        attributes += _LENGTH.pack(len(name_bytes)) + name_bytes
    savepoint_bytes = b"".join(_encode_savepoint(content, savepoint) for savepoint in content.savepoints)
    sections = [
        attributes.ljust(_FIXED_SECTION_SIZE, b"\0"),
        b"jpt\n".ljust(_FIXED_SECTION_SIZE, b"\0"),
        _SECTION_START.pack(b"ipt\n", frame_count) + input_bytes,
        _SECTION_START.pack(b"sta\n", len(content.savepoints)) + savepoint_bytes,
    ]
    sizes = (_FIXED_SECTION_SIZE, _FIXED_SECTION_SIZE, frame_count, len(savepoint_bytes))
    table = [_SECTION_TABLE.size]
    offset = _HEADER.size + _SECTION_TABLE.size
    for section, size in zip(sections, sizes, strict=True):
        table += [offset, size]
        offset += len(section)
    body = _SECTION_TABLE.pack(*table) + b"".join(sections)
    return _HEADER.pack(MAGIC, _VERSION, _compute_checksum(body)) + body


def _read_name(data: bytes, offset: int) -> tuple[str, int]:
    """Return the length-prefixed name at `offset`, and the offset after it."""
    (length,) = _LENGTH.unpack_from(data, offset)
    (name,) = struct.unpack_from(f"{length}s", data, offset + _LENGTH.size)
    return name.decode(errors="replace"), offset + _LENGTH.size + length


def _read_section(data: bytes, offset: int, item_size: int) -> bytes:
    _, item_count = _SECTION_START.unpack_from(data, offset)
    (items,) = struct.unpack_from(f"{item_count * item_size}s", data, offset + _SECTION_START.size)
    return items


def _compute_checksum(body: bytes) -> int:
    """Return the CRC-32 of `body` with each chunk repeated as many times as it has bytes."""
    checksum = 0
    for offset in range(0, len(body), _CHECKSUM_CHUNK_SIZE):
        chunk = body[offset : offset + _CHECKSUM_CHUNK_SIZE]
        checksum = zlib.crc32(chunk * len(chunk), checksum)
    return checksum


def _decode_savepoint(values: tuple[float, ...]) -> Savepoint:
    left_score, right_score, server, *cooldowns, running, live, _, _, _, frame = values[13:]
    state = decode_state(
        values[:8],
        values[8:12],
        cooldowns[:2],
        left_score=left_score,
        right_score=right_score,
        running=running,
        live=live,
        server=server,
    )
    return Savepoint(int(frame), state)


def _encode_savepoint(content: BvrContent, savepoint: Savepoint) -> bytes:
    frame, state = savepoint
    blobs = encode_blobs(state)
    ball = (state.ball_x, state.ball_y, state.ball_vx, state.ball_vy, BALL_SPIN)
    counts = map(
        int, (state.left_score, state.right_score, state.server, state.left_cooldown, state.right_cooldown, 0, 0)
    )
    inputs = content.get_input_bits(frame)
    return _SAVEPOINT.pack(*blobs, *ball, *counts, state.running, state.live, *inputs, _NO_SIDE, frame)
