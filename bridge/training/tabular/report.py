"""The report sections of Q-learning: the learning curve, and a plot of the Q-table."""

from collections.abc import Iterable
from textwrap import fill

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from bridge.core.runs import RunDirectory
from bridge.policies.spaces import ACTIONS
from bridge.reporting import plots
from bridge.reporting.page import Section
from bridge.training.manifest import TrainingManifest
from bridge.training.tabular.agent import QLearningAgent
from bridge.training.tabular.call_path_encoder import CallPathEncoder
from bridge.training.tabular.config import QLearningConfig
from bridge.training.tabular.key_encoders import TERMINAL_STATE, CustomEncoder, MixedRadixEncoder
from bridge.training.tabular.learning_curve import create_learning_curve_section
from bridge.training.tabular.rendering import count_lines_before_base_bot
from bridge.training.tabular.table import QTable
from bridge.training.tabular.trainer import read_agent_checkpoint

MAX_PLOTTED_STATES = 40
_TITLE = "What each state learned"
_LABEL_WIDTH = 42  # in characters
_ACTION_COLORS = ["#9ecae1", "#d9d9d9", "#fdae6b", "#08519c", "#525252", "#d94801"]  # in the order of ACTIONS


def create_report_sections(run: RunDirectory, manifest: TrainingManifest) -> list[Section]:
    """Return the sections that describe the training in `run`, which may be unfinished."""
    config = manifest.load_config()
    assert isinstance(config, QLearningConfig)
    agent = QLearningAgent.from_config(config, manifest.load_players(run), manifest.game_version)
    checkpoint = read_agent_checkpoint(run, agent)
    sections = [create_learning_curve_section(run, checkpoint)]
    match agent.encoder:
        case CustomEncoder() as encoder:
            sections.append(_plot_q_values(checkpoint.table, encoder, config.initial_q))
        case CallPathEncoder() as encoder:
            line_offset = count_lines_before_base_bot(agent.render_bot(checkpoint.table).source)
            sections.append(
                _plot_waiting_positions(checkpoint.table, encoder.shift_lines(line_offset), config.initial_q)
            )
        case MixedRadixEncoder() as encoder:
            sections.append(_plot_greedy_actions(checkpoint.table, encoder, config.initial_q))
    return sections


def _select_most_updated(table: QTable, states: Iterable[int]) -> list[int]:
    return sorted(states, key=lambda state: -table.rows[state].update_count)[:MAX_PLOTTED_STATES]


def _plot_q_values(table: QTable, encoder: CustomEncoder, initial_q: float) -> Section:
    """Plot a heat map with a column for each state and a row for each action."""
    all_states = [state for state in table.rows if state != TERMINAL_STATE]
    states = sorted(_select_most_updated(table, all_states))
    action_count = len(encoder.action_names)
    q_values = np.array([table.rows[state].list_q_values(initial_q) for state in states]).reshape(-1, action_count)

    label_length = max((len(encoder.describe_state(state)) for state in states), default=0)
    axes = plots.create_axes("state", height=1.6 + 0.3 * action_count + 0.055 * label_length)
    axes.figure.colorbar(axes.imshow(q_values.T, "Blues", aspect="auto"), label="Q")
    axes.plot(range(len(states)), q_values.argmax(axis=1), "o", color=plots.ORANGE, markersize=4)
    axes.set_xticks(
        range(len(states)),
        (plots.escape_mathtext(encoder.describe_state(state).removeprefix("state ")) for state in states),
        fontsize=7,
        rotation=90,
    )
    axes.set_yticks(range(action_count), map(plots.escape_mathtext, encoder.action_names))
    text = f"The {len(states)} states with the most updates, of {len(all_states):,}. Dots mark the best action."
    return Section(_TITLE, text, image=plots.render_png(axes))


