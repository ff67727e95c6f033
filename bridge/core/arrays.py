"""NumPy arrays in a run directory, stored as .npz files without pickled objects."""

import io
import zlib
from collections.abc import Mapping
from zipfile import BadZipFile

import numpy as np

from bridge.core.runs import RunDirectory

ARRAY_CHECKPOINT_FILE = "checkpoint.npz"


def serialize_arrays(arrays: Mapping[str, np.ndarray]) -> bytes:
    """Return the content of a compressed .npz file that holds `arrays`."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)  # type: ignore[arg-type]
    return buffer.getvalue()


def read_arrays(run: RunDirectory, prefix: str = "", file: str = ARRAY_CHECKPOINT_FILE) -> dict[str, np.ndarray]:
    """Return the arrays of the .npz `file` whose names start with `prefix`, keyed by name without the prefix.

    Raises:
        InputError: The file is missing, truncated or corrupt.
    """
    try:
        with np.load(io.BytesIO(run.read_bytes(file))) as arrays:
            return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
    except BadZipFile, ValueError, EOFError, TypeError, zlib.error:
        raise run.create_corruption_error(file, "it is not a valid .npz file") from None
