"""The engine that plays a game in the real Blobby Volley 2."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from bridge.core.engine import GameSetup, Transcript
from bridge.core.errors import BridgeError, EngineError
from bridge.core.events import EndEvent, Event, LuaRuntime
from bridge.core.players import Player, Script
from bridge.core.processes import open_temporary_directory
from bridge.core.versions import ApiVersion
from bridge.game import clock, home, sdl
from bridge.game.display import (
    MAX_QUOTED_OUTPUT_LENGTH,
    Display,
    get_user_display,
    kill_server_on_timeout,
    open_private_display,
)
from bridge.game.harness import OutputMarkers, render_harness_files
from bridge.game.installation import Installation
from bridge.game.menu import open_menu
from bridge.game.output_parser import MatchStartError, OutputParser
from bridge.game.process import GameClosedError, GameProcess, launch_game

SERVE_DELAY_SECONDS = 1.51  # the game ignores the server for 1.5 s; the rest covers the rounding of its clock
MENU_TIMEOUT_SECONDS = 10
CLICK_INTERVAL_SECONDS = 0.02
MENU_READ_BYTES = 512  # a larger read would drain the padding that blocks the game
POLL_INTERVAL_SECONDS = 0.25

# The referee prints a heartbeat every second. Without it, a game that uses the CPU is in a script's endless loop, and
# one that does not is frozen.
HANG_TIMEOUT_CPU_SECONDS = 2.0
FREEZE_TIMEOUT_SECONDS = 4.0
MAX_FROZEN_CPU_FRACTION = 0.05


@dataclass(frozen=True)
class RealGame:
    """An `Engine` that launches the installed game once for each game that it plays.

    Attributes:
        installation: The game to launch.
        fps: The frame rate. None runs the game as fast as possible, without drawing.
        window: Whether to use the user's display instead of a private one.
        on_saved_replay: Called after a game with each replay file that the user saved in it, before that is deleted.
    """

    installation: Installation
    fps: int | None = None
    window: bool = False
    on_saved_replay: Callable[[Path], None] | None = None
    name = "game"

    @property
    def version(self) -> str:
        return self.installation.version

    @property
    def api_version(self) -> ApiVersion:
        return self.installation.api_version

    @property
    def binary_path(self) -> Path:
        return self.installation.binary

    def get_builtin_files(self, kind: str) -> Mapping[str, bytes]:
        """Return the sources of the installation's Lua files by name. `kind` is "scripts" (bots) or "rules"."""
        return self.installation.get_builtin_files(kind)

    def select_lua_runtime(self, player: Player) -> LuaRuntime | None:
        """Return "lua" for a bot, which runs on the game's own Lua."""
        return "lua" if isinstance(player, Script) else None

    def play(self, game: GameSetup, transcript: Transcript | None = None) -> Generator[Event]:
        """Launch the game and yield the events of `game`. Closing the generator kills the game.

        Args:
            game: The game to play.
            transcript: If given, it receives the game's config.xml and raw output.

        Raises:
            EngineError: The game or its display crashed or froze.
            BridgeError: The game could not be set up, or could not start the match.
        """
        parser = self._create_parser(game, transcript or Transcript())
        with closing(self._run_game(game, parser, trace_from_point=None)) as events:
            for event in events:
                if isinstance(event, EndEvent):
                    break
                yield event
        assert isinstance(event, EndEvent)
        if event.outcome == "hung" and event.forfeiting_side is None:
            event = replace(event, forfeiting_side=self._find_hung_side(game, sum(parser.score)))
        yield event

    def open_display(self, directory: Path) -> AbstractContextManager[Display]:
        """Open the display for one launch. A private one keeps its files in `directory`."""
        if self.window:
            return nullcontext(get_user_display())
        return open_private_display(directory, draw=bool(self.fps), force_24_bit=self.installation.runs_on_sdl3)

    def write_game_files(
        self, home_directory: Path, files: Mapping[str, bytes], clock_environment: dict[str, str]
    ) -> dict[str, str]:
        """Prepare `home_directory` for one launch, and return the game's environment, except for the display.

        Args:
            home_directory: An empty directory, which must also be the game's working directory.
            files: The content of the game's user directory, by relative path.
            clock_environment: The result of `clock.get_faketime_environment`, or {} for the real clock.
        """
        environment = home.write_home_directory(home_directory, self.installation, files)
        environment |= self.installation.environment | clock_environment
        if self.installation.runs_on_sdl3:
            environment |= sdl.SDL3_ENVIRONMENT
            if not self.fps:
                environment |= sdl.SDL3_HEADLESS_ENVIRONMENT
        if not self.fps and (sdl_library := self.installation.sdl_library):
            # LD_PRELOAD cannot hold a path with a space, so use a link in the working directory.
            link = home_directory / "headless-sdl.so"
            link.symlink_to(sdl.ensure_headless_library(sdl_library, fallback_directory=home_directory))
            environment["LD_PRELOAD"] = f"./{link.name} {clock_environment.get('LD_PRELOAD', '')}"
        if not self.window:
            environment |= sdl.UNATTENDED_ENVIRONMENT
        return environment

    def _find_hung_side(self, game: GameSetup, point_count: int) -> int | None:
        """Replay a game that hung after `point_count` points, with each bot printing a marker when it is called."""
        parser = self._create_parser(game, Transcript())
        events = self._run_game(game, parser, trace_from_point=point_count)
        *_, end = (event for event in events if isinstance(event, EndEvent))
        return parser.last_called_side if end.outcome == "hung" else None

    def _create_parser(self, game: GameSetup, transcript: Transcript) -> OutputParser:
        return OutputParser(game, self.api_version, OutputMarkers.create_random(), transcript, self.window)

    def _render_user_files(
        self, game: GameSetup, markers: OutputMarkers, trace_from_point: int | None
    ) -> dict[str, bytes]:
        rules = game.rules or Script("default", self.get_builtin_files("rules")["default"])
        files = render_harness_files(game, rules, markers, self.version, self.window, trace_from_point)
        files[home.CONFIG_FILE] = home.render_config_xml(
            self.installation, home.build_config_variables(game, self.fps, self.window)
        )
        if self.window and (key_bindings := self.installation.get_user_directory() / "inputconfig.xml").is_file():
            files[key_bindings.name] = key_bindings.read_bytes()
        return files

    def _run_game(self, game: GameSetup, parser: OutputParser, trace_from_point: int | None) -> Generator[Event]:
        files = self._render_user_files(game, parser.markers, trace_from_point)
        parser.transcript.config_xml = files[home.CONFIG_FILE]
        clock_environment = {} if self.fps else clock.get_faketime_environment(game)
        with ExitStack() as stack:
            try:
                home_directory = stack.enter_context(open_temporary_directory())
                display = stack.enter_context(self.open_display(home_directory))
                environment = display.environment | self.write_game_files(home_directory, files, clock_environment)
            except OSError as error:
                raise BridgeError(f"cannot set up the game's temporary directory: {error.strerror}") from None
            stack.callback(self._report_saved_replays, home_directory)
            process = stack.enter_context(launch_game(self.installation.command, home_directory, environment))
            try:
                yield from self._start_match(process, display, parser, clock.SPEED_FACTOR if clock_environment else 1)
                yield from self._read_events(process, parser)
            except MatchStartError:
                further_output = process.read(POLL_INTERVAL_SECONDS).decode(errors="replace")
                output = parser.get_output_tail() + further_output[:MAX_QUOTED_OUTPUT_LENGTH]
                raise BridgeError(f"the game could not start the match; its output: {output!r}") from None
            except EngineError as error:
                if self.window and isinstance(error, GameClosedError):
                    yield parser.create_end_event("closed")
                    return
                cause = "Xvfb died" if display.server and display.server.poll() is not None else str(error)
                raise EngineError(f"{cause}; the game's last output: {parser.get_output_tail()!r}") from None

    def _report_saved_replays(self, home_directory: Path) -> None:
        if self.on_saved_replay:
            for path in sorted(home.get_user_directory(home_directory, self.installation).glob("replays/*.bvr")):
                self.on_saved_replay(path)

    def _start_match(
        self, process: GameProcess, display: Display, parser: OutputParser, clock_speed_factor: int
    ) -> list[Event]:
        """Click Start until the bots load, and wait out the serve delay. Return the events up to then."""
        events: list[Event] = []
        deadline = time.monotonic() + MENU_TIMEOUT_SECONDS
        with (
            kill_server_on_timeout(display, MENU_TIMEOUT_SECONDS + 1),
            open_menu(display, self.api_version.start_button) as menu,
        ):
            while not (parser.are_bots_loaded or parser.has_started):
                if time.monotonic() > deadline:
                    raise EngineError(f"the game did not leave its menu within {MENU_TIMEOUT_SECONDS} s")
                menu.click_start(process.pid)
                events += parser.feed(process.read(CLICK_INTERVAL_SECONDS, max_bytes=MENU_READ_BYTES))
        clock.remove_faketime_files(process.pid)
        if clock.has_preload_failed(parser.transcript.output):
            clock_speed_factor = 1
        # The game is blocked on its full output buffer, so no frame passes during the serve delay.
        time.sleep(SERVE_DELAY_SECONDS / clock_speed_factor)
        return events

    def _read_events(self, process: GameProcess, parser: OutputParser) -> Iterator[Event]:
        """Yield the game's events until it ends or a script hangs. Raise EngineError if the game freezes."""
        last_heartbeat_count = -1
        silent_seconds = 0.0
        cpu_seconds_before_silence = 0.0
        while True:
            start_time = time.monotonic()
            output = process.read(POLL_INTERVAL_SECONDS)
            # Capped, so that the time for which this process was suspended does not count.
            waited_seconds = min(time.monotonic() - start_time, POLL_INTERVAL_SECONDS)
            for event in parser.feed(output):
                yield event
                if isinstance(event, EndEvent):
                    return
            if parser.heartbeat_count != last_heartbeat_count or self.window:  # in a window, the user may pause
                last_heartbeat_count = parser.heartbeat_count
                silent_seconds = 0.0
                continue

            if silent_seconds == 0:
                cpu_seconds_before_silence = process.get_cpu_seconds()
            silent_seconds += waited_seconds
            silent_cpu_seconds = process.get_cpu_seconds() - cpu_seconds_before_silence
            if silent_cpu_seconds > HANG_TIMEOUT_CPU_SECONDS:
                yield parser.create_end_event("hung")
                return
            is_idle = silent_cpu_seconds < MAX_FROZEN_CPU_FRACTION * silent_seconds
            if silent_seconds > FREEZE_TIMEOUT_SECONDS and is_idle:
                raise EngineError(f"the game froze for {FREEZE_TIMEOUT_SECONDS:.0f} s")
