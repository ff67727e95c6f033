"""Creates an engine by name, and loads a rules script for it."""

from pathlib import Path

from bridge.core.engine import Engine
from bridge.core.errors import InputError
from bridge.core.players import Script
from bridge.game.display import find_xvfb
from bridge.game.engine import RealGame
from bridge.game.installation import find_installation, find_optional_installation
from bridge.lua.rules import find_rules


def open_engine(
    name: str = "game", fps: int | None = None, game: str | Path | None = None, jit: bool = False
) -> Engine:
    """Return an engine that is ready to play.

    Args:
        name: "game" for the real game, or "sim" for the simulator.
        fps: The frame rate cap of the real game. None runs it uncapped, without rendering.
        game: The binary, directory or version of an installation. None selects the default one.
        jit: Whether the simulator runs bots on LuaJIT where it can.

    Raises:
        InputError: `fps` is set for the simulator, or `jit` for the real game.
    """
    if name == "sim":
        if fps:
            raise InputError(f"--fps {fps} requires --engine game: engine sim has no frame rate")
        from bridge.sim.engine import create_warm_simulator  # Numba is slow to import
        from bridge.sim.simulated_version import SimulatedVersion

        return create_warm_simulator(SimulatedVersion.find_for_game(game), jit)
    if jit:
        raise InputError("--jit requires --engine sim: the real game has its own Lua")
    installation = find_installation(game)
    find_xvfb()  # raises if it is missing, before any game starts
    return RealGame(installation, fps)


def open_simulator_for_version(version: str, game: str | Path | None = None) -> Engine:
    """Return the simulator of the game `version`, such as a recording's, whichever installation is the default.

    Raises:
        InputError: `game` has another version, or the simulator needs an installation of `version` and none exists.
    """
    from bridge.sim.engine import create_warm_simulator  # Numba is slow to import
    from bridge.sim.simulated_version import SimulatedVersion

    return create_warm_simulator(SimulatedVersion.find_release(version, game))


def open_evaluation_engine(game: str | Path | None = None) -> Engine:
    """Return the engine for final tests: the real game if one is installed, otherwise the simulator."""
    return open_engine("game" if find_optional_installation(game) else "sim", game=game)


def load_rules(reference: str | Path | None, engine: Engine) -> Script | None:
    """Return the result of `find_rules` for the game version of `engine`."""
    return find_rules(reference, engine.get_builtin_files("rules"), engine.api_version)
