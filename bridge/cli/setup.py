"""The commands that check or change the game on this machine."""

from typing import Annotated

import typer

import bridge
from bridge.cli import options
from bridge.cli.output import print_and_check_result

app = typer.Typer()


@app.command("doctor")
def check_system(game: options.Game = None, as_json: options.Json = False) -> None:
    """Find the game and Xvfb, play one point, and report how to install what is missing."""
    print_and_check_result(bridge.doctor(game=game), as_json)


@app.command("install")
def install_bot(
    bot: options.Bot,
    name: Annotated[str | None, typer.Option(help="Its name in the game's menu.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace another bot of that name.")] = False,
    game: options.Game = None,
) -> None:
    """Copy a bot into your own game, where you can choose it under Options."""
    path = bridge.install(bot, name=name, force=force, game=game)
    print(f"Installed {path}")
    print(f"In the game, open Options, choose {path.stem} in one player's list, press OK, and then Start.")


@app.command("uninstall")
def uninstall_bot(
    bot: Annotated[str, typer.Argument(help="As it was given to install.")],
    name: Annotated[str | None, typer.Option(help="Its name in the game's menu, if it was given one.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Remove the file even if it is not a copy of BOT.")] = False,
    game: options.Game = None,
) -> None:
    """Remove a bot from your own game."""
    path = bridge.uninstall(bot, name=name, force=force, game=game)
    print(f"Removed {path}")
