"""The .bvr format of game 1.1.x: XML, with the input and the savepoints in base64."""

import struct
import time
from base64 import b64decode, encodebytes
from xml.etree import ElementTree

import numpy as np

from bridge.core.events import SIDE_NAMES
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

_VERSION = {"major": "2", "minor": "0"}
_XML_ENCODING = "latin-1"  # the game copies names and rules byte for byte, in whatever encoding they have
# The savepoints are a bit stream: their count, then for each a head, the two bits running and live, and a tail.
_COUNT = struct.Struct("<I")
# Both blobs' x, y, vx, vy; two animation states; the ball's x, y, vx, vy, rotation and spin; two scores; two touch
# counts; server; winner; four cooldowns.
_HEAD = struct.Struct("<16f10i")
_TAIL = struct.Struct("<3I")  # two inputs and the frame
_HEAD_BITS = 8 * _HEAD.size
_TAIL_START = _HEAD_BITS + 2
_SAVEPOINT_BITS = _TAIL_START + 8 * _TAIL.size
_NO_SIDE = -1


def parse_xml(data: bytes) -> BvrContent:
    """Return the content of a file. Raise BvrFormatError if it is incomplete, damaged or no replay."""
    root = _parse_document(data)
    version = root.find("version")
    if version is None or version.get("major") != _VERSION["major"]:
        raise BvrFormatError("does not have format 2, which game 1.1.x writes")
    variables = {element.get("name"): element.get("value", "") for element in root.iter("var")}
    try:
        left_name, right_name = (_to_bytes(variables[f"name_{side}"]).decode(errors="replace") for side in SIDE_NAMES)
        score = (int(variables["score_left"]), int(variables["score_right"]))
        frame_count = int(variables["game_length"])
        input_bytes, savepoint_bytes = (b64decode(_find_text(root, tag)) for tag in ("input", "states"))
    except KeyError as error:
        raise BvrFormatError(f"is damaged: it has no variable {error}") from None
    except ValueError as error:
        raise BvrFormatError(f"is damaged: {error}") from None
    if len(input_bytes) < frame_count:
        raise BvrFormatError(f"is cut short: it has the input of {len(input_bytes):,} of {frame_count:,} frames")
    savepoints = _decode_savepoints(savepoint_bytes)
    rules_source = _to_bytes(_find_text(root, "rules"))
    return BvrContent((left_name, right_name), decode_input(input_bytes), savepoints, score, rules_source)


def serialize_xml(content: BvrContent) -> bytes:
    """Return the bytes of the file. `content.rules_source` must not be None."""
    assert content.rules_source is not None
    input_bytes = encode_input(content.keys)
    variables: dict[str, object] = {
        "game_speed": FRAMES_PER_SECOND,
        "game_length": len(input_bytes),
        "game_duration": len(input_bytes) // FRAMES_PER_SECOND,
        "game_date": int(time.time()),
    }
    for side, side_name in enumerate(SIDE_NAMES):
        printable_name = "".join(filter(str.isprintable, content.names[side]))
        variables[f"name_{side_name}"] = printable_name.encode().decode(_XML_ENCODING)
        variables[f"score_{side_name}"] = content.score[side]
        variables[f"color_{side_name}"] = BLOB_COLORS[side]
    root = ElementTree.Element("replay")
    ElementTree.SubElement(root, "version", _VERSION)
    for name, value in variables.items():
        ElementTree.SubElement(root, "var", name=name, value=str(value))
    ElementTree.SubElement(root, "rules").text = _format_rules(content.rules_source)
    ElementTree.SubElement(root, "input").text = encodebytes(input_bytes).decode()
    ElementTree.SubElement(root, "states").text = encodebytes(_encode_savepoints(content)).decode()
    ElementTree.indent(root)
    return ElementTree.tostring(root, _XML_ENCODING, xml_declaration=False)


def replace_rules(data: bytes, rules_source: bytes) -> bytes:
    """Return the file `data` with other rules. Raise BvrFormatError if it is not XML."""
    root = _parse_document(data)
    for element in root.iter("rules"):
        element.text = _format_rules(rules_source)
    return ElementTree.tostring(root, _XML_ENCODING, xml_declaration=False)


def _format_rules(source: bytes) -> str:
    return source.decode(_XML_ENCODING) if source.strip() else "-- empty"  # the game refuses an empty element


def _to_bytes(text: str) -> bytes:
    return text.encode(_XML_ENCODING, errors="replace")


def _parse_document(data: bytes) -> ElementTree.Element:
    if b"<replay" not in data:
        raise BvrFormatError("is not a replay of game 1.0 or 1.1.x")
    try:
        return ElementTree.fromstring(data, ElementTree.XMLParser(encoding=_XML_ENCODING))
    except ElementTree.ParseError as error:
        problem = "is damaged" if data.rstrip().endswith(b"</replay>") else "is cut short"
        raise BvrFormatError(f"{problem}: {error}") from None


def _find_text(root: ElementTree.Element, tag: str) -> str:
    if not (text := root.findtext(tag)):
        raise BvrFormatError(f"is damaged: it has no <{tag}>")
    return text


def _decode_savepoints(data: bytes) -> list[Savepoint]:
    count = int.from_bytes(data[: _COUNT.size], "little")
    bits = np.unpackbits(np.frombuffer(data[_COUNT.size :], np.uint8))
    if len(bits) < count * _SAVEPOINT_BITS:
        raise BvrFormatError(f"is cut short: it has {len(bits) // _SAVEPOINT_BITS:,} of {count:,} savepoints")
    savepoints = []
    for row in bits[: count * _SAVEPOINT_BITS].reshape(count, _SAVEPOINT_BITS):
        head = _HEAD.unpack(np.packbits(row[:_HEAD_BITS]).tobytes())
        *_, frame = _TAIL.unpack(np.packbits(row[_TAIL_START:]).tobytes())
        left_score, right_score, left_touches, right_touches, server, _, *cooldowns = head[16:]
        running, live = row[_HEAD_BITS:_TAIL_START].tolist()
        state = decode_state(
            head[:8],
            head[10:14],
            cooldowns[:2],
            left_touches=left_touches,
            right_touches=right_touches,
            left_score=left_score,
            right_score=right_score,
            running=running,
            live=live,
            server=server,
        )
        savepoints.append(Savepoint(frame, state))
    return savepoints


def _encode_savepoints(content: BvrContent) -> bytes:
    def to_bits(data: bytes) -> np.ndarray:
        return np.unpackbits(np.frombuffer(data, np.uint8))

    parts = [to_bits(_COUNT.pack(len(content.savepoints)))]
    for frame, state in content.savepoints:
        blobs = (*encode_blobs(state), 0, 0)
        ball = (state.ball_x, state.ball_y, state.ball_vx, state.ball_vy, 0, BALL_SPIN)
        counts = (state.left_score, state.right_score, state.left_touches, state.right_touches, state.server, _NO_SIDE)
        cooldowns = (state.left_cooldown, state.right_cooldown, 0, 0)
        parts.append(to_bits(_HEAD.pack(*blobs, *ball, *map(int, counts + cooldowns))))
        parts.append(np.array([state.running, state.live], np.uint8))
        parts.append(to_bits(_TAIL.pack(*content.get_input_bits(frame), frame)))
    return np.packbits(np.concatenate(parts)).tobytes()
