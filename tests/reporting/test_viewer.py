"""The replay viewer, in a real browser."""

import json
import re
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect, sync_playwright

import bridge
from bridge.core.engine import GameSetup
from bridge.core.errors import InputError
from bridge.core.seeds import derive_seed
from bridge.evaluation.engines import open_engine
from bridge.evaluation.match_result import MatchResult
from bridge.players.resolver import load_player
from bridge.replays.recordings import read_recording
from bridge.reporting.replays import play_traced_game
from bridge.reporting.viewer.encoding import DELTA_BIAS, MAX_COLUMN_VALUE, encode_columns
from bridge.reporting.viewer.page import Bookmark, render_viewer_page
from bridge.sim.drawing import render_frame
from bridge.sim.physics import State
from tests.helpers import CHASER, create_chaser, load_builtin_bot, run_command

pytestmark = pytest.mark.usefixtures("real_rendering")

HTML_BOT_NAME = "<img src=x onerror=crash()>"
HTML_OUTPUT = "</script><b>bold</b>"
FAILING_CALL_NUMBER = 1200
LEAD_IN_FRAMES = 150


class WatchedMatch(NamedTuple):
    page_file: Path
    rallies: list[dict]
    match: MatchResult
    error_frame: int


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser):
    """A function that opens a page at a frame. The test fails on a JavaScript error or a network request."""
    page = browser.new_page()
    errors = []
    requested_urls = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requested_urls.append(request.url))

    def open_at_frame(file, frame=0):
        page.goto(f"{Path(file).absolute().as_uri()}#frame={frame}")
        expect_frame(page, frame)
        return page

    yield open_at_frame
    page.close()
    assert errors == []
    assert [url for url in requested_urls if not url.startswith(("file:", "data:"))] == []


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """A match of a bot that has HTML in its name and its output, and that raises one error."""
    directory = tmp_path_factory.mktemp("watched")
    bot_file = directory / f"{HTML_BOT_NAME}.lua"
    statement = (
        f"calls = (calls or 0) + 1 print('{HTML_OUTPUT}', calls) "
        f"if calls == {FAILING_CALL_NUMBER} then return nil + 1 end"
    )
    bot_file.write_bytes(create_chaser(statement).source)
    options = {"points": 15, "strength": 0, "seed": 1, "game": "1.1.x"}
    page_file = bridge.watch(bot_file, "Union", out=directory / "match.html", **options)

    sim = open_engine("sim", game="1.1.x")
    bots = (load_player(bot_file, sim), load_builtin_bot(sim, "Union"))
    traced = play_traced_game(sim, GameSetup(*bots, points=15, strength=0, seed=derive_seed(1, "match", 0)))
    error_frame = next(event.frame for event in traced.trace_events if event.kind == "error")
    return WatchedMatch(page_file, read_rallies(page_file), bridge.match(bot_file, "Union", **options), error_frame)


@pytest.fixture(scope="module")
def recording_file(tmp_path_factory):
    """Two games of 10,000 frames, with Union first in the left court and then in the right one."""
    file = tmp_path_factory.mktemp("recording") / "demo.npz"
    return bridge.record("Union", file, opponent="axji-0-2", frames=20_000, seed=1)


def read_rallies(page_file):
    replay_json = re.search(r'type="application/json">(.*?)</script>', Path(page_file).read_text())[1]
    return json.loads(replay_json)["rallies"]


def expect_frame(page, frame):
    expect(page.locator("#frame-link")).to_have_text(f"frame {frame}")


def get_lead_in_frame(rally):
    return rally["firstFrame"] + max(0, min(rally["endOffset"] - LEAD_IN_FRAMES, rally["touchOffsets"][-1] - 30))


def test_rallies_end_at_the_points_of_the_real_game(watched):
    point_frames = [rally["firstFrame"] + rally["endOffset"] for rally in watched.rallies]
    assert point_frames == [point.frame for point in watched.match.games[0].points]


def test_page_shows_the_seed_errors_perception_and_keys(watched, open_page):
    page = open_page(watched.page_file, 3)
    expect(page.locator("header")).to_contain_text("seed 1")
    expect(page.locator("header")).to_contain_text("line 7: 'attempt to perform arithmetic")
    expect(page.locator("#bot0 .perception")).to_have_text("It saw the true ball. moveto(175)")
    expect(page.locator("#bot0 .pressed")).to_have_text(["left"])


