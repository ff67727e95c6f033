"""`make soak`: commands that stop their workers early must always exit cleanly, also on an overloaded machine."""

import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bridge.evaluation.workers import get_cpu_count
from experiments.processes import find_processes

DEFAULT_RUN_COUNT = 300
COMMANDS_PER_CORE = 2  # each of them has a worker for every core
TIMEOUT_SECONDS = 300
COMMANDS = [
    ["match", "Union", "axji-0-2", "--seed", "1", "--sequential", "--engine", "sim"],
    ["gauntlet", "axji-0-2", "--seed", "1", "--points", "1", "--strength", "25"],
]


def run_command(arguments: list[str], run_index: int) -> str:
    """Run the command once. Return "clean", or else what went wrong."""
    with TemporaryDirectory(suffix=f"-{run_index}") as directory:
        try:
            process = subprocess.run(
                [sys.executable, "-m", "bridge", *arguments],
                cwd=directory,
                env=os.environ | {"TMPDIR": directory},
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return "timed out"
        if b"Traceback" in process.stderr or b"Exception" in process.stderr:
            return "printed a traceback"
        if process.returncode != 0:
            return f"exited with status {process.returncode}"
        return "left a process" if find_processes(Path(directory)) else "clean"


def main() -> None:
    run_count = int(sys.argv[1]) if sys.argv[1:] else DEFAULT_RUN_COUNT
    is_clean = True
    with ThreadPoolExecutor(COMMANDS_PER_CORE * get_cpu_count()) as executor:
        for arguments in COMMANDS:
            outcomes = Counter(executor.map(partial(run_command, arguments), range(run_count)))
            summary = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
            print(f"{' '.join(arguments)}: {summary}", flush=True)
            is_clean &= outcomes["clean"] == run_count
    sys.exit(not is_clean)


if __name__ == "__main__":
    main()
