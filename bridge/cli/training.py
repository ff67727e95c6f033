"""The commands that make bots."""

import shlex
import sys
from typing import Annotated

import typer

import bridge
from bridge.cli import options
from bridge.cli.output import print_and_check_result
from bridge.cli.parsing import merge_config_values, parse_count

app = typer.Typer()


@app.command("new")
def create_starter_files(
    kind: Annotated[str, typer.Argument(help="bot or agent")],
    name: Annotated[str, typer.Argument(help="The command writes NAME.lua, and for an agent NAME.yaml.")],
    start: Annotated[str | None, typer.Option("--from", help="A built-in bot or tabular agent to copy.")] = None,
    game: options.Game = None,
) -> None:
    """Start a bot of your own, or an agent with its states, actions and reward in a Lua file."""
    paths = bridge.new(kind, name, start=start, game=game)
    next_command = "train" if kind.lower() == "agent" else "gauntlet"
    print(f"Wrote {' and '.join(map(str, paths))}. Next: blobby-bridge {next_command} {shlex.quote(str(paths[0]))}")


@app.command("generate")
def generate_script(
    agent: options.Agent,
    config_file: options.ConfigFile = None,
    assignments: options.Assignments = None,
    game: options.Game = None,
) -> None:
    """Print an agent's untrained Lua script."""
    config_values = merge_config_values(assignments, {})
    sys.stdout.buffer.write(bridge.generate(agent, config=config_file, game=game, **config_values))


@app.command("train")
def train_agent(
    agent: options.Agent,
    config_file: options.ConfigFile = None,
    assignments: options.Assignments = None,
    engine: options.Engine = None,
    opponent: options.Opponents = None,
    holdout: options.Holdouts = None,
    teacher: Annotated[str | None, typer.Option(help="A bot to imitate, or to take advice from.")] = None,
    recording: Annotated[str | None, typer.Option(help="A recording to imitate.")] = None,
    strength: options.Strength = None,
    fps: options.Fps = None,
    points: options.Points = None,
    minutes: options.Minutes = None,
    rallies: Annotated[
        int | None, typer.Option(parser=parse_count, metavar="N", help="For a tabular agent: stop after N rallies.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(parser=parse_count, metavar="N", help="For a network: stop after N samples.")
    ] = None,
    seed: options.Seed = None,
    output_directory: options.RunDirectory = None,
    resume: options.Resume = False,
    jit: options.JitByDefault = None,
    rules: options.Rules = None,
    game: options.Game = None,
    as_json: options.Json = False,
) -> None:
    """Train an agent into a run directory, and test it in the real game."""
    option_values = {
        "engine": engine,
        "opponent": opponent,
        "holdout": holdout,
        "teacher": teacher,
        "recording": recording,
        "strength": strength,
        "fps": fps,
        "points": points,
        "minutes": minutes,
        "rallies": rallies,
        "steps": steps,
        "jit": jit,
        "rules": rules,
        "seed": seed,
    }
    config_values = merge_config_values(assignments, option_values)
    result = bridge.train(
        agent, config=config_file, out=output_directory, resume=resume, game=game, progress=True, **config_values
    )
    print_and_check_result(result, as_json)


@app.command("improve")
def improve_bot(
    bot: options.Bot,
    macro_actions: Annotated[
        bool, typer.Option("--macro-actions", help="Also learn when to override the bot with a shot.")
    ] = False,
    rallies: Annotated[
        int | None, typer.Option(parser=parse_count, metavar="N", help="Learn from N rallies. Default: 10000.")
    ] = None,
    minutes: options.Minutes = None,
    opponent: options.Opponents = None,
    holdout: options.Holdouts = None,
    strength: options.Strength = None,
    points: Annotated[
        int | None,
        typer.Option(help="The minimum number of points in the test. Default: 200, or 100 with --macro-actions."),
    ] = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    output_directory: options.RunDirectory = None,
    resume: options.Resume = False,
    jit: options.JitByDefault = None,
    rules: options.Rules = None,
    game: options.Game = None,
    as_json: options.Json = False,
) -> None:
    """Learn better values for a bot's tunable parameters, by default against itself and the game's main bots."""
    result = bridge.improve(
        bot,
        macro_actions=macro_actions or None,
        rallies=rallies,
        minutes=minutes,
        opponent=opponent,
        holdout=holdout,
        strength=strength,
        points=points,
        seed=seed,
        jobs=jobs,
        out=output_directory,
        resume=resume,
        jit=jit,
        rules=rules,
        game=game,
        progress=True,
    )
    print_and_check_result(result, as_json)