def test_name_prints_and_errors_are_shown_as_plain_text(watched, open_page):
    page = open_page(watched.page_file, watched.error_frame)
    expect(page.locator("#bot0 h2")).to_have_text(HTML_BOT_NAME)
    expected_lines = [f"{watched.error_frame}: {HTML_OUTPUT}\t{FAILING_CALL_NUMBER}", "line 7: attempt"]
    expect(page.locator("#bot0 .log .current")).to_contain_text(expected_lines)
    assert page.locator("#bots b, h1 img").count() == 0


def test_keyboard_steps_through_frames_touches_and_rallies(watched, open_page):
    first_rally, second_rally, *_ = watched.rallies
    page = open_page(watched.page_file, 3)
    for key, expected_frame in (
        ("ArrowRight", 4),
        ("ArrowLeft", 3),
        ("Shift+ArrowRight", first_rally["touchOffsets"][0]),
        ("End", first_rally["endOffset"]),
        ("ArrowDown", get_lead_in_frame(second_rally)),
        ("Home", second_rally["firstFrame"]),
        ("ArrowUp", get_lead_in_frame(first_rally)),
    ):
        page.keyboard.press(key)
        expect_frame(page, expected_frame)


def test_keyboard_changes_the_speed_and_starts_playback(watched, open_page):
    page = open_page(watched.page_file, 3)
    page.keyboard.press("+")
    expect(page.locator("#speed")).to_have_value("2")
    page.keyboard.press("Space")
    expect(page.locator("#frame-link")).not_to_have_text("frame 3")


def test_buttons_step_through_frames_and_touches(watched, open_page):
    touch_frame = watched.rallies[0]["touchOffsets"][0]
    page = open_page(watched.page_file, 3)
    for selector, expected_frame in (
        ("#next-frame", 4),
        ("#next-touch", touch_frame),
        ("#previous-frame", touch_frame - 1),
        ("#previous-touch", 0),
    ):
        page.click(selector)
        expect_frame(page, expected_frame)


def test_filter_lists_only_the_rallies_that_one_bot_lost(watched, open_page):
    page = open_page(watched.page_file)
    for bot_index, lost_count in enumerate((watched.match.right_points, watched.match.left_points)):
        page.select_option("#filter", str(bot_index))
        expect(page.locator("#rallies li")).to_have_count(lost_count)
        expect(page.locator("#map a")).to_have_count(lost_count)


def test_address_follows_the_frame_and_a_click_stops_at_the_point(watched, open_page):
    rally = watched.rallies[1]
    point_frame = rally["firstFrame"] + rally["endOffset"]
    page = open_page(watched.page_file)
    page.select_option("#speed", "4")
    page.locator("#rallies .rally").nth(1).click()
    expect(page).to_have_url(re.compile(f"#frame={point_frame}$"))
    expect(page.locator("#play")).to_have_text("Play")
    page.reload()
    expect_frame(page, point_frame)


def test_touches_of_a_lost_rally_are_shown_at_its_point(open_page):
    page_file = bridge.watch("reduced", "Union", strength=20, points=30, seed=1, out="match.html")
    rallies = [rally for rally in read_rallies(page_file) if re.search("fourth|, touched", rally["cause"])]
    assert {"fourth" in rally["cause"] for rally in rallies} == {True, False}
    for rally in rallies:
        panel = open_page(page_file, rally["firstFrame"] + rally["endOffset"]).locator(f"#bot{1 - rally['winner']}")
        expected_count = "4" if "fourth" in rally["cause"] else "[1-3]"
        expect(panel.locator(".touches")).to_have_text(re.compile(f"touches: {expected_count}"))


@pytest.mark.parametrize(("width", "height"), [(844, 390), (960, 700), (360, 700), (1280, 720)])
def test_controls_are_on_the_first_screen(watched, open_page, width, height):
    page = open_page(watched.page_file)
    page.set_viewport_size({"width": width, "height": height})
    for control in page.locator("#controls > *").all():
        box = control.bounding_box()
        assert box["y"] + box["height"] <= height
        assert box["x"] + box["width"] <= width
        assert control.evaluate("element => element.scrollWidth <= element.clientWidth + 1")


