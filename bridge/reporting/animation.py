"""Renders a rally as an animated GIF."""

import io

from PIL import Image

from bridge.replays.rallies import ReplayedRally
from bridge.sim.drawing import render_frame

FRAMES_PER_IMAGE = 3
IMAGE_DURATION_MS = 40  # with FRAMES_PER_IMAGE, the game's normal 75 frames per second
FINAL_IMAGE_DURATION_MS = 2000
MAX_FRAMES = 900  # 12 seconds
IMAGE_SCALE = 0.6
PALETTE_SIZE = 96
MAX_CAPTION_NAME_LENGTH = 18


def render_rally_gif(replayed: ReplayedRally, names: tuple[str, str]) -> bytes:
    """Return a GIF of the last `MAX_FRAMES` frames of a finished rally. Its final image shows the point's cause.

    Args:
        replayed: A rally that ends with a point.
        names: The names of the bots in the left and the right court.
    """
    assert replayed.rally
    left_score, right_score = replayed.score
    final_state = replayed.get_state(replayed.end_index)._replace(left_score=left_score, right_score=right_score)
    loser_name = names[1 - replayed.rally.winner]
    caption = f"{loser_name[:MAX_CAPTION_NAME_LENGTH]} lost: {replayed.rally.description}"
    final_image = render_frame(final_state, names, IMAGE_SCALE, caption)

    state_indices = range(max(0, replayed.end_index - MAX_FRAMES), replayed.end_index, FRAMES_PER_IMAGE)
    images = [render_frame(replayed.get_state(index), names, IMAGE_SCALE) for index in state_indices]
    durations = [IMAGE_DURATION_MS] * len(images) + [FINAL_IMAGE_DURATION_MS]

    palette = final_image.quantize(PALETTE_SIZE, Image.Quantize.MAXCOVERAGE)
    first_image, *other_images = (
        image.quantize(palette=palette, dither=Image.Dither.NONE) for image in (*images, final_image)
    )
    buffer = io.BytesIO()
    first_image.save(buffer, "GIF", save_all=True, append_images=other_images, duration=durations, loop=0)
    return buffer.getvalue()