def _plot_waiting_positions(table: QTable, encoder: CallPathEncoder, initial_q: float) -> Section:
    """Plot a heat map with a row for each state that has a choice. Values are normalized within the row."""
    states = _select_most_updated(table, (state for state, row in table.rows.items() if row.action_count > 1))
    if not states:
        return Section(_TITLE, "No state with a choice was reached.")
    q_values = np.array([table.rows[state].list_q_values(initial_q) for state in states])
    q_ranges = np.ptp(q_values, axis=1, keepdims=True)
    normalized = (q_values - q_values.min(axis=1, keepdims=True)) / np.where(q_ranges > 0, q_ranges, np.nan)

    axes = plots.create_axes("waiting position", height=1.2 + 0.6 * len(states))
    colormap = colormaps["Blues"].with_extremes(bad="#eeeeee")
    positions = np.array(encoder.positions)
    mesh = axes.pcolormesh(positions, range(len(states)), normalized, cmap=colormap, vmin=0, vmax=1, shading="nearest")
    axes.invert_yaxis()
    axes.figure.colorbar(mesh, label="Q within the row", ticks=[0, 1]).set_ticklabels(["worst", "best"])
    for row_index, is_greedy in enumerate(normalized == 1):
        axes.plot(positions[is_greedy], [row_index] * is_greedy.sum(), "o", color="#e0522d", markersize=4)
    labels = (
        f"{fill(encoder.describe_state(state), _LABEL_WIDTH)}\n{table.rows[state].update_count:,} updates"
        for state in states
    )
    axes.set_yticks(range(len(states)), labels, fontsize=8)
    text = (
        "One row for each state with a choice; lines are those of bot.lua, as in the replay. "
        "Darker is better within the row, and dots mark what the bot picks. "
        "In a grey row all positions have the same value, so it picks at random."
    )
    return Section(_TITLE, text, image=plots.render_png(axes))


def _count_action_votes(table: QTable, encoder: MixedRadixEncoder, initial_q: float) -> np.ndarray:
    """Return an array of shape (panel, y, x, action). Each state gives its update count to its greedy actions."""
    features = (encoder.plot_features.panel, encoder.plot_features.y, encoder.plot_features.x)
    votes = np.zeros((*(encoder.bin_counts[feature] for feature in features), len(ACTIONS)))
    for state, row in table.rows.items():
        if state == TERMINAL_STATE:
            continue
        bins = encoder.decode_state(state)
        # In minimax-Q, an action has its minimum value over the opponent's moves.
        q_values = np.array(row.list_q_values(initial_q)).reshape(len(ACTIONS), -1).min(axis=1)
        votes[tuple(bins[feature] - 1 for feature in features)] += (q_values == q_values.max()) * row.update_count
    return votes


def _plot_greedy_actions(table: QTable, encoder: MixedRadixEncoder, initial_q: float) -> Section:
    """Plot maps of the greedy action over `encoder.plot_features`."""
    features = encoder.plot_features
    votes = _count_action_votes(table, encoder, initial_q)
    figure = Figure((8.5, 3), dpi=100, layout="constrained")
    panels = figure.subplots(1, len(votes), sharey=True)
    for panel_number, (axes, panel_votes) in enumerate(zip(panels, votes, strict=True), start=1):
        y_count, x_count, _ = panel_votes.shape
        axes.imshow(
            np.ma.masked_where(panel_votes.sum(axis=-1) == 0, panel_votes.argmax(axis=-1)),
            ListedColormap(_ACTION_COLORS),
            vmin=0,
            vmax=len(ACTIONS) - 1,
            origin="lower",
            aspect="auto",
            extent=(0.5, x_count + 0.5, 0.5, y_count + 0.5),
        )
        y_label = features.y if panel_number == 1 else ""
        axes.set(title=f"{features.panel} {panel_number}", xlabel=features.x, ylabel=y_label)
    legend = [Patch(color=color, label=name) for color, name in zip(_ACTION_COLORS, ACTIONS, strict=True)]
    figure.legend(handles=legend, loc="outside lower center", ncols=len(ACTIONS), frameon=False)
    text = (
        f"The best action by {features.x} and {features.y}, pooled over the state's other digits. White was never seen."
    )
    return Section(_TITLE, text, image=plots.render_png(axes))
