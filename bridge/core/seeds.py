"""Random seeds."""

import secrets
from hashlib import sha256

_MAX_DERIVED_SEED = 2**31 - 2  # every Lua version and the C library accept it unchanged
_GENERATED_SEED_COUNT = 1_000_000


def derive_seed(seed: int, *labels: object) -> int:
    """Return a seed from 1 to 2^31 - 2 that is independent for each `seed` and each `repr` of the `labels`."""
    digest = sha256(repr((seed, *labels)).encode()).digest()
    return int.from_bytes(digest[:8], "big") % _MAX_DERIVED_SEED + 1


def generate_seed() -> int:
    """Return a random seed that is short enough to retype, for a command that was given none."""
    return secrets.randbelow(_GENERATED_SEED_COUNT)
