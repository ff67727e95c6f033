"""The wall time of the long commands at their default sizes, and of the first compilation."""

import os
from tempfile import TemporaryDirectory

from experiments.bench import print_cell
from experiments.bench.sizes import measure_command

SHORT_MATCH = "match reduced reduced --engine sim --jit --points 2 --seed 1"
COMMANDS = ("train deferred --seed 1 --rules default",)


def main() -> None:
    with TemporaryDirectory() as directory:
        for command in COMMANDS:
            print_cell(f"`{command}`", measure_command(command, directory))
        print_cell(f"`{SHORT_MATCH}`", measure_command(SHORT_MATCH, directory))
        environment = os.environ | {"XDG_CACHE_HOME": directory}
        print_cell("the same, with the first compilation", measure_command(SHORT_MATCH, directory, environment))
