"""The `blobby-bridge` command. Its modules import nothing slow, so that `--help` is quick."""

import os
import signal
import sys
from typing import Annotated

import typer

import bridge
from bridge.cli import evaluation, setup, studies, training, watching
from bridge.cli.output import ExitStatus
from bridge.core.errors import BridgeError, InputError

app = typer.Typer(
    help="Make, train and evaluate bots for Blobby Volley 2.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command_group in (setup.app, training.app, evaluation.app, studies.app, watching.app):
    app.add_typer(command_group)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"blobby-bridge {bridge.__version__}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command in sys.argv. An expected failure is printed as one message, without a traceback."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a process without threads can fork its workers itself
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="blobby-bridge")
    except (BridgeError, OSError, MemoryError) as error:
        print(f"error: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(ExitStatus.BAD_INPUT if isinstance(error, InputError) else ExitStatus.FAILURE)
