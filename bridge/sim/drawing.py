"""Rendering the game with the project's own art. Still images, GIFs and the replay viewer all use these sprites."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageDraw, ImageFont

from bridge.core.events import LEFT, RIGHT
from bridge.sim import physics
from bridge.sim.physics import State

# Lengths are in the game's pixels, and y points down.
HEADROOM = 150  # drawn above y = 0, because the ball leaves the game's own screen
_BOTTOM = 560
WIDTH = 800
HEIGHT = _BOTTOM + HEADROOM
SHADOW_Y = 503
SPRITE_HALF_SIZE = 50  # half the side of a sprite's square
BALL_DEGREES_PER_PIXEL = 1.2  # degrees of rotation for each pixel that the ball moves in x

INK_COLOR = "#17304a"  # of text and outlines
BLOB_COLORS = ("#2f6fe4", "#e8552d")  # by side
_BLOB_OUTLINES = ("#2257b8", "#bd3f1c")
_WHITE = "#ffffff"
_CLOUD_COLOR = "#e6f4fd"
_SKY_COLORS = ("#6ab7f0", "#7cc1f2", "#90ccf4", "#a6d7f6", "#bfe3f7", "#d9eef5")
_SKY_BAND_HEIGHT = 95
_SHORE_BANDS = ((415, "#4fb3cf"), (440, "#6cc6d9"), (462, "#f3fbfa"), (467, "#f3dfae"), (500, "#ebd195"))  # top, color
_BALL_COLORS = (_WHITE, "#ffc933") * 3
_BODY_RADIUS, _HEAD_RADIUS = 33, 25
_BACKGROUND_SUPERSAMPLING, _SPRITE_SUPERSAMPLING = 2, 3
_MAX_NAME_LENGTH = 18
_FONT_SCALE = 0.88  # the font is wide, and the longest caption must fit


class Sprites(NamedTuple):
    """The background, and the square RGBA sprites that are centered on an object's position."""

    beach: Image.Image
    left: Image.Image
    right: Image.Image
    ball: Image.Image
    shadow: Image.Image


class _Canvas:
    """A drawing surface in the game's coordinates. It is supersampled, because Pillow does not antialias shapes."""

    def __init__(self, left: float, top: float, width: float, height: float, scale: float, supersampling: int) -> None:
        self._origin = (left, top)
        self._supersampling = supersampling
        self._pixels_per_unit = scale * supersampling
        self._image = Image.new("RGBA", (round(width * scale) * supersampling, round(height * scale) * supersampling))
        self._draw = ImageDraw.Draw(self._image)

    def draw_shape(self, shape: str, *bounds: float, fill: str, **options: Any) -> None:
        """Call the ImageDraw method `shape` for the box whose `bounds` are left, top, right and bottom."""
        pixels = [(value - self._origin[index % 2]) * self._pixels_per_unit for index, value in enumerate(bounds)]
        getattr(self._draw, shape)(pixels, fill=fill, **options)

    def draw_circle(self, x: float, y: float, radius: float, fill: str) -> None:
        self.draw_shape("ellipse", x - radius, y - radius, x + radius, y + radius, fill=fill)

    def downsample_image(self) -> Image.Image:
        return self._image.reduce(self._supersampling)


def _draw_background(scale: float) -> Image.Image:
    canvas = _Canvas(0, -HEADROOM, WIDTH, HEIGHT, scale, _BACKGROUND_SUPERSAMPLING)
    for index, color in enumerate(_SKY_COLORS):
        canvas.draw_shape("rectangle", 0, -HEADROOM + _SKY_BAND_HEIGHT * index, WIDTH, int(physics.FLOOR), fill=color)
    canvas.draw_circle(690, 400, 62, "#fdf0c2")  # the sun
    _draw_cloud(canvas, x=120, y=20, size=1.0)
    _draw_cloud(canvas, x=600, y=110, size=0.8)
    _draw_cloud(canvas, x=290, y=200, size=0.55)
    canvas.draw_shape("ellipse", 10, 385, 210, 470, fill="#7fbfa9")  # two islands
    canvas.draw_shape("ellipse", 130, 400, 290, 460, fill="#93cbb4")
    for top, color in _SHORE_BANDS:
        canvas.draw_shape("rectangle", 0, top, WIDTH, _BOTTOM, fill=color)
    _draw_net(canvas)
    return canvas.downsample_image().convert("RGB")


def _draw_cloud(canvas: _Canvas, x: float, y: float, size: float) -> None:
    for offset, radius in ((-42, 20), (-14, 32), (22, 26), (48, 17)):
        canvas.draw_circle(x + offset * size, y - radius * size, radius * size, _CLOUD_COLOR)
    canvas.draw_shape("rectangle", x - 42 * size, y - 18 * size, x + 48 * size, y, fill=_CLOUD_COLOR)


def _draw_net(canvas: _Canvas) -> None:
    x, top = int(physics.MIDDLE), int(physics.NET_TOP)
    radius = int(physics.NET_REACH - physics.BALL_RADIUS)
    stripe_height = 12
    canvas.draw_shape("ellipse", x - 20, 498, x + 20, 510, fill="#d6b974")  # its shadow
    canvas.draw_circle(x, top, radius, _WHITE)
    canvas.draw_shape("rectangle", x - radius, top, x + radius, 504, fill="#7a5a3c")
    for stripe_top in range(top, 400, 2 * stripe_height):
        canvas.draw_shape("rectangle", x - radius, stripe_top, x + radius, stripe_top + stripe_height, fill=_WHITE)


