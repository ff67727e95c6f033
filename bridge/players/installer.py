"""Copies bots into the scripts directory of the user's own game, and removes them. No only copy is lost by default."""

from pathlib import Path

from bridge.core.errors import InputError, create_unknown_name_error
from bridge.core.files import OptionalPath, write_atomically
from bridge.core.players import Player
from bridge.game.installation import Installation, find_flatpak, find_installation, find_optional_installation
from bridge.lua.loading import require_loadable
from bridge.players.fingerprints import migrate_fingerprint
from bridge.players.resolver import PlayerLike, find_player, require_lua_bot

FORBIDDEN_NAME_CHARACTERS = '/\\:"&<>'  # in a file name, or in the game's config.xml


def find_user_installation(game: OptionalPath) -> Installation:
    """Return the installation that the user plays: `game` or the system's, or else the Flatpak.

    Raises:
        BridgeError: There is none. The message says how to install one.
    """
    return find_optional_installation(game) or find_flatpak() or find_installation(game)


def install_bot(installation: Installation, bot: PlayerLike, name: str | None, force: bool) -> Path:
    """Write `bot` into the user's scripts directory, and return the file's path.

    Args:
        installation: Determines the directory and the Lua API.
        bot: A Lua bot.
        name: Its name in the game's menu. None is the bot's own.
        force: Whether to replace or shadow a different bot of that name.
    """
    builtin_bots = installation.get_builtin_files("scripts")
    script = require_lua_bot(find_player(bot, builtin_bots), "play in the real game")
    require_loadable(script, installation.api_version)
    path = _get_script_path(installation, name or script.name)
    existing_source = path.read_bytes() if path.exists() else builtin_bots.get(path.stem)
    if existing_source not in (None, script.source) and not force:
        raise InputError(
            f"the game already has another bot called {path.stem}; choose a --name, or --force to replace it"
        )
    write_atomically(path, script.source)
    return path


def uninstall_bot(installation: Installation, bot: PlayerLike, name: str | None, force: bool) -> Path:
    """Delete `bot` from the user's scripts directory, and return the file's path.

    Args:
        installation: Determines the directory.
        bot: As it was given to `install_bot`, or its name in the game's menu.
        name: Its name in the game's menu. None is the bot's own.
        force: Whether to delete the file even if `bot` is not an identical file elsewhere.
    """
    original: Player | None
    try:
        original = find_player(bot, installation.get_builtin_files("scripts"))
    except InputError:
        original = None
    default_name = original.name if original else Path(str(bot)).name
    path = _get_script_path(installation, name or default_name)
    if not path.is_file():
        installed_names = (installed.stem for installed in path.parent.glob("*.lua"))
        raise create_unknown_name_error("installed bot", path.stem, installed_names)
    if not force and not (original and _is_copy(path, original)):
        raise InputError(f"{path} is not a copy of {bot} as it is now, so it may be the only one; --force removes it")
    path.unlink()
    return path


def _is_copy(path: Path, original: Player) -> bool:
    fingerprint = migrate_fingerprint(Player(path.stem, path.read_bytes()).fingerprint)
    return fingerprint == original.fingerprint and Path(original.origin).resolve() != path.resolve()


def _get_script_path(installation: Installation, name: str) -> Path:
    stem = name.removeprefix("old/").removesuffix(".lua")
    if not stem or stem.startswith(".") or set(stem) & set(FORBIDDEN_NAME_CHARACTERS):
        raise InputError(
            f"the game cannot use the name {stem!r}: it must not be empty, start with a dot, or contain any of "
            f"{FORBIDDEN_NAME_CHARACTERS}; choose another with --name"
        )
    return installation.get_user_directory() / "scripts" / f"{stem}.lua"