def test_error_is_marked_in_the_list_and_the_log_scrolls(watched, open_page):
    page = open_page(watched.page_file)
    page.select_option("#filter", "errors")
    expect(page.locator("#rallies li")).to_have_count(1)
    expect(page.locator("#rallies li")).to_contain_text("prints")
    page.click("#rallies .error")
    expect_frame(page, watched.error_frame)
    assert page.locator("#bot0 .log").evaluate("log => log.scrollTop") > 0


def test_filter_is_a_few_tabs_away_and_keeps_the_arrow_keys(watched, open_page):
    page = open_page(watched.page_file, 3)
    focused_ids = []
    while "filter" not in focused_ids and len(focused_ids) < 16:
        page.keyboard.press("Tab")
        focused_ids.append(page.evaluate("document.activeElement.id"))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#filter")).to_have_value("1")
    expect_frame(page, 3)


def test_gif_font_has_umlauts():
    images = [render_frame(State(), (name, "")).tobytes() for name in ("B\u00e4r", "B\u00f6r")]
    assert images[0] != images[1]  # missing glyphs would be drawn alike


@pytest.mark.slow
def test_training_replay_shows_the_selected_action_and_fits_a_phone_screen(open_page):
    run = bridge.train("deferred", engine="sim", points=3, test_games=1, test_points=1, seed=1)
    assert 'href="replay.html"' in (run.folder / "report.html").read_text()
    assert read_rallies(run.folder / "replay.html")[0]["endOffset"] == run.test.games[0].points[0].frame
    page = open_page(run.folder / "replay.html", 5)
    expect(page.locator("#bot0 .selected")).to_have_count(1)
    report = (run.folder / "report.html").read_text()
    assert "<td>opponent</td><td>reduced</td>" in report
    assert f"<td>points</td><td>{run.test.left_points}</td>" in report
    assert run._repr_html_().startswith("<pre")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_recording_shows_its_player_in_the_court_of_each_game(recording_file, open_page):
    page_file = bridge.watch(recording_file)
    assert str(page_file) == "replay-1.html"
    expect(open_page(page_file, 5).locator("#bots h2")).to_have_text(["Union", "axji-0-2"])
    expect(open_page(page_file, 10_005).locator("#bots h2")).to_have_text(["axji-0-2", "Union"])


def test_bookmark_seeks_to_its_frame_without_playing(recording_file, open_page):
    recording = read_recording(recording_file)
    games = recording.to_game_results()
    html = render_viewer_page(games, ["a", "b"], recording.metadata.game_version, [], bookmarks=[Bookmark(700, "here")])
    Path("page.html").write_bytes(html)
    page = open_page("page.html")
    page.click("#bookmarks a")
    expect_frame(page, 700)
    expect(page.locator("#play")).to_have_text("Play")


def test_rally_of_a_recording_is_written_as_a_gif(recording_file):
    assert bridge.watch(recording_file, rally=2).suffix == ".gif"


@pytest.mark.parametrize("bot", ["mine.lua", "Union"])
def test_watch_rejects_a_single_bot(bot):
    Path("mine.lua").write_text(CHASER)
    with pytest.raises(InputError, match="two bots or one recording"):
        bridge.watch(bot)


def test_watch_command_prints_the_errors_and_the_seed_to_stderr():
    Path("mine.lua").write_bytes(create_chaser("if bally() > 500 then return nil + 1 end").source)
    process = run_command("watch", "mine.lua", "Union", "--out", "match.html", "--points", 2)
    assert process.stdout == "match.html\n"
    assert re.search(r"error in mine, line 7.*seed \d+", process.stderr, re.DOTALL)


@given(st.lists(st.integers(-MAX_COLUMN_VALUE, MAX_COLUMN_VALUE), min_size=1))
def test_column_encoding_round_trips(values):
    encoded = encode_columns([np.array(values)], len(values))
    low_bytes, high_bytes = np.frombuffer(encoded, np.uint8).reshape(2, -1).astype(int)
    assert np.cumsum(low_bytes + 256 * high_bytes - DELTA_BIAS).astype(np.int16).tolist() == values
