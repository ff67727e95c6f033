"""The game's two random number generators, so that a seed gives the same match on both engines.

glibc's `rand()` is shared by a whole game: by `math.random`, and on game 1.0 by the handicap and the particles.
C++'s default engine, MINSTD, exists once for each player and drives the handicap of game 1.1.x.
"""

import struct
from hashlib import blake2b
from typing import Any

import numpy as np

from bridge.sim.jit import inline, kernel

# rand() is a lagged Fibonacci generator: each number is the sum of those _LONG_LAG and _SHORT_LAG steps before it.
_LONG_LAG, _SHORT_LAG = 31, 3
_RING_SIZE = 32
_RING_MASK = _RING_SIZE - 1
_DISCARDED_DRAWS = 310 + 1  # by srand(), and by Lua's math.randomseed
RAND_FIELDS = [("rand_ring", np.uint32, _RING_SIZE), ("rand_index", np.uint32)]
RAND_RANGE = 2**31  # next_random returns less than this

_MINSTD_MULTIPLIER = 16_807
_MINSTD_MODULUS = 2**31 - 1
_LARGEST_FRACTION = np.float32(1 - 2**-24)


@inline
def _step_minstd(value: int) -> int:
    return value * _MINSTD_MULTIPLIER % _MINSTD_MODULUS


@inline
def next_random(game_state: Any) -> int:
    """Return the next result of the game's `rand()`, from 0 to RAND_RANGE - 1."""
    ring = game_state.rand_ring
    index = game_state.rand_index
    ring[index & _RING_MASK] = ring[(index - _LONG_LAG) & _RING_MASK] + ring[(index - _SHORT_LAG) & _RING_MASK]
    game_state.rand_index = index + 1
    return np.int64(ring[index & _RING_MASK]) >> 1  # type: ignore[return-value]


@inline
def seed_rand(game_state: Any, seed: int) -> None:
    """Seed the game's `rand()` as Lua's `math.randomseed(seed)` does."""
    ring = game_state.rand_ring
    value = np.int64(np.int32(seed if seed else 1))
    for index in range(_LONG_LAG):
        ring[index] = value
        value = _step_minstd(value)
    for index in range(_LONG_LAG, _LONG_LAG + _SHORT_LAG):
        ring[index & _RING_MASK] = ring[index - _LONG_LAG]
    game_state.rand_index = _LONG_LAG + _SHORT_LAG
    for _ in range(_DISCARDED_DRAWS):
        next_random(game_state)


@kernel
def seed_generator(game_states: np.ndarray, index: int, seed: int) -> None:
    """Seed the `rand()` of `game_states[index]` from Python."""
    seed_rand(game_states[index], seed)


@inline
def draw_minstd_integer(player_state: Any, low: int, high: int) -> int:
    """Draw from `low` to `high` inclusive, as libstdc++'s `uniform_int_distribution` does."""
    value_count = high - low + 1
    bucket_size = (_MINSTD_MODULUS - 2) // value_count
    while True:
        player_state.minstd_state = _step_minstd(player_state.minstd_state)
        if player_state.minstd_state - 1 < bucket_size * value_count:
            return low + (player_state.minstd_state - 1) // bucket_size


@inline
def draw_minstd_fraction(player_state: Any) -> Any:
    """Draw a float32 from [0, 1), as libstdc++'s `uniform_real_distribution` does."""
    player_state.minstd_state = _step_minstd(player_state.minstd_state)
    return min(np.float32(player_state.minstd_state - 1) / np.float32(2**31), _LARGEST_FRACTION)


def derive_minstd_states(seed: int) -> tuple[int, int]:
    """Return a MINSTD state for each player. They are unrelated to each other, and to those of a nearby `seed`."""
    left_value, right_value = struct.unpack("<QQ", blake2b(str(seed).encode(), digest_size=16).digest())
    return 1 + left_value % (_MINSTD_MODULUS - 1), 1 + right_value % (_MINSTD_MODULUS - 1)
