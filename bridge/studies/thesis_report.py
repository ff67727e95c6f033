"""Writes the report of the thesis's rerun, with our results beside the published ones."""

from collections.abc import Mapping

from matplotlib.ticker import PercentFormatter

from bridge.core.runs import RunDirectory
from bridge.core.tables import Table, format_share
from bridge.reporting import plots
from bridge.reporting.page import Section, render_page
from bridge.studies.claims import THESIS_AGENTS, Claim, decide_claims, get_replication_name
from bridge.studies.rescoring import rescore_tests
from bridge.studies.sweeps import SweepResult
from bridge.studies.table_6 import PUBLISHED_ROWS, compute_published_shares, summarize_reading
from bridge.studies.trials import Trial
from bridge.training.results import REPORT_FILE

TITLE = "The thesis, rerun"
FIRST_FIGURE_NUMBER = 8  # the thesis's figures 8 to 10 show THESIS_AGENTS
TABLE_6_KEYS = ("gamma", "greed", "step_reward", "win_reward", "lose_reward")


def write_thesis_report(
    run: RunDirectory,
    results: SweepResult,
    claims: list[Claim],
    trials_by_study: Mapping[str, list[Trial]],
    full: bool,
    game_version: str,
) -> None:
    """Write report.html, and the same content as results.md with a PNG file for each figure.

    Args:
        run: The rerun's directory.
        results: The results of all conditions.
        claims: The verdicts.
        trials_by_study: The trials of each sweep file, by its stem.
        full: Whether the rerun has many seeds and controls.
        game_version: The version of the game that played the tests.
    """
    conditions = {
        study: list(dict.fromkeys(trial.condition for trial in trials)) for study, trials in trials_by_study.items()
    }
    sections = [_create_verdict_section(claims, full, game_version), _create_scoring_section(results, full)]
    if full:
        sections += [
            _create_seed_section("Seeds and controls", conditions["thesis-full"], results),
            _create_waiting_position_section(conditions["waiting"], results),
            _create_seed_section("Ladder", conditions["ladder"], results),
            _create_readings_section(conditions["readings"], results),
        ]
    sections.append(_create_table_6_section(results, trials_by_study["thesis"]))
    for number, agent in enumerate(THESIS_AGENTS, start=FIRST_FIGURE_NUMBER):
        sections.append(_create_figure_section(results, agent, number))
    run.write(REPORT_FILE, render_page(TITLE, sections))
    _write_markdown(run, sections)


def _write_markdown(run: RunDirectory, sections: list[Section]) -> None:
    blocks = [f"# {TITLE}"]
    for section in sections:
        blocks += [f"## {section.heading}", section.text, str(section.table or "")]
        if section.image:
            file_name = section.heading.partition(":")[0].lower().replace(" ", "-") + ".png"
            run.write(file_name, section.image)
            blocks.append(f"![{section.heading}]({file_name})")
    run.write("results.md", "\n\n".join(filter(None, blocks)) + "\n")


def _create_verdict_section(claims: list[Claim], full: bool, game_version: str) -> Section:
    seeds = (
        "Intervals are over training seeds." if full else "Each agent was trained once; --full adds seeds and controls."
    )
    text = (
        f"Real game {game_version}, strength 13, side-out scoring, 95% intervals. {seeds} "
        "Training is on the simulator, which learns the same tables."
    )
    return Section("Verdicts", text, Table(["the thesis says", "verdict", "evidence"], claims))


def _create_scoring_section(results: SweepResult, full: bool) -> Section:
    text = "The same test games, scored with a point for every rally. The agents and their training are unchanged."
    table = Table(["the thesis says", "verdict", "evidence"], decide_claims(rescore_tests(results), full))
    return Section("Verdicts with a point for every rally", text, table)


