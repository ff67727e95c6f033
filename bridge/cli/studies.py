"""The commands that run many training jobs."""

from pathlib import Path
from typing import Annotated

import typer

import bridge
from bridge.cli import options
from bridge.cli.output import print_and_check_result, print_result
from bridge.cli.parsing import merge_config_values

app = typer.Typer()


@app.command("thesis")
def rerun_thesis(
    full: Annotated[bool, typer.Option("--full", help="Add ten seeds, the literal update rule and controls.")] = False,
    output_directory: Annotated[
        Path | None, typer.Option("--out", help="The run directory. It is resumed if it exists. Default: runs/thesis.")
    ] = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    game: options.Game = None,
    as_json: options.Json = False,
) -> None:
    """Rerun the thesis's experiment in the real game, and evaluate its claims."""
    result = bridge.thesis(full=full, out=output_directory, jobs=jobs, cluster=cluster, game=game, progress=True)
    print_result(result, as_json)


@app.command("sweep")
def run_sweep(
    file: Annotated[Path, typer.Argument(help="A YAML file of conditions.")],
    assignments: options.Assignments = None,
    output_directory: options.RunDirectory = None,
    resume: options.Resume = False,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    game: options.Game = None,
    as_json: options.Json = False,
) -> None:
    """Train and test each condition of a sweep on several seeds."""
    result = bridge.sweep(
        file,
        settings=merge_config_values(assignments, {}),
        out=output_directory,
        resume=resume,
        jobs=jobs,
        cluster=cluster,
        game=game,
        progress=True,
    )
    print_and_check_result(result, as_json)
