"""Renders the viewer's page, with its scripts, style sheet, sprites and replay data inlined."""

import io
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader
from PIL import Image

from bridge.core.events import LEFT
from bridge.evaluation.game_result import GameResult
from bridge.replays.recordings import get_first_frames
from bridge.reporting.viewer.encoding import DELTA_BIAS, MISSING_VALUE, encode_rallies
from bridge.sim import drawing

SPRITE_SCALE = 1.5


class Bookmark(NamedTuple):
    """A link to a frame. `frame` counts through all games, as in `get_first_frames`."""

    frame: int
    text: str


def render_viewer_page(
    games: Sequence[GameResult],
    names: Sequence[str],
    game_version: str,
    header_lines: Sequence[str],
    first_bot_sides: Sequence[int] = (),
    bookmarks: Sequence[Bookmark] = (),
) -> bytes:
    """Return a self-contained HTML page that replays `games`.

    Args:
        games: Recorded games, which may be traced. Their sides are the courts.
        names: The names of the two bots.
        game_version: The version whose physics reproduces the states.
        header_lines: The text below the title.
        first_bot_sides: The court of `names[0]` in each game. By default, always the left one.
        bookmarks: The links to list above the rallies.
    """
    sides = first_bot_sides or [LEFT] * len(games)
    rallies = [
        rally
        for game, first_frame, side in zip(games, get_first_frames(games), sides, strict=True)
        for rally in encode_rallies(game, game_version, first_frame, int(side))
    ]
    sprites = drawing.get_sprites(SPRITE_SCALE)._asdict()
    replay = {
        "names": list(names),
        "rallies": rallies,
        "missingValue": MISSING_VALUE,
        "deltaBias": DELTA_BIAS,
        "spriteUrls": {name: _encode_data_url(image) for name, image in sprites.items()},
        "spriteRadius": drawing.SPRITE_HALF_SIZE,
        "width": drawing.WIDTH,
        "height": drawing.HEIGHT,
        "topMargin": drawing.HEADROOM,
        "shadowY": drawing.SHADOW_Y,
        "ballDegreesPerUnit": drawing.BALL_DEGREES_PER_PIXEL,
        "sideColors": drawing.BLOB_COLORS,
        "textColor": drawing.INK_COLOR,
    }
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    template = environment.get_template("page.html.j2")
    html = template.render(replay=replay, header_lines=header_lines, bookmarks=bookmarks)
    return html.encode(errors="replace")  # a name that comes from a file name may not be valid Unicode


def _encode_data_url(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return f"data:image/png;base64,{b64encode(buffer.getvalue()).decode()}"
