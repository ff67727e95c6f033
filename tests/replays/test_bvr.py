"""The game's own replay files."""

import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bridge
from bridge.core.engine import GameSetup
from bridge.core.processes import open_temporary_directory
from bridge.evaluation.runner import play_game
from bridge.game import home
from bridge.game.engine import RealGame
from bridge.game.menu import open_menu
from bridge.game.process import launch_game
from bridge.replays.bvr import conversion
from bridge.replays.bvr.binary_format import serialize_binary
from bridge.replays.bvr.content import BvrFormatError
from bridge.replays.bvr.conversion import parse_bvr, serialize_bvr
from bridge.replays.bvr.xml_format import serialize_xml
from bridge.replays.files import load_recording
from bridge.replays.rallies import replay_states
from bridge.replays.window import keep_saved_replay
from tests.evaluation.test_rallies import RANDOM_BOT
from tests.helpers import create_bot, wait_until

VERSIONS = st.sampled_from(["1.0", "1.1.1"])
NAMES = st.text(st.characters(categories=["L", "N", "P", "S"]), max_size=10)
# Positions of buttons, by API version.
REPLAYS_BUTTON = {"1.0": (470, 472), "1.1": (70, 472)}
SAVE_BUTTON = {"1.0": (400, 402), "1.1": (500, 402)}  # on the winner's screen
OK_BUTTON = {"1.0": (240, 342), "1.1": (240, 362)}
PLAY_BUTTON = (260, 22)


def create_keys(seed, hold_count=200):
    return np.random.default_rng(seed).integers(0, 8, (hold_count, 2), np.uint8).repeat(10, axis=0)


def create_file(version, names=("Ann", "reduced.lua"), seed=1):
    return serialize_bvr(create_keys(seed), names, version, None, b"-- <default> & \xe4")


@given(version=VERSIONS, names=st.tuples(NAMES, NAMES), seed=st.integers(0, 99))
def test_parser_returns_what_was_written(version, names, seed):
    content = parse_bvr(create_file(version, names, seed))
    states = replay_states(create_keys(seed), version)
    assert content.names == names
    assert np.array_equal(content.keys, create_keys(seed))
    assert content.rules_source == (None if version == "1.0" else b"-- <default> & \xe4")
    assert {0, 750, 1500} <= {savepoint.frame for savepoint in content.savepoints}
    for frame, state in content.savepoints:
        assert state[:12] == tuple(states[frame, :12].tolist())
        assert state[14:] == tuple(states[frame, 14:].tolist())


@given(version=VERSIONS, fraction=st.floats(0.02, 0.999))
def test_truncated_file_is_refused(version, fraction):
    data = create_file(version)
    with pytest.raises(BvrFormatError, match="is cut short"):
        parse_bvr(data[: int(fraction * len(data))])


@given(version=VERSIONS, fraction=st.floats(0, 0.999), junk=st.binary(min_size=1, max_size=4))
def test_corrupted_file_is_read_or_refused(version, fraction, junk):
    data = create_file(version)
    index = int(fraction * len(data))
    Path("match.bvr").write_bytes(data[:index] + junk + data[index + len(junk) :])
    try:
        assert load_recording("match.bvr:left").frames > 0
    except bridge.InputError as error:
        assert "match.bvr" in str(error)


@pytest.mark.parametrize(("version", "serialize"), [("1.0", serialize_binary), ("1.1.1", serialize_xml)])
def test_keys_that_depart_from_the_savepoints_are_refused(version, serialize):
    content = parse_bvr(create_file(version))
    Path("match.bvr").write_bytes(serialize(replace(content, keys=create_keys(2))))
    with pytest.raises(bridge.InputError, match="departs from the simulation at its savepoint in frame"):
        load_recording("match.bvr")


def test_large_file_is_refused():
    Path("match.bvr").write_bytes(bytes(conversion.MAX_FILE_BYTES + 1))
    with pytest.raises(bridge.InputError, match="over the limit"):
        bridge.watch("match.bvr")


def test_player_is_selected_by_side_by_name_or_as_the_only_person():
    Path("bot.BVR").write_bytes(create_file("1.0", ("reduced.lua", "Ann")))
    Path("two.bvr").write_bytes(create_file("1.0", ("Ann", "Ben")))
    references = ("bot.BVR", "bot.BVR:LEFT", "two.bvr:ben")
    assert [load_recording(reference).metadata.sides for reference in references] == [[1], [0], [1]]
    with pytest.raises(bridge.InputError, match=r"two\.bvr:left is 'Ann', and two\.bvr:right is 'Ben'"):
        bridge.review("two.bvr")
    assert bridge.watch("two.bvr").exists()


