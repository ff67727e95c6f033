"""`doctor`, `install` and `uninstall`."""

from pathlib import Path

from bridge.core.files import OptionalPath
from bridge.evaluation.system_check import SystemCheckResult, run_system_check
from bridge.players.installer import find_user_installation, install_bot, uninstall_bot
from bridge.players.resolver import PlayerLike


def doctor(*, game: OptionalPath = None) -> SystemCheckResult:
    """Find the game and Xvfb, play one point, and report how to install what is missing.

    Args:
        game: The program, directory or version of a game other than the system's.
    """
    return run_system_check(game)


def install(bot: PlayerLike, *, name: str | None = None, force: bool = False, game: OptionalPath = None) -> Path:
    """Copy a bot into the scripts directory of the user's own game, and return the new file's path.

    Args:
        bot: A built-in bot's name, "champion", a .lua file or a run directory.
        name: Its name in the game's menu.
        force: Replace another bot of that name.
        game: The program, directory or version of a game other than the system's.
    """
    return install_bot(find_user_installation(game), bot, name, force)


def uninstall(bot: PlayerLike, *, name: str | None = None, force: bool = False, game: OptionalPath = None) -> Path:
    """Remove a bot from the user's own game, and return the path of the removed file.

    Args:
        bot: As it was given to `install`. With `force`, its name in the game's menu is enough.
        name: Its name in the game's menu, if it was given one.
        force: Remove the file even if it is not a copy of `bot`, and so may be the only copy.
        game: The program, directory or version of a game other than the system's.
    """
    return uninstall_bot(find_user_installation(game), bot, name, force)
