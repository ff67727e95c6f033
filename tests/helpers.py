import subprocess
import sys
import time
from pathlib import Path

from bridge.core.players import Script
from bridge.lua.scripts import find_script
from bridge.replays.rallies import replay_rallies
from bridge.sim.physics import State

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "bridge"]
BUILTIN_BOTS = ["reduced", "com_11", "gintonicV9", "hyp014", "Union", "axji-0-2"]

CHASER = """function OnServe(ready)
  moveto(ballx() - 25)
  if ready and math.abs(ballx() - 25 - posx()) < 4 then jump() end
end
function OnOpponentServe() moveto(170) end
function OnGame()
  moveto(math.min(ballx() + 6 * bspeedx() - 18, 300))
end
"""
IDLE_BOT = "function OnServe() end function OnOpponentServe() end function OnGame() end"


def create_bot(source, name="bot"):
    return Script(name, source.encode())


def create_chaser(statement, name="bot"):
    """Return CHASER with `statement` inserted as line 7, at the start of OnGame."""
    return create_bot(CHASER.replace("function OnGame()\n", f"function OnGame()\n{statement}\n"), name)


def load_builtin_bot(engine, name="reduced"):
    return find_script(name, engine.get_builtin_files("scripts"))


def run_command(*arguments, **options):
    """Run the command line in a subprocess. `options` go to `subprocess.run`."""
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=200, **options)


def wait_until(condition, timeout_seconds=30):
    """Poll `condition` until it returns a true value, and return that value."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition was still false after {timeout_seconds} s"
        time.sleep(0.02)
    return value


def replay_states(keys, version):
    """Return the state before each frame of `keys`, and the state after the last."""
    rallies = replay_rallies([*keys, (0, 0)], version)
    return [State(*state) for rally in rallies for state in rally.states.tolist()][: len(keys) + 1]