@pytest.mark.slow
@pytest.mark.parametrize("rules", [None, "side_out", "tennis"])
def test_written_file_serves_watch_review_and_imitation(installation, rules):
    options = {"rules": rules, "seed": 1, "game": installation.binary}
    path = bridge.watch("axji-0-2", "Union", out="match.bvr", points=6, **options)
    expected = bridge.match("axji-0-2", "Union", engine="sim", points=6, **options)
    assert parse_bvr(path.read_bytes()).score == expected.games[0].score
    assert f"axji-0-2 lost {expected.right_rallies} " in bridge.review("match.bvr:left", against="Union").summary
    assert bridge.train(
        "tree", rounds=1, recording="match.bvr:right", test_games=0, game=installation.binary
    ).bot.exists()
    assert load_recording(bridge.record("Union", "demo.bvr", frames=12_000, **options)).frames == 12_000


def test_saved_replay_is_kept_with_the_original_rules_and_replaces_no_file(tmp_path, caplog):
    (saved_path := tmp_path / "replays" / "a vs b.bvr").parent.mkdir()
    saved_path.write_bytes(create_file("1.1.1"))
    Path("a vs b.bvr").write_text("an older one")
    keep_saved_replay(saved_path, b"-- mine")
    assert parse_bvr(Path("a vs b-2.bvr").read_bytes()).rules_source == b"-- mine"
    assert Path("a vs b.bvr").read_text() == "an older one"
    assert "a vs b-2.bvr" in caplog.text


def test_engine_reports_a_saved_replay_before_it_deletes_its_directory(installation, monkeypatch):
    write_files = home.write_home_directory
    monkeypatch.setattr(
        home, "write_home_directory", lambda *args: write_files(*args[:2], args[2] | {"replays/a.bvr": b"saved"})
    )
    contents = []
    engine = RealGame(installation, on_saved_replay=lambda path: contents.append(path.read_bytes()))
    bot = create_bot(RANDOM_BOT)
    play_game(engine, GameSetup(bot, bot), stop_condition=lambda game: game.points)
    assert contents == [b"saved"]


@contextmanager
def open_game(installation, files):
    """Launch the game with `files` in its user directory. Yield that directory, and a function to click and to read."""
    bot = create_bot(RANDOM_BOT)
    variables = home.build_config_variables(GameSetup(bot, bot, points=3), None) | {"rules": "default.lua"}
    files = files | {"config.xml": home.render_config_xml(installation, variables | {"gamefps": 3000})}
    files |= {"scripts/l.lua": bot.source, "scripts/r.lua": bot.source}
    engine = RealGame(installation)
    output = bytearray()
    with open_temporary_directory() as directory, engine.open_display(directory) as display:
        environment = display.environment | engine.write_game_files(directory, files, {})
        with launch_game(installation.command, directory, environment) as process:

            def click_buttons(*positions):
                """Return all output so far."""
                for position in positions:
                    with open_menu(display, position) as menu:
                        menu.click_start(process.pid)
                        time.sleep(0.05)
                output.extend(process.read(0.05))
                return output

            yield home.get_user_directory(directory, installation), click_buttons


@pytest.mark.slow
def test_real_game_saves_a_replay_that_the_simulator_reproduces(installation):
    version = installation.api_version
    with open_game(installation, {}) as (user_directory, click_buttons):
        wait_until(lambda: b"loaded rules" in click_buttons(version.start_button))
        wait_until(
            lambda: [
                click_buttons(SAVE_BUTTON[version.name], OK_BUTTON[version.name]),
                *user_directory.glob("replays/*"),
            ][1:]
        )
        click_buttons()
        (path,) = user_directory.glob("replays/*.bvr")
        saved = parse_bvr(path.read_bytes())
        recording = load_recording(f"{path}:right")
    assert max(saved.score) >= 3
    assert (recording.metadata.player, recording.metadata.rules) == ("r.lua", None)
    # Our file for the same keys has each of the game's savepoints.
    ours = parse_bvr(serialize_bvr(saved.keys, saved.names, installation.version, None, b""))
    assert ours.score == saved.score
    assert set(saved.savepoints) <= set(ours.savepoints)


@pytest.mark.slow
def test_real_game_plays_our_replay(installation):
    """Game 1.0 reports the savepoints once the checksum is right. Game 1.1.x runs the rules, which print each point."""
    rules = b"function OnBallHitsGround(side) mistake(side, opponent(side), 1) print('ground', ballx()) end"
    data = serialize_bvr(create_keys(3), ("a", "b"), installation.version, None, rules)
    savepoints = parse_bvr(data).savepoints
    *_, last_point = (state for _, state in savepoints if not state.live and state.ball_y == 468.5)
    expected = (
        f"ground\t{last_point.ball_x:.14g}" if installation.api_version.is_v1_1 else f"read {len(savepoints)} savep"
    )
    with open_game(installation, {"replays/ours.bvr": data}) as (_, click_buttons):
        buttons = (REPLAYS_BUTTON[installation.api_version.name], PLAY_BUTTON)
        output = wait_until(lambda: expected.encode() in (output := click_buttons(*buttons)) and output)
    assert b"rror" not in output