def _create_readings_section(conditions: list[str], results: SweepResult) -> Section:
    rows = []
    for condition in conditions:
        reading = summarize_reading(results, condition)
        shares = format_share(*reading.training_share), format_share(*reading.test_share)
        lost_games = f"{reading.lost_games} of {reading.game_count}"
        rows.append([condition, *shares, lost_games, "yes" if reading.reproduces_table else "no"])
    text = (
        "Standard SQL with the settings of row 17. The agents of table 6 took {:.1%} of the points in training and "
        "{:.1%} in the tests. A reading reproduces it if both intervals contain those shares and every test is lost."
    ).format(*compute_published_shares())
    header = ["reading", "points in training", "points in the test", "tests lost", "reproduces table 6"]
    return Section("Readings of table 6", text, Table(header, rows))


def _create_table_6_section(results: SweepResult, trials: list[Trial]) -> Section:
    rows = []
    for trial in trials:
        if not trial.condition.startswith("row"):
            continue
        row_number = trial.condition.removeprefix("row ")
        published = PUBLISHED_ROWS[int(row_number) - 1]
        (evaluation,) = results.evaluations[trial.condition]
        (test,) = results.list_tests(trial.condition)
        rows.append(
            [
                row_number,
                *(f"{getattr(trial.job.config, key):g}" for key in TABLE_6_KEYS),
                "{}:{}".format(*published.training),
                evaluation.training["score"],
                "{}:{}".format(*published.test),
                f"{test.left_points}:{test.right_points}",
                evaluation.training["generations"],
            ]
        )
    header = ["row", *TABLE_6_KEYS, "training, thesis", "training, here", "test, thesis", "test, here", "generations"]
    return Section("Table 6", "Standard SQL's score comes first.", Table(header, rows))


def _create_figure_section(results: SweepResult, agent: str, figure_number: int) -> Section:
    (evaluation,) = results.evaluations[get_replication_name(agent)]
    (test,) = results.list_tests(get_replication_name(agent))
    metrics = evaluation.training
    text = (
        f"Test games: {test.left_wins}:{test.right_wins}, in points {test.left_points}:{test.right_points}. "
        f"Training saw {metrics['states_seen']:,} states in {metrics['generations']} generations."
    )
    return Section(f"Figure {figure_number}: {agent}", text, image=plots.plot_score_difference(test))


def _create_seed_section(heading: str, conditions: list[str], results: SweepResult) -> Section:
    axes = plots.plot_shares_by_seed({name: (results.list_shares(name), results.share(name)) for name in conditions})
    return Section(heading, "Each grey dot is one seed's test.", results.table(conditions), plots.render_png(axes))


def _create_waiting_position_section(conditions: list[str], results: SweepResult) -> Section:
    positions = [int(name.removeprefix("wait at")) for name in conditions]
    means, lows, highs = zip(*map(results.share, conditions), strict=True)
    untrained_mean, _, _ = results.share("untrained")
    axes = plots.create_axes("waiting position (the wall is at 0, the net at 400)", "share of the rallies", height=4)
    axes.plot(positions, means, "-", color=plots.BLUE, label="always waiting there")
    axes.fill_between(positions, lows, highs, color=plots.BLUE, alpha=0.15, label="its 95% interval")
    axes.axhline(untrained_mean, color=plots.GRAY, linestyle="--", label="untrained, at random")
    for agent, marker, color in (("deferred", "o", plots.ORANGE), ("standard", "^", "#22303c")):
        markers = [
            (trial.training["waits_at"], trial.test.left_share)
            for trial in results.evaluations[agent]
            if trial.test and "waits_at" in trial.training
        ]
        axes.plot(*zip(*markers, strict=True), marker, color=color, markersize=4, label=f"{agent}: its pick, its test")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.figure.legend(loc="outside right upper", frameon=False)
    text = "A mark is one seed: where the trained agent waits while the ball is over the other court, and what it took."
    return Section("Waiting position", text, results.table(conditions), plots.render_png(axes))
