"""`python -m experiments.ship_champion RUN`: copy the bot and the critic of a `train champion` run into the package."""

import sys

from bridge.core.arrays import read_arrays, serialize_arrays
from bridge.core.runs import RunDirectory
from bridge.players.champion_files import CHAMPION_CRITIC_FILE, CHAMPION_FILE
from bridge.training.neural.checkpoints import CRITIC_PREFIX
from bridge.training.results import BOT_FILE


def ship_champion(run: RunDirectory) -> None:
    """Overwrite the package's champion and its critic with those of `run`."""
    critic_arrays = {CRITIC_PREFIX + name: array for name, array in read_arrays(run, CRITIC_PREFIX).items()}
    CHAMPION_FILE.write_bytes(run.read_bytes(BOT_FILE))
    CHAMPION_CRITIC_FILE.write_bytes(serialize_arrays(critic_arrays))


if __name__ == "__main__":
    ship_champion(RunDirectory(sys.argv[1]))
