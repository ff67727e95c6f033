"""A resume continues the same run, or is refused with a message that names the difference."""

import shutil
from pathlib import Path

import pytest

import bridge
from bridge.core import files
from bridge.core.errors import BridgeError, InputError
from bridge.core.runs import RunDirectory, open_run
from bridge.lua.templates import _compile_template, _get_environment
from tests.helpers import CHASER, ROOT

SHORT_TRAINING = {"engine": "sim", "points": 2, "test_games": 0, "seed": 1}
SWEEP = """settings: {engine: sim, points: 2, test_games: 1, test_points: 1, opponent: mine.lua}
conditions: [{name: a, agent: pure}, {name: b, bot: Union}]"""
SHORT_IMITATION = {"teacher": "mine.lua", "opponent": "axji-0-2", "frames": 6000, "test_games": 0, "seed": 1}


@pytest.fixture(autouse=True)
def bot_file(use_empty_directory):
    Path("mine.lua").write_text(CHASER)


@pytest.fixture
def editable_templates(monkeypatch):
    """Make the bridge use a copy of lua_templates/ in the working directory."""

    def clear_template_caches():
        _get_environment.cache_clear()
        _compile_template.cache_clear()

    copy = shutil.copytree(ROOT / "lua_templates", Path("lua_templates").absolute())
    monkeypatch.setattr(
        "bridge.lua.templates.get_resource_directory",
        lambda name: copy if name == copy.name else files.get_resource_directory(name),
    )
    clear_template_caches()
    yield
    clear_template_caches()


def test_sweep_resume_refuses_any_change(editable_templates, subtests):
    edits = [
        ("sweep.yaml", "points: 2,", "points: 2, greed: 0.5,", "greed is 0.5 now, but was 0.8"),
        ("sweep.yaml", "points: 2,", "points: 2, minutes: 1,", "minutes is 1.0 now, but was not set"),
        ("sweep.yaml", "bot: Union", "bot: reduced", "the bot Union has changed"),
        ("sweep.yaml", "agent: pure", "agent: pure, untrained: yes", "untrained is True now, but was False"),
        ("sweep.yaml", "settings", "seed: 5\nsettings", "seed is"),
        ("mine.lua", "170", "171", "the bot mine has changed"),
        ("lua_templates/parts/updates.lua.j2", "GAMMA * ", "", "the template parts/updates.lua.j2 has changed"),
    ]
    Path("sweep.yaml").write_text(SWEEP)
    manifest_path = bridge.sweep("sweep.yaml", jobs=1).folder / "sweep.json"
    manifest = manifest_path.read_bytes()
    for file, old, new, message in edits:
        original = Path(file).read_text()
        Path(file).write_text(original.replace(old, new))
        with subtests.test(message), pytest.raises(InputError, match=message):
            bridge.sweep("sweep.yaml", resume=True)
        Path(file).write_text(original)
        assert manifest_path.read_bytes() == manifest


def test_training_resume_refuses_an_edited_agent_file_bot_or_template(editable_templates):
    config = "learner: tabular\ntemplate: pure\ngamma: 0.5\nstrength: 3"
    Path("agent.yaml").write_text(config)
    bridge.train("agent.yaml", opponent="mine.lua", strength=20, **SHORT_TRAINING)
    bridge.train("agent.yaml", opponent="./mine.lua", resume=True, points=3)
    for edited_config, message in (
        (config.replace("0.5", "0.6"), "gamma is 0.6 now"),
        (config.replace("gamma: 0.5", ""), "gamma is 0.7 now"),
    ):
        Path("agent.yaml").write_text(edited_config)
        with pytest.raises(InputError, match=message):
            bridge.train("agent.yaml", resume=True)
    Path("agent.yaml").write_text(config)
    Path("mine.lua").write_text(CHASER + "-- changed")
    with pytest.raises(InputError, match="the bot mine has changed"):
        bridge.train("agent.yaml", opponent="mine.lua", resume=True)
    Path("lua_templates/pure.lua.j2").write_text("")
    with pytest.raises(InputError, match=r"the template pure\.lua\.j2 has changed"):
        bridge.train("agent.yaml", resume=True)


def test_resume_refuses_a_changed_key_a_locked_run_and_corrupt_files():
    directory = bridge.train("pure", **SHORT_TRAINING).folder
    with pytest.raises(InputError, match=r"gamma is 0\.1 now, but was 0\.7"):
        bridge.train("pure", resume=True, gamma=0.1)
    with pytest.raises(InputError, match="advice_points=5 has no effect"):
        bridge.train("pure", resume=True, advice_points=5)
    with open_run("pure", directory, RunDirectory(directory)), pytest.raises(BridgeError, match="in use by another"):
        bridge.train("pure", out=directory, resume=True)
    for file_name, corrupt, message in [
        ("learned.json", lambda text: text[:-9], "damaged"),
        ("learned.json", lambda text: text.replace('"format": 3', '"format": 4'), "newer"),
        ("run.json", lambda text: "", "damaged"),
    ]:
        copy = Path(shutil.copytree(directory, "copy", dirs_exist_ok=True))
        (copy / file_name).write_text(corrupt((copy / file_name).read_text()))
        with pytest.raises(InputError, match=message):
            bridge.train("pure", out=copy, resume=True)
        assert (copy / "bot.lua").read_bytes() == (directory / "bot.lua").read_bytes()


@pytest.mark.parametrize(("agent", "options"), [("tree", {}), ("dagger", {"updates": 50})])
@pytest.mark.slow
def test_resumed_student_equals_an_uninterrupted_one(agent, options):
    uninterrupted, interrupted = (bridge.train(agent, rounds=rounds, **SHORT_IMITATION, **options) for rounds in (3, 2))
    bot = interrupted.bot.read_bytes()
    Path("mine.lua").unlink()
    assert bridge.train(agent, resume=True, minutes=1e-6).bot.read_bytes() == bot
    assert bridge.train(agent, resume=True, rounds=3).bot.read_bytes() == uninterrupted.bot.read_bytes()


def test_resume_takes_the_run_that_started_last_and_refuses_a_missing_directory():
    first, second = (bridge.train("pure", **SHORT_TRAINING).folder for _ in range(2))
    bridge.report(first)
    assert bridge.train("pure", resume=True).folder == second
    for command in (bridge.train, bridge.sweep, bridge.tournament):
        with pytest.raises(InputError, match="there is no run at runs/tpyo to resume"):
            command("pure", out="runs/tpyo", resume=True)


def test_tournament_resume_takes_new_and_changed_bots_and_plays_only_missing_games(tmp_path, monkeypatch):
    def get_game_timestamps():
        return {file.name: file.stat().st_mtime_ns for file in (tmp_path / "league/games").iterdir()}

    bots = ["axji-0-2", "Union", "mine.lua"]
    bridge.tournament(["mine.lua", "Union"], engine="sim", points=2, out="league")
    first_games = get_game_timestamps()
    bridge.tournament(bots, out="league", resume=True)
    second_games = get_game_timestamps()
    Path("mine.lua").write_text(CHASER.replace("170", "150"))
    standings = bridge.tournament(bots, out="league", resume=True).standings()
    third_games = get_game_timestamps()
    assert first_games.items() < second_games.items() < third_games.items()
    assert (len(second_games), len(third_games)) == (6, 10)

    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    for named_bots in ((), bots):
        assert bridge.tournament(named_bots, out="../league", resume=True).standings() == standings
