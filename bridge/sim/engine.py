"""The `Engine` that plays a game in the simulator."""

import time
from collections.abc import Generator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from bridge.core.engine import GameSetup, Transcript
from bridge.core.errors import InputError
from bridge.core.events import (
    EndEvent,
    Event,
    LuaRuntime,
    PointEvent,
    StartEvent,
    TerminationReason,
)
from bridge.core.players import Player
from bridge.core.versions import ApiVersion
from bridge.sim.c_binding import compile_c_binding
from bridge.sim.ffi_binding import compile_ffi_binding
from bridge.sim.frame import GameStatus
from bridge.sim.jit_probe import select_lua_runtime, select_rules_runtime
from bridge.sim.simulated_version import SimulatedVersion
from bridge.sim.simulation import Simulation, compile_simulation

_TERMINATION_REASONS: dict[GameStatus, TerminationReason] = {
    GameStatus.PLAYING: "stopped",  # at the frame limit
    GameStatus.FINISHED: "finished",
    GameStatus.TIED: "tied",
    GameStatus.ENDLESS: "endless",
    GameStatus.STALLED: "stalled",
    GameStatus.HUNG: "hung",
}


@dataclass(frozen=True)
class Simulator:
    """The `sim` engine. `bridge.core.engine.Engine` documents its interface.

    Attributes:
        simulated_version: The game version to simulate.
        jit: Whether the bots that pass the probe run on LuaJIT.
    """

    simulated_version: SimulatedVersion
    jit: bool = False
    name = "sim"

    @property
    def version(self) -> str:
        return self.simulated_version.version

    @property
    def api_version(self) -> ApiVersion:
        return self.simulated_version.api_version

    @property
    def binary_path(self) -> Path | None:
        installation = self.simulated_version.installation
        return installation.binary if installation else None

    def get_builtin_files(self, kind: str) -> Mapping[str, bytes]:
        """Return the installation's files of `kind`, "scripts" or "rules", by name."""
        return self.simulated_version.get_builtin_files(kind)

    def __reduce__(self) -> tuple[Any, ...]:
        # So the fork server loads the kernels for its workers.
        return create_warm_simulator, (self.simulated_version, self.jit)

    def warm_up(self) -> None:
        """Compile or load the kernels, so that forked workers inherit them and no timing includes the compilation."""
        compile_simulation()
        compile_c_binding(self.api_version)
        if self.jit:
            compile_ffi_binding(self.api_version)

    def select_lua_runtime(self, player: Player) -> LuaRuntime | None:
        """Return the runtime on which `player` runs, or None if it is not written in Lua."""
        return select_lua_runtime(player, self.simulated_version, self.jit)

    def play(self, game: GameSetup, transcript: Transcript | None = None) -> Generator[Event]:
        """Play `game` and yield its events, of which the last is an EndEvent. Points are also written to `transcript`.

        Raises:
            InputError: If a bot or the rules do not load.
        """
        self.warm_up()
        simulation = self._start_simulation(game)
        yield StartEvent(simulation.lua_runtimes)
        start_time = time.perf_counter()
        while simulation.is_running:
            for event in simulation.play_frames():
                if transcript is not None and isinstance(event, PointEvent):
                    transcript.output += f"{event}\n".encode()
                yield event
        seconds = time.perf_counter() - start_time
        outcome = _TERMINATION_REASONS[simulation.status]
        yield EndEvent(
            outcome, simulation.frame, seconds, simulation.forfeiting_side, simulation.target_score, simulation.score
        )

    def _start_simulation(self, game: GameSetup) -> Simulation:
        runtimes = (self.select_lua_runtime(game.left), self.select_lua_runtime(game.right))
        rules_runtime = select_rules_runtime(game.rules, self.simulated_version, self.jit)
        try:
            return Simulation(game, self.simulated_version, runtimes, rules_runtime)
        except InputError:  # a learner is probed with an empty table, and a large one can exceed a limit of LuaJIT
            if "luajit" not in runtimes:
                raise
            return replace(self, jit=False)._start_simulation(game)


@cache
def create_warm_simulator(simulated_version: SimulatedVersion, jit: bool = False) -> Simulator:
    """Return a simulator whose kernels are compiled or loaded."""
    simulator = Simulator(simulated_version, jit)
    simulator.warm_up()
    return simulator
