"""Complete trainings of the Q-learning agents."""

import csv
import re
from statistics import mean

import pytest

import bridge
from bridge.training.tabular.checkpoint import Checkpoint
from bridge.training.tabular.key_encoders import KEY_ENCODERS, TERMINAL_STATE


def read_points(result):
    return list(csv.DictReader((result.folder / "points.csv").read_text().splitlines()))


@pytest.mark.slow
def test_parallel_learners_play_every_opponent_and_are_reproducible():
    overrides = {"opponent": ["Union", "axji-0-2"], "learners": 2, "points": 60, "seed": 1}
    result = bridge.train("flappy", holdout="gintonicV9", test_games=1, test_points=2, **overrides)
    assert {point["opponent"] for point in read_points(result)} == {"Union", "axji-0-2"}
    assert result.holdouts[0].names == ("flappy", "gintonicV9")
    assert bridge.train("flappy", test_games=0, **overrides).bot.read_bytes() == result.bot.read_bytes()


@pytest.mark.slow
def test_builtin_flappy_learns_higher_value_for_low_ball_near_blob_than_far_from_it(on_1_0):
    """The recipe does not improve the bot's play (docs/results.md), but it does learn which states precede a loss."""
    result = bridge.train("flappy", seed=1, test_games=0)
    table = Checkpoint.model_validate_json((result.folder / "learned.json").read_text()).table
    encoder = KEY_ENCODERS["flappy"]
    middle_bin = (encoder.bin_counts["across"] + 1) // 2

    def compute_mean_value(bin_distances):
        """Average over the rally states in which the ball is in the three lowest bins."""
        state_values = []
        for state, row in table.rows.items():
            bins = encoder.decode_state(state)
            is_low_ball = state != TERMINAL_STATE and bins["serving"] == 1 and bins["above"] <= 3
            if is_low_ball and abs(bins["across"] - middle_bin) in bin_distances and row.update_count > 20:
                state_values.append(max(row.list_q_values(initial_q=0)))
        return mean(state_values)

    assert compute_mean_value(range(4)) > compute_mean_value(range(6, 13)) + 25  # a lost point has the reward -1000


@pytest.mark.parametrize("agent", ["minimax", "landing"])
def test_finished_bot_plays_in_real_game_and_has_report(agent):
    result = bridge.train(agent, points=100, seed=1, test_games=1, test_points=2)
    assert (result.test.settings.engine, result.test.errors, result.test.unfinished) == ("game", [], [])
    report = (result.folder / "report.html").read_text()
    assert report.count("data:image/png") == 4
    assert "advice_points" not in report


@pytest.mark.slow
def test_standard_keeps_ending_generations(on_1_0):
    short, long = (bridge.train("standard", points=points, engine="sim", test_games=0, seed=1) for points in (6, 60))
    # A generation takes about ten points, most of them for the states of the opponent's serve.
    assert long.training["generations"] >= short.training["generations"] + 5


@pytest.mark.slow
def test_deferred_reports_no_gain_and_its_lua_describes_the_table(on_1_0):
    result = bridge.train("deferred", engine="sim", points=10, test_games=2, test_points=3, seed=1)
    assert re.match(
        r"Learning did not measurably help: trained.*untrained.*base bot reduced, 50%.*`contextual`", result.verdict
    )
    assert "advice_points" not in (result.folder / "report.html").read_text()

    bot = result.bot.read_text(encoding="latin-1")
    line, position = re.search(r"ball over the other court.*at line (\d+): wait at (\d+), was 100", bot[:900]).groups()
    assert ".moveto(100)" in bot.splitlines()[int(line) - 1]
    assert f"wait at {position}  <-- best" in bot
    assert f"state = RALLY + HAS_CHOICE + SITE_BITS.moveto_{line}," in bot
    assert not re.search(r"state_action_count|previous|visits|function learn", bot)

    learner = (result.folder / "learner.lua").read_text(encoding="latin-1")
    headings = ("States and actions", "The update rule", "The Q-table", "The policy", "Input and output")
    offsets = [learner.index(f"\n-- {heading} --") for heading in headings]
    assert offsets == sorted(offsets)


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["pure", "flappy"])
def test_real_game_counts_the_point_that_ends_the_training(installation, agent):
    options = {"game": installation.binary, "opponent": "axji-0-2", "rules": "default", "test_games": 0, "seed": 1}
    game_run, sim_run = (
        bridge.train(agent, rallies=3, **options | overrides).folder
        for overrides in ({"engine": "game"}, {"engine": "sim", "jit": False})
    )
    assert len(list((game_run / "output").iterdir())) == 1
    assert (game_run / "points.csv").read_text() == (sim_run / "points.csv").read_text()
