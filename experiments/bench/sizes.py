"""Each command on a typical input and on one ten times the size: wall time, and the peak memory of any one process."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping
from tempfile import TemporaryDirectory

from experiments.bench import print_cell

SCALE_FACTOR = 10
# The typical size by command. N is replaced by that size, and then by SCALE_FACTOR times it. Later commands read the
# files of earlier ones.
TYPICAL_SIZES = {
    "--help": None,
    "doctor": None,
    "generate deferred": None,
    "match reduced Union --points N --seed 1": 5,
    "match reduced Union --engine sim --jit --points N --seed 1": 15,
    "tournament reduced Union axji-0-2 --engine sim --jit --games N --seed 1": 2,
    "train flappy --points N --out runs/N": 400,
    "check runs/N": 400,
    "report runs/N": 400,
    "watch reduced Union --rally N --seed 1": 2,
    "watch reduced reduced --points N --seed 1 --out N.html": 5,
    "gauntlet Union --points N --seed 1": 10,
    "exploit Union --minutes Ne-2 --points N --seed 1": 2,
    "record Union N.npz --frames N": 100_000,
    "review N.npz": 100_000,
}


def measure_command(command: str, working_directory: str, environment: Mapping[str, str] | None = None) -> str:
    """Run `blobby-bridge` with the arguments in `command`. Return its wall time and peak memory as a table cell."""
    start_time = time.perf_counter()
    arguments = [sys.executable, "-m", "bridge", *shlex.split(command)]
    process = subprocess.Popen(
        arguments, cwd=working_directory, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, wait_status, usage = os.wait4(process.pid, 0)
    if wait_status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(wait_status), arguments)
    return f"{time.perf_counter() - start_time:.2f} s, {usage.ru_maxrss // 1024} MB"


def main() -> None:
    with TemporaryDirectory() as directory:
        for command, size in TYPICAL_SIZES.items():
            if size is None:
                print_cell(f"`{command}`", measure_command(command, directory))
                continue
            typical_cell = measure_command(command.replace("N", str(size)), directory)
            scaled_cell = measure_command(command.replace("N", str(SCALE_FACTOR * size)), directory)
            print_cell(f"`{command}`, N = {size:,}", f"{typical_cell}; {scaled_cell}")
