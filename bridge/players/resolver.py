"""Resolves a user's reference to a player. Every command and config key that takes a bot uses this module."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bridge.core.config import parse_reference, read_yaml
from bridge.core.engine import Engine
from bridge.core.errors import InputError
from bridge.core.files import escape_filename, expand_path
from bridge.core.players import Player, PythonPolicy, Script, SearchPlayer
from bridge.game.installation import VERSION_PATTERN, get_builtin_bots
from bridge.lua.loading import require_loadable
from bridge.lua.scripts import find_script, read_script
from bridge.players.champion_files import CHAMPION_FILE
from bridge.players.names import CHAMPION_NAME, HEURISTIC_EVALUATOR_NAME

PYTHON_POLICY_PREFIX = "python:"  # precedes the name of a Python policy in a run's manifest
SEARCH_METHODS = ("alphabeta", "mcts")
# The config keys whose value is a player, and those whose value is a file.
_PLAYER_KEYS = {"opponent", "holdout", "test_opponent", "base", "teacher", "start_from", "bot"}
_FILE_KEYS = {"recording", "game", "lua"}
PlayerLike = str | Path | Player | Callable[..., Any]  # or a model with `predict`


def find_player(reference: PlayerLike, builtin_bots: Mapping[str, bytes], stored_source: bytes | None = None) -> Player:
    """Resolve a reference to a player, without checking that an engine can play it.

    Args:
        reference: A built-in bot's name, `champion` or one of its levels, a search player, a Lua file, a run
            directory, a Python policy, or a Player, which is returned as it is.
        builtin_bots: The sources of the game's own bots, by name.
        stored_source: The player's source as a run stored it. It is used instead of any file that `reference` names.

    Raises:
        InputError: There is no such player, or its options are invalid.
    """
    # The imports are deferred, since NumPy and Numba are slow to import.
    if isinstance(reference, Player):
        return reference
    if not isinstance(reference, str | os.PathLike) and (callable(reference) or hasattr(reference, "predict")):
        from bridge.policies.adapters import create_policy_player

        return create_policy_player(reference)
    text = parse_reference(reference)
    if stored_source and stored_source.startswith(f"-- {PythonPolicy.HEADER_COMMENT}".encode()):
        name = text.removeprefix(PYTHON_POLICY_PREFIX)
        raise InputError(f"a run cannot keep {name}, which is a policy in Python; pass it again")
    if _is_search_reference(text):
        from bridge.players.search.players import create_search_player

        return create_search_player(text, stored_source)
    if stored_source is not None:
        return Script(text, stored_source, origin=text)
    name, colon, options = text.partition(":")
    if name.lower() != CHAMPION_NAME:
        return find_script(text, builtin_bots, others=[CHAMPION_NAME, *SEARCH_METHODS])
    champion = read_script(CHAMPION_FILE, CHAMPION_NAME)
    if not colon:
        return champion
    from bridge.players.levels import create_champion_level

    return create_champion_level(champion, options)


def load_player(reference: PlayerLike, engine: Engine) -> Player:
    """Resolve a reference as `find_player` does, and raise InputError unless `engine` can play the player."""
    player = find_player(reference, engine.get_builtin_files("scripts"))
    if isinstance(player, Script):
        require_loadable(player, engine.api_version)
    elif isinstance(player, SearchPlayer | PythonPolicy) and engine.name != "sim":
        require_lua_bot(player, "play in the real game, only with --engine sim")
    return player


def require_lua_bot(player: Player, purpose: str) -> Script:
    """Return `player` if it is a Lua bot, or else raise InputError. `purpose` completes the message "it cannot ..."."""
    if isinstance(player, PythonPolicy):
        raise InputError(
            f"{player.name} is a policy in Python, so it cannot {purpose}. "
            'Use bridge.export, or distill it into a Lua bot: bridge.train("dagger", teacher=...)'
        )
    if not isinstance(player, Script):
        raise InputError(
            f"{player.name} is not a Lua bot but searches with the simulator, so it cannot {purpose}. "
            f"To distill it into a Lua bot: blobby-bridge train apprentice --teacher {player.name}"
        )
    return player


def serialize_player(reference: PlayerLike, player: Player) -> str:
    """Return the text by which a run's manifest refers to `player`, which was resolved from `reference`."""
    if isinstance(reference, str | os.PathLike):
        return parse_reference(reference)
    return PYTHON_POLICY_PREFIX + player.name


def disambiguate_names[P: Player](players: Sequence[P]) -> list[P]:
    """Return the players with unique names: equal names are replaced by paths, and numbered if those are equal too."""
    origin_counts = Counter(name for name, _ in {(player.name, player.origin) for player in players})
    name_counts = Counter[str]()
    renamed = []
    for player in players:
        name = escape_filename(player.origin) if origin_counts[player.name] > 1 and player.origin else player.name
        name_counts[name] += 1
        renamed.append(replace(player, name=f"{name} ({name_counts[name]})" if name_counts[name] > 1 else name))
    return renamed


def read_config_file(file: str | Path, game: str | Path | None) -> dict[str, Any]:
    """Read a user's YAML file, and resolve each relative path in it against the file's directory.

    Args:
        file: A training config or a sweep.
        game: The installation whose built-in bots' names are never treated as paths.
    """
    path = expand_path(file)
    reserved_names = {name.lower() for name in (*get_builtin_bots(game), CHAMPION_NAME, HEURISTIC_EVALUATOR_NAME)}
    return _resolve_paths(read_yaml(path), "", path.parent, reserved_names)


def _resolve_paths(value: Any, key: str, directory: Path, reserved_names: Collection[str]) -> Any:
    """Return `value`, which is stored under `key`, with `directory` prepended to each relative path at any depth."""
    if isinstance(value, dict):
        return {name: _resolve_paths(item, name, directory, reserved_names) for name, item in value.items()}
    if isinstance(value, list):
        return [_resolve_paths(item, key, directory, reserved_names) for item in value]
    if not isinstance(value, str):
        return value
    if key in _PLAYER_KEYS and _is_search_reference(value):
        return re.sub(r"(?<=leaf=)[^,]+", lambda leaf: _resolve_paths(leaf[0], key, directory, reserved_names), value)
    if directory != Path() and _is_path(value, key, directory, reserved_names):
        return str(directory / expand_path(value))
    return value


def _is_path(value: str, key: str, directory: Path, reserved_names: Collection[str]) -> bool:
    if key == "rules":
        return "/" in value or "." in value
    if key in _PLAYER_KEYS:
        # Any other word stays a name, so that a misspelled one is rejected with a suggestion.
        resembles_path = "/" in value or "." in value or os.path.exists(value) or os.path.exists(directory / value)
        return resembles_path and value.lower() not in reserved_names
    if key in _FILE_KEYS:
        return not VERSION_PATTERN.fullmatch(value)
    return key == "agent" and value.lower().endswith((".yaml", ".yml"))


def _is_search_reference(text: str) -> bool:
    return text.partition(":")[0].lower() in SEARCH_METHODS
