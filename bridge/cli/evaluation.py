"""The commands that evaluate bots."""

from typing import Annotated

import typer

import bridge
from bridge.cli import options
from bridge.cli.output import ExitStatus, print_and_check_result

app = typer.Typer()


@app.command("check")
def check_bot(
    bot: options.Bot,
    jit: options.Jit = None,
    rules: options.Rules = None,
    game: options.Game = None,
    as_json: options.Json = False,
) -> None:
    """Play a few rallies with a bot on each version of the game, and report its problems."""
    print_and_check_result(
        bridge.check(bot, jit=jit, rules=rules, game=game), as_json, failure_status=ExitStatus.BAD_INPUT
    )


@app.command("match")
def play_match(
    left: options.Bot,
    right: options.Bot,
    engine: options.Engine = None,
    games: Annotated[int | None, typer.Option(help="The bots swap sides after each game. Default: 1.")] = None,
    points: options.Points = None,
    strength: options.StrengthPerBot = None,
    seed: options.Seed = None,
    fps: options.Fps = None,
    jobs: options.Jobs = None,
    rules: options.Rules = None,
    rally_limit: Annotated[int | None, typer.Option(help="End a game after this many frames without a point.")] = None,
    sequential: Annotated[bool, typer.Option("--sequential", help="Stop once it is clear which is better.")] = False,
    cluster: options.Cluster = None,
    jit: options.Jit = None,
    game: options.Game = None,
    as_json: options.Json = False,
) -> None:
    """Play two bots against each other, by default one game to 15 points."""
    result = bridge.match(
        left,
        right,
        engine=engine,
        games=games,
        points=points,
        strength=strength,
        seed=seed,
        fps=fps,
        jobs=jobs,
        rules=rules,
        rally_limit=rally_limit,
        sequential=sequential,
        cluster=cluster,
        jit=jit,
        game=game,
        progress=True,
    )
    print_and_check_result(result, as_json)


@app.command("gauntlet")
def run_gauntlet(
    bot: options.Bot,
    control: Annotated[str | None, typer.Argument(help="A second bot, to compare the first with.")] = None,
    engine: Annotated[str | None, typer.Option(help="sim, the default, or game (the real game).")] = None,
    points: Annotated[int | None, typer.Option(help="The score that wins the game on each side. Default: 10.")] = None,
    strength: options.StrengthPerBot = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    jit: options.JitByDefault = None,
    rules: options.Rules = None,
    game: options.Game = None,
    as_json: options.Json = False,
) -> None:
    """Rate a bot against all built-in bots, and list its worst results first."""
    result = bridge.gauntlet(
        bot,
        control,
        engine=engine,
        points=points,
        strength=strength,
        seed=seed,
        jobs=jobs,
        jit=jit,
        rules=rules,
        game=game,
        progress=True,
    )
    print_and_check_result(result, as_json)


@app.command("tournament")
def play_tournament(
    bots: Annotated[
        list[str] | None, typer.Argument(help="Two or more. With --resume, by default those of the run.")
    ] = None,
    engine: options.Engine = None,
    games: Annotated[int | None, typer.Option(help="For each pairing; an even number. Default: 2.")] = None,
    points: options.Points = None,
    strength: options.Strength = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    rules: options.Rules = None,
    cluster: options.Cluster = None,
    output_directory: options.RunDirectory = None,
    resume: options.Resume = False,
    jit: options.Jit = None,
    game: options.Game = None,
    as_json: options.Json = False,
) -> None:
    """Play a round robin and rate the bots."""
    result = bridge.tournament(
        bots or [],
        engine=engine,
        games=games,
        points=points,
        strength=strength,
        seed=seed,
        jobs=jobs,
        rules=rules,
        cluster=cluster,
        out=output_directory,
        resume=resume,
        jit=jit,
        game=game,
        progress=True,
    )
    print_and_check_result(result, as_json)


@app.command("exploit")
def exploit_bot(
    bot: options.Bot,
    minutes: Annotated[float | None, typer.Option(help="The training time. Default: 10.")] = None,
    strength: options.Strength = None,
    points: Annotated[int | None, typer.Option(help="The score that wins each test game. Default: 100.")] = None,
    seed: options.Seed = None,
    output_directory: options.RunDirectory = None,
    resume: options.Resume = False,
    jit: options.JitByDefault = None,
    rules: options.Rules = None,
    game: options.Game = None,
    as_json: options.Json = False,
) -> None:
    """Train a best response to a bot, and report its share of the points in the real game, with a replay."""
    result = bridge.exploit(
        bot,
        minutes=minutes,
        strength=strength,
        points=points,
        seed=seed,
        out=output_directory,
        resume=resume,
        jit=jit,
        rules=rules,
        game=game,
        progress=True,
    )
    print_and_check_result(result, as_json)
