"""`tournament`: its standings, its files and resuming."""

import csv
from itertools import combinations, permutations
from pathlib import Path

import pytest

import bridge
from bridge.core.errors import InputError
from bridge.core.events import LEFT, RIGHT
from bridge.evaluation.game_result import GameResult, ScoreChange
from bridge.evaluation.match_config import MatchConfig
from bridge.evaluation.match_result import MatchResult
from bridge.evaluation.tournament_result import TournamentResult
from tests.helpers import CHASER, IDLE_BOT

BOTS = ["reduced", "axji-0-2", "Union"]
OPTIONS = {"engine": "sim", "points": 3, "seed": 1}


def get_points_by_pairing(tournament):
    return {pairing: [game.points for game in match.games] for pairing, match in tournament.matches.items()}


def create_match(names, left_score, right_score):
    """Return a match of one game, in which the points alternate until the loser has its final score."""
    leader = RIGHT if right_score > left_score else LEFT
    winners = [LEFT, RIGHT] * min(left_score, right_score) + [leader] * abs(left_score - right_score)
    points = [
        ScoreChange(frame=count, left=winners[:count].count(LEFT), right=winners[:count].count(RIGHT))
        for count in range(1, len(winners) + 1)
    ]
    return MatchResult(names, [GameResult(outcome="tied", points=points)], MatchConfig(), "1.0")


def test_result_does_not_depend_on_the_job_count():
    serial = bridge.tournament(BOTS, jobs=1, **OPTIONS)
    parallel = bridge.tournament(BOTS, jobs=3, **OPTIONS)
    assert get_points_by_pairing(serial) == get_points_by_pairing(parallel)
    assert serial.standings() == parallel.standings()


def test_resume_plays_only_missing_games_and_rejects_a_changed_config():
    original = bridge.tournament(BOTS, out="run", **OPTIONS)
    deleted_file, retained_file, *_ = sorted(Path("run/games").iterdir())
    deleted_file.unlink()
    modification_time = retained_file.stat().st_mtime_ns

    resumed = bridge.tournament(BOTS, out="run", resume=True)
    assert get_points_by_pairing(resumed) == get_points_by_pairing(original)
    assert retained_file.stat().st_mtime_ns == modification_time
    with pytest.raises(InputError, match="points is 4 now, but was 3"):
        bridge.tournament(BOTS, out="run", resume=True, points=4)


@pytest.mark.parametrize("resumed_bots", [[], ["mine.lua", "Union"]], ids=["no bots named", "bots named"])
def test_resume_uses_the_stored_copy_of_a_deleted_bot(resumed_bots):
    Path("mine.lua").write_text(CHASER)
    original = bridge.tournament(["mine.lua", "Union"], out="run", **OPTIONS)
    Path("mine.lua").unlink()
    Path("run/games/1-2-1.json").unlink()
    assert bridge.tournament(resumed_bots, out="run", resume=True).standings() == original.standings()


def test_stall_counts_as_a_loss_and_names_are_escaped_in_files():
    name = "=$x^$<script>"  # a formula for spreadsheets and for Matplotlib, and an HTML tag
    Path(f"{name}.lua").write_text(IDLE_BOT)
    result = bridge.tournament([f"{name}.lua", "Union"], engine="sim", points=2, seed=1)
    (row,) = (row for row in result.standings() if row["bot"] == name)
    assert (row["stalls"], row["losses"], row["wins"]) == (1, 2, 0)
    assert "<script>" not in (result.folder / "report.html").read_text()
    assert f"'{name}" in (result.folder / "standings.csv").read_text()


def test_builtin_bot_that_stalls_does_not_rank_first():
    standings = bridge.tournament(["old/com_10eB2", "reduced", "Union"], engine="sim", seed=1).standings()
    assert standings[0]["bot"] == "reduced"


def test_standings_csv_has_numeric_cells():
    Path("mine.lua").write_text(CHASER)
    standings_file = bridge.tournament(["mine.lua", "Union"], engine="sim", points=2).folder / "standings.csv"
    rows = list(csv.DictReader(standings_file.read_text().splitlines()))
    assert len(rows) == 2
    for row in rows:
        numbers = [float(cell) for column, cell in row.items() if column != "bot"]
        assert len(numbers) >= 9


@pytest.mark.parametrize("names", list(permutations("abc")), ids="".join)
def test_equal_ratings_are_ordered_by_name(names):
    scores = {("a", "b"): (7, 7), ("a", "c"): (9, 3), ("b", "c"): (9, 3)}
    scores |= {pairing[::-1]: score[::-1] for pairing, score in scores.items()}
    matches = {}
    for left_index, right_index in combinations(range(len(names)), 2):
        pairing = (names[left_index], names[right_index])
        matches[left_index, right_index] = create_match(pairing, *scores[pairing])
    assert [row["bot"] for row in TournamentResult(Path(), list(names), matches).standings()] == ["a", "b", "c"]
