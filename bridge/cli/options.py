"""The arguments and options that several commands share.

An option that is not given is None, so that the defaults exist only in bridge.api and in the configs.
"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Agent = Annotated[str, Argument(help="A name from configs/, such as deferred, or a YAML file.", show_default=False)]
Bot = Annotated[
    str,
    Argument(help="A built-in bot, champion, champion:level=easy, a .lua file or a run directory.", show_default=False),
]

Assignments = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any config key. May be repeated.")]
Cluster = Annotated[str | None, Option(help="The address of a Dask scheduler to play on.")]
ConfigFile = Annotated[Path | None, Option("--config", help="A YAML file with config keys to override.")]
Engine = Annotated[str | None, Option(help="game (the real game) or sim.")]
Fps = Annotated[int | None, Option(help="Draw the game and cap its frame rate. The thesis used 1000.")]
Game = Annotated[str | None, Option(help="Another game's program, directory or version. Or set BLOBBY_GAME.")]
Holdouts = Annotated[list[str] | None, Option(help="A bot to test against, but not to train against.")]
Jit = Annotated[
    bool | None,
    Option("--jit/--no-jit", help="On sim, run bots on LuaJIT: much faster, but not the game's Lua. Default: off."),
]
JitByDefault = Annotated[
    bool | None,
    Option("--jit/--no-jit", help="On sim, run bots on LuaJIT: much faster, but not the game's Lua. Default: on."),
]
Jobs = Annotated[int | None, Option(help="The number of games to play at once. By default, enough to use every core.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Minutes = Annotated[float | None, Option(help="Stop after this many minutes.")]
Opponents = Annotated[list[str] | None, Option(help="A bot to train against. May be repeated.")]
Points = Annotated[int | None, Option(help="The score that wins a game, with a lead of two.")]
Resume = Annotated[bool, Option("--resume", help="Continue --out, or the latest such run.")]
Rules = Annotated[str | None, Option(help="The name of rules, such as side_out or the game's blitz, or a rules file.")]
RunDirectory = Annotated[Path | None, Option("--out", help="The run directory. By default, a new one under runs/.")]
Seed = Annotated[int | None, Option(help="Reproduces a result. By default, a new one is drawn and shown.")]
Strength = Annotated[int | None, Option(help="Both bots' handicap, from 0 (none) to 25. Default: 13.")]
StrengthPerBot = Annotated[
    str | None,
    Option(metavar="N|A,B", help="The handicap, from 0 (none) to 25, for both bots or for each. Default: 13."),
]
