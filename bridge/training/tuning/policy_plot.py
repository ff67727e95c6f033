"""Draws the policy over macro-actions on the court."""

from itertools import groupby, product
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Rectangle

from bridge.reporting import plots
from bridge.training.tuning.macro_space import BASE_ACTION, BASE_ACTION_NAME, MacroEncoder

TOUCHES = (1, 2, 3)
OPPONENT_POSITIONS = (480, 700)
LANES = {"slow": 80, "fast": 45}  # the frames until the ball comes down
LANDING_POSITIONS = range(35, 366, 10)
COURT_WIDTH, NET_X, NET_HEIGHT, FAR_WALL_X = 800, 400, 216, 768.5
LANE_HEIGHT, ARC_HEIGHT, BLOB_RADIUS = 34, 210, 33
BASE_COLOR = "#c9d1d9"


def plot_policy(encoder: MacroEncoder, best_actions: dict[int, int]) -> bytes:
    """Return a PNG with a side view of the court for each touch and opponent position.

    Args:
        encoder: Maps a situation to its state, and names the shots.
        best_actions: The action in each state that was seen.
    """
    figure = Figure((plots.FIGURE_WIDTH_INCHES, 7.5), dpi=100, layout="constrained")
    panels = figure.subplots(len(TOUCHES), len(OPPONENT_POSITIONS)).flat
    drawn_actions = set()
    for axes, (touch, opponent_x) in zip(panels, product(TOUCHES, OPPONENT_POSITIONS), strict=True):
        _draw_court(axes, opponent_x)
        axes.set_title(f"touch {touch}, opponent at {opponent_x}", fontsize=10)
        for lane, (lane_name, frames) in enumerate(LANES.items(), start=1):
            axes.text(NET_X - 15, (0.5 - lane) * LANE_HEIGHT, f"{lane_name} ball", va="center", fontsize=8)
            situation = {
                "touch": touch,
                "vx": -5,
                "frames": frames,
                "own_x": 150,
                "opponent_x": opponent_x,
                "rally_frames": 500,
            }
            actions = {x: best_actions.get(encoder.encode_situation(situation | {"x": x})) for x in LANDING_POSITIONS}
            for action, positions in groupby(LANDING_POSITIONS, actions.get):
                if action:
                    _draw_action(axes, encoder, action, list(positions), lane)
                    drawn_actions.add(action)
    names = [BASE_ACTION_NAME, *(shot.name for shot in encoder.shots)]
    legend = [
        Patch(color=_get_color(action), label=plots.escape_mathtext(names[action - 1]))
        for action in sorted(drawn_actions)
    ]
    figure.legend(handles=legend, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return plots.render_png(axes)


def _get_color(action: int) -> Any:
    colormap = colormaps["tab10"]
    return BASE_COLOR if action == BASE_ACTION else colormap((action - BASE_ACTION - 1) % colormap.N)


def _draw_court(axes: Any, opponent_x: float) -> None:
    axes.set(xlim=(-5, COURT_WIDTH + 5), ylim=(-len(LANES) * LANE_HEIGHT - 5, 340), aspect="equal")
    axes.axis("off")
    axes.plot([0, 0, COURT_WIDTH, COURT_WIDTH], [330, 0, 0, 330], color=plots.GRAY, linewidth=1)
    axes.plot([NET_X, NET_X], [0, NET_HEIGHT], color="#22303c", linewidth=3)
    axes.add_patch(Circle((opponent_x, BLOB_RADIUS), BLOB_RADIUS, color=plots.GRAY))


def _draw_action(axes: Any, encoder: MacroEncoder, action: int, positions: list[int], lane: int) -> None:
    """Draw the range `positions` in a lane below the court and, for a shot, a schematic arc to its target."""
    color = _get_color(action)
    left = positions[0] - LANDING_POSITIONS.step / 2
    width = len(positions) * LANDING_POSITIONS.step
    axes.add_patch(Rectangle((left, -lane * LANE_HEIGHT), width - 2, LANE_HEIGHT - 5, color=color, linewidth=0))
    if action == BASE_ACTION:
        return
    progress = np.linspace(0, 1, 80)
    start_x = left + width / 2
    unfolded_x = start_x + progress * (encoder.shots[action - BASE_ACTION - 1].x - start_x)
    x = FAR_WALL_X - abs(FAR_WALL_X - unfolded_x)
    y = 100 + 4 * (ARC_HEIGHT + 15 * lane) * progress * (1 - progress)
    axes.plot(x, y, color=color, linewidth=1.2)
    axes.plot(x[-1], y[-1], "v", color=color, markersize=5)
