"""Recognizes stored copies of the champion whose Lua a later release regenerated from the same weights."""

from bridge.players.resolver import find_player

# By the SHA-256 of the source in release 0.3.0.
_REGENERATED_PLAYERS = {
    "f3c5b74251baf53cfa2c9ef3ace4a44c7b63d9cb0c1ffc7fe702b704611af8d2": "champion",
    "16677fb7dba812d6e77dbd91a6fa2630d981674ce757ca4e2de817e9a7a0864b": "champion:level=easy",
    "fc2bb862c38042b4d99e08c444614872a0bf048a19d764418822d51650bdb914": "champion:level=medium",
    "69d70f3d44834ee5d7285d8088eca00422a8141f3d56550faa3fd63e3d874624": "champion:level=hard",
    "ae20325a3291fe8d28b312f6e467e8ae92439764635f712436cb8a17b1dfd94f": "champion:level=even",
}


def migrate_fingerprint(fingerprint: str) -> str:
    """Return the fingerprint that the player with this stored `fingerprint` has in this release."""
    reference = _REGENERATED_PLAYERS.get(fingerprint)
    return find_player(reference, {}).fingerprint if reference else fingerprint
