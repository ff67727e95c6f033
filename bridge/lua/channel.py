"""Decodes the reports that `send_report` in lua_templates/parts/channel.lua.j2 prints. That file has the encoding."""

import math
from collections.abc import Generator
from dataclasses import dataclass

from bridge.core.seeds import derive_seed

_MIN_KEY = 100_000
_KEY_COUNT = 800_000


@dataclass(frozen=True)
class ReportEncoding:
    """The constants that the encoder and the decoder share. Game 1.0 prints at most six digits of a number.

    Attributes:
        plain_limit: An integer of smaller magnitude is printed unchanged.
        exponent_bias: Added to the binary exponent of any other finite number.
        chunk_bits: The number of mantissa bits in each printed chunk.
        chunk_count: The number of chunks of a mantissa.
        positive_infinity: The code of +inf.
        negative_infinity: The code of -inf.
        nan: The code of NaN.
    """

    plain_limit: int = 900_000
    exponent_bias: int = 950_000
    chunk_bits: int = 18
    chunk_count: int = 3
    positive_infinity: int = 999_997
    negative_infinity: int = 999_998
    nan: int = 999_999


REPORT_ENCODING = ReportEncoding()
_NON_FINITE_VALUES = {
    REPORT_ENCODING.positive_infinity: math.inf,
    REPORT_ENCODING.negative_infinity: -math.inf,
    REPORT_ENCODING.nan: math.nan,
}

type _Decoder[ResultT] = Generator[None, float, ResultT]  # receives printed numbers through `send`


def create_report_key(seed: int) -> tuple[int, int]:
    """Return the two six-digit numbers that start each report. They distinguish it from the opponent's output."""
    first, second = (_MIN_KEY + derive_seed(seed, "report key", index) % _KEY_COUNT for index in range(2))
    return first, second


class ReportReader:
    """Extracts the reports that start with `key` from a stream of printed numbers."""

    def __init__(self, key: tuple[int, int]) -> None:
        self._key = key
        self._previous_number: float | None = None
        self._decoder: _Decoder[tuple[float, ...]] | None = None

    @property
    def is_in_report(self) -> bool:
        """Whether the key has been read and the report is not yet complete."""
        return self._decoder is not None

    def feed(self, number: float) -> tuple[float, ...] | None:
        """Consume the next printed `number`. Return the report's values if it completes one, else None."""
        if self._decoder is None:
            if (self._previous_number, number) == self._key:
                self._decoder = _decode_report()
                next(self._decoder)
            self._previous_number = number
            return None
        try:
            self._decoder.send(number)
        except StopIteration as stop:
            self._decoder = None
            return stop.value
        return None


def _decode_report() -> _Decoder[tuple[float, ...]]:
    """Decode the value count, then LZ78 phrases: each is the index of an earlier phrase and one more value."""
    value_count = yield from _decode_number()
    values: list[float] = []
    phrases: list[tuple[float, ...]] = [()]
    while len(values) < value_count:
        prefix_index = yield from _decode_number()
        last_value = yield from _decode_number()
        phrases.append((*phrases[int(prefix_index)], last_value))
        values += phrases[-1]
    return tuple(values)


def _decode_number() -> _Decoder[float]:
    header = yield
    if abs(header) < REPORT_ENCODING.plain_limit:
        return header
    if header in _NON_FINITE_VALUES:
        return _NON_FINITE_VALUES[int(header)]
    mantissa = 0
    for _ in range(REPORT_ENCODING.chunk_count):
        chunk = yield
        mantissa = (mantissa << REPORT_ENCODING.chunk_bits) + int(chunk)
    exponent = int(abs(header)) - REPORT_ENCODING.exponent_bias
    mantissa_bits = REPORT_ENCODING.chunk_count * REPORT_ENCODING.chunk_bits
    return math.copysign(math.ldexp(mantissa, exponent - mantissa_bits), header)
