"""The commands that show, record or review games."""

from pathlib import Path
from typing import Annotated

import typer

import bridge
from bridge.cli import options
from bridge.cli.output import print_and_check_result, print_result

app = typer.Typer()


@app.command("watch")
def watch_match(
    left: Annotated[str, typer.Argument(help="A bot, or without RIGHT a recording.", show_default=False)],
    right: Annotated[str | None, typer.Argument(help="The other bot.", show_default=False)] = None,
    output_file: Annotated[
        Path | None,
        typer.Option("--out", help="NAME.html (the viewer), NAME.bvr (the game) or NAME.gif. Default: rally-1.gif."),
    ] = None,
    rally: Annotated[int | None, typer.Option(help="For a GIF: the rally's number. Default: 1.")] = None,
    window: Annotated[bool, typer.Option("--window", help="Show the match in the real game; write no file.")] = False,
    engine: options.Engine = None,
    points: Annotated[
        int | None, typer.Option(help="For the viewer or a window: the score that wins. Default: 15.")
    ] = None,
    strength: options.StrengthPerBot = None,
    seed: options.Seed = None,
    jit: options.Jit = None,
    rules: options.Rules = None,
    game: options.Game = None,
) -> None:
    """Write a match for the replay viewer or a rally as a GIF, or show a match in the game's window."""
    result = bridge.watch(
        left,
        right,
        out=output_file,
        rally=rally,
        window=window,
        engine=engine,
        points=points,
        strength=strength,
        seed=seed,
        jit=jit,
        rules=rules,
        game=game,
        progress=True,
    )
    if isinstance(result, Path):
        print(result)
    else:
        print_and_check_result(result)


@app.command("play")
def play_against_bot(
    bot: options.Bot,
    points: options.Points = None,
    strength: options.Strength = None,
    record: Annotated[Path | None, typer.Option(help="Save your play to this file, for review or imitation.")] = None,
    rules: options.Rules = None,
    game: options.Game = None,
) -> None:
    """Play against a bot in the real game. You are on the left: A, D and W, unless you set other controls."""
    print_and_check_result(bridge.play(bot, points=points, strength=strength, record=record, rules=rules, game=game))


@app.command("report")
def write_report(run: Annotated[Path, typer.Argument(help="A training's run directory.")]) -> None:
    """Write report.html for a run that has none: a sweep's trial, or one that was interrupted."""
    print(bridge.report(run))


@app.command("record")
def record_player(
    player: options.Bot,
    out: Annotated[Path, typer.Argument(help="The file to write, such as demo.npz or demo.bvr.")],
    opponent: Annotated[list[str] | None, typer.Option(help="May be repeated. Default: reduced.")] = None,
    frames: Annotated[int | None, typer.Option(help="The number of frames. Default: 100000.")] = None,
    engine: options.Engine = None,
    strength: options.Strength = None,
    seed: options.Seed = None,
    jit: options.JitByDefault = None,
    rules: options.Rules = None,
    game: options.Game = None,
) -> None:
    """Record a bot or a search agent, for review or imitation."""
    path = bridge.record(
        player,
        out,
        opponent=opponent,
        frames=frames,
        engine=engine,
        strength=strength,
        seed=seed,
        jit=jit,
        rules=rules,
        game=game,
        progress=True,
    )
    print(path)


@app.command("review")
def review_recording(
    recording: Annotated[
        Path, typer.Argument(help="A file from `record` or `play --record`, or the game's NAME.bvr[:left|:right].")
    ],
    against: Annotated[str, typer.Option(help="The stronger player.")] = "champion",
    output_file: Annotated[
        Path | None, typer.Option("--out", help="The report. Default: the recording's name plus .html.")
    ] = None,
    game: options.Game = None,
    as_json: options.Json = False,
) -> None:
    """Show the lost points of a recording that a stronger player would most reliably have saved."""
    print_result(bridge.review(recording, against=against, out=output_file, game=game, progress=True), as_json)
