"""Physics without players, for many games at once."""

import numpy as np
from numpy.typing import NDArray

from bridge.core.errors import InputError
from bridge.core.events import LEFT, RIGHT
from bridge.core.versions import get_release
from bridge.sim.default_rules import step_physics
from bridge.sim.jit import kernel
from bridge.sim.physics import INITIAL_STATE, STATE_SIZE, State, load_state, store_state

# A block stores each field for this many games contiguously. The constant stride lets the compiler use SIMD.
BLOCK_SIZE = 64


class Batch:
    """`count` games under the default rules, with no bots and no end. Threads can step separate batches at once.

    Args:
        count: The number of games.
        version: The game's version, such as "1.0" or "1.1.1".
    """

    def __init__(self, count: int, version: str = "1.0") -> None:
        self.count = count
        self._release = get_release(version)
        block_count = (count + BLOCK_SIZE - 1) // BLOCK_SIZE
        self._blocks = np.tile(np.repeat(INITIAL_STATE, BLOCK_SIZE), (block_count, 1))

    def step(self, keys: NDArray[np.integer]) -> None:
        """Advance every game by `len(keys)` frames.

        Args:
            keys: Key masks, indexed [frame, side, game]: the sum of 1 for left, 2 for right and 4 for jump.

        Raises:
            InputError: If `keys` does not have the shape (frames, 2, count).
        """
        if keys.shape[1:] != (2, self.count):
            raise InputError(f"keys must have the shape (frames, 2, {self.count}), not {keys.shape}")
        if padding := -self.count % BLOCK_SIZE:
            keys = np.pad(keys, ((0, 0), (0, 0), (0, padding)))
        _step_blocks(self._blocks, np.ascontiguousarray(keys, np.uint8), self._release)

    @property
    def state(self) -> State:
        """A copy of the games' states, in which each field is an array of length `count`."""
        blocks_by_field = self._blocks.reshape(-1, STATE_SIZE, BLOCK_SIZE).transpose(1, 0, 2)
        return State(*blocks_by_field.copy().reshape(STATE_SIZE, -1)[:, : self.count])


@kernel
def _step_blocks(blocks: np.ndarray, keys: np.ndarray, release: int) -> None:
    for block_index in range(len(blocks)):
        block = blocks[block_index]
        first_game = block_index * BLOCK_SIZE
        for frame in range(len(keys)):
            left_keys = keys[frame, LEFT, first_game:]
            right_keys = keys[frame, RIGHT, first_game:]
            for lane in range(BLOCK_SIZE):
                state = load_state(block, lane, BLOCK_SIZE)
                store_state(block, lane, BLOCK_SIZE, step_physics(state, left_keys[lane], right_keys[lane], release))
