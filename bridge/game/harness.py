"""Wraps the bots and the rules in the Lua of lua_templates/harness/, which seeds and monitors them in the real game."""

import secrets
from dataclasses import dataclass

from bridge.core.engine import (
    KEY_JUMP,
    KEY_LEFT,
    KEY_RIGHT,
    MAX_OUTPUT_LINES,
    MAX_SERVE_FRAMES,
    RALLY_HASH_BASE,
    RALLY_HASH_MODULUS,
    UNLIMITED_POINTS,
    GameSetup,
)
from bridge.core.events import RIGHT
from bridge.core.players import Script
from bridge.core.seeds import derive_seed
from bridge.core.versions import RELEASE_1_1, get_release
from bridge.game.home import RULES_FILE, get_script_names
from bridge.lua.templates import render_template

# The output with which the harness fills the game's output buffer, to block the game during the serve delay.
PADDING = "-1.23457e+30"  # the longest number that game 1.0 prints
PADDING_LINE_COUNT = 6_000  # at least 78 kB, several times the buffer of a pseudoterminal

_NUMERIC_MARKERS = range(-899_999, -100_000)  # game 1.0 prints only numbers, and only six digits


@dataclass(frozen=True)
class OutputMarkers:
    """What the harness prints to identify its lines. They are random for each launch, so a bot cannot forge them.

    Attributes:
        referee: The first word of each status line of the referee.
        loaded: Printed while the last bot loads, before the padding.
        output: For each side, printed before each line that the bot prints.
        called: For each side, printed at each call of the bot, in the replay of a game that hung.
        returned: Printed after each of those calls.
    """

    referee: str
    loaded: int
    output: tuple[int, int]
    called: tuple[int, int]
    returned: int

    @classmethod
    def create_random(cls) -> OutputMarkers:
        """Return distinct markers that do not depend on any seed."""
        loaded, left_output, right_output, left_called, right_called, returned = secrets.SystemRandom().sample(
            _NUMERIC_MARKERS, 6
        )
        return cls(
            referee=f"referee-{secrets.token_hex(4)}",
            loaded=loaded,
            output=(left_output, right_output),
            called=(left_called, right_called),
            returned=returned,
        )


def render_harness_files(
    game: GameSetup, rules: Script, markers: OutputMarkers, version: str, window: bool, trace_from_point: int | None
) -> dict[str, bytes]:
    """Return the wrapped rules and bots, keyed by their paths in the game's user directory.

    Args:
        game: The game to play.
        rules: `game.rules`, or the installation's default rules.
        markers: The markers of this launch.
        version: The game's version.
        window: Whether the game runs in the user's window, where serves and rallies have no frame limit.
        trace_from_point: The number of points after which the bots print `markers.called`. None is never.
    """
    files = {
        f"rules/{RULES_FILE}": render_template(
            "harness/referee",
            rules=rules,
            markers=markers,
            protects_hooks=game.rules is not None,  # the default rules raise no errors
            is_unlimited=game.points >= UNLIMITED_POINTS,
            enforces_limits=not window,
            max_serve_frames=MAX_SERVE_FRAMES,
            max_rally_frames=game.rally_limit,
            frame_limit=game.frame_limit,
            records_keys=game.record,
            counts_touches_late=get_release(version) == RELEASE_1_1,
            key_left=KEY_LEFT,
            key_right=KEY_RIGHT,
            key_jump=KEY_JUMP,
            hash_base=RALLY_HASH_BASE,
            hash_modulus=RALLY_HASH_MODULUS,
        )
    }
    for side, script_name in enumerate(get_script_names(game, window)):
        files[f"scripts/{script_name}.lua"] = render_template(
            "harness/bot",
            bot=game.bots[side],
            side=side,
            seed=derive_seed(game.seed, side),
            markers=markers,
            blocks_on_output=side == RIGHT,  # the right bot loads last
            padding=PADDING,
            padding_line_count=PADDING_LINE_COUNT,
            max_output_lines=MAX_OUTPUT_LINES,
            trace_from_point=trace_from_point,
        )
    return files
