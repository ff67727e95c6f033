"""`python -m experiments.bench [PART...]`: runs the `main` of each named module of this package, by default all.

Each part runs once for each installed version of the game, and becomes a Markdown table with a column for each.
"""

import os
import subprocess
import sys

from bridge.core.errors import create_unknown_name_error
from bridge.game.installation import Installation, list_installations
from experiments.bench import CELL_SEPARATOR

PARTS = ["game", "sim", "lua", "workers", "ppo", "sizes", "commands"]


def measure_part(part: str, installation: Installation) -> dict[str, str]:
    """Return the cells of `part` on `installation`, by row label."""
    # One process for each part, since a child's peak memory includes what its parent held at the fork.
    command = [sys.executable, "-c", f"from experiments.bench.{part} import main; main()"]
    environment = os.environ | {"BLOBBY_GAME": str(installation.binary)}
    output = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout
    return dict(line.split(CELL_SEPARATOR) for line in output.splitlines() if CELL_SEPARATOR in line)


def main() -> None:
    selected_parts = sys.argv[1:] or PARTS
    for part in selected_parts:
        if part not in PARTS:
            sys.exit(str(create_unknown_name_error("part", part, PARTS)))
    installations = list_installations()
    for part in selected_parts:
        columns = [measure_part(part, installation) for installation in installations]
        print(f"\n| {part} | {' | '.join(f'game {installation.version}' for installation in installations)} |")
        print("|---" * (len(columns) + 1) + "|")
        for label in columns[0]:
            print(f"| {label} | {' | '.join(column[label] for column in columns)} |", flush=True)


if __name__ == "__main__":
    main()