def _create_sprite_canvas(scale: float) -> _Canvas:
    return _Canvas(
        -SPRITE_HALF_SIZE, -SPRITE_HALF_SIZE, 2 * SPRITE_HALF_SIZE, 2 * SPRITE_HALF_SIZE, scale, _SPRITE_SUPERSAMPLING
    )


def _draw_blob(side: int, scale: float) -> Image.Image:
    """Draw a blob that faces the net. Its two circles are its collision shapes."""
    canvas = _create_sprite_canvas(scale)
    direction = 1 if side == LEFT else -1
    for inset, color in ((0, _BLOB_OUTLINES[side]), (2.5, BLOB_COLORS[side])):
        canvas.draw_circle(0, float(physics.BODY_BELOW), _BODY_RADIUS - inset, color)
        canvas.draw_circle(0, -float(physics.HEAD_ABOVE), _HEAD_RADIUS - inset, color)
    for eye_x in (1, 14):
        canvas.draw_circle(direction * eye_x, -25, 6, _WHITE)
        canvas.draw_circle(direction * (eye_x + 1.7), -26.5, 2.8, INK_COLOR)
    mouth_x = direction * 8
    canvas.draw_shape("chord", mouth_x - 7, -20, mouth_x + 7, -7, fill=INK_COLOR, start=0, end=180)
    return canvas.downsample_image()


def _draw_ball(scale: float) -> Image.Image:
    canvas = _create_sprite_canvas(scale)
    canvas.draw_circle(0, 0, float(physics.BALL_RADIUS), INK_COLOR)
    radius = float(physics.BALL_RADIUS) - 2  # inside the outline
    sector_angle = 360 // len(_BALL_COLORS)
    for index, color in enumerate(_BALL_COLORS):
        start = sector_angle * index
        canvas.draw_shape(
            "pieslice", -radius, -radius, radius, radius, fill=color, start=start, end=start + sector_angle
        )
    canvas.draw_circle(0, 0, 6, _WHITE)
    return canvas.downsample_image()


def _draw_shadow(scale: float) -> Image.Image:
    canvas = _create_sprite_canvas(scale)
    canvas.draw_shape("ellipse", -32, -6, 32, 6, fill="#6b501f40")
    return canvas.downsample_image()


@cache
def get_sprites(scale: float) -> Sprites:
    """Return the sprites at `scale` image pixels for each game pixel. They are cached and must not be modified."""
    return Sprites(
        beach=_draw_background(scale),
        left=_draw_blob(LEFT, scale),
        right=_draw_blob(RIGHT, scale),
        ball=_draw_ball(scale),
        shadow=_draw_shadow(scale),
    )


@cache
def _load_font(size: float) -> Any:
    """Load the DejaVu Sans that comes with Matplotlib, without importing that. Pillow's own font has only ASCII."""
    package = find_spec("matplotlib")
    assert package and package.origin
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size * _FONT_SCALE)


def render_frame(state: State, names: tuple[str, str] = ("", ""), scale: float = 0.5, banner: str = "") -> Image.Image:
    """Render `state` as an RGB image.

    Args:
        state: The state to show.
        names: The left and the right player's names, shown beside the score.
        scale: Image pixels for each game pixel.
        banner: A line of text at the bottom.
    """
    sprites = get_sprites(scale)
    image = sprites.beach.copy()
    ball_sprite = sprites.ball.rotate(-BALL_DEGREES_PER_PIXEL * state.ball_x, Image.Resampling.BICUBIC)
    objects = [
        (sprites.left, state.left_x, state.left_y),
        (sprites.right, state.right_x, state.right_y),
        (ball_sprite, state.ball_x, state.ball_y),
    ]
    shadows = [(sprites.shadow, x, SHADOW_Y) for _, x, _ in objects]
    for sprite, x, y in shadows + objects:
        image.paste(
            sprite, (round((x - SPRITE_HALF_SIZE) * scale), round((y + HEADROOM - SPRITE_HALF_SIZE) * scale)), sprite
        )

    draw = ImageDraw.Draw(image)
    left_name, right_name = (name[:_MAX_NAME_LENGTH] for name in names)
    center_x = WIDTH / 2
    score_y = 20 * scale
    score_font = _load_font(30 * scale)
    draw.text(
        ((center_x - 15) * scale, score_y), f"{left_name}  {state.left_score:.0f}", INK_COLOR, score_font, anchor="ra"
    )
    draw.text(
        ((center_x + 15) * scale, score_y), f"{state.right_score:.0f}  {right_name}", INK_COLOR, score_font, anchor="la"
    )
    draw.text((center_x * scale, score_y), ":", INK_COLOR, score_font, anchor="ma")
    draw.text((center_x * scale, (HEIGHT - 26) * scale), banner, INK_COLOR, _load_font(26 * scale), anchor="mm")
    return image
