import shlex
import signal
import sys
from typing import NamedTuple

import pytest

from bridge.cli.main import main


class CommandOutput(NamedTuple):
    status: int
    stdout: str
    stderr: str


@pytest.fixture
def run_cli(capsys, monkeypatch):
    """Return a function that runs a command line in this process."""
    previous_handler = signal.getsignal(signal.SIGTERM)

    def run_command_line(command_line):
        monkeypatch.setattr(sys, "argv", ["blobby-bridge", *shlex.split(command_line)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return CommandOutput(exit_info.value.code, *capsys.readouterr())

    yield run_command_line
    signal.signal(signal.SIGTERM, previous_handler)
