"""The Q-table over shots: the planner, the tactics, and agents of one's own."""

import re
from pathlib import Path

import numpy as np
import pytest

import bridge
from bridge.core.engine import UNLIMITED_POINTS, GameSetup
from bridge.core.errors import InputError
from bridge.core.events import LEFT
from bridge.evaluation.runner import play_game
from bridge.lua.loading import find_load_errors
from bridge.lua.undefined_names import find_undefined_names
from bridge.replays.rallies import replay_states
from bridge.sim.physics import State
from bridge.training.job_runner import JobRequest, create_job
from bridge.training.tabular.table import QTable, Row
from bridge.training.tuning.macro_agent import create_tuning_agent
from bridge.training.tuning.macro_space import SERVE_STATE
from tests.helpers import load_builtin_bot

STATE_COUNT = 36
ONE_SHOT = """--- macro_actions
local SHOTS = {{name = "my shot", target = %d, jumps = %s, is_lob = %s, tolerance = %d}}
local SERVES = {}
"""
INITIALIZING_BOT = """
function OnServe(ready) offset = 20 moveto(ballx() - offset) if ready then jump() end end
function OnOpponentServe() offset = 20 end
function OnGame() moveto(ballx() - offset) end
"""
SHORT_TRAINING = {"engine": "sim", "rallies": 20, "strength": 25, "test_games": 0, "seed": 1}


def create_agent(installation, agent_file=None, **overrides):
    if agent_file:
        Path("mine.lua").write_text(agent_file)
        overrides["lua"] = "mine.lua"
    job = create_job(JobRequest("contextual", overrides | {"engine": "sim"}, installation.binary))
    return create_tuning_agent(job.config, job.players, installation.version)


def create_table(action_count, base_q, shot_q):
    """Return a table in which the first shot and the base bot have these values in every state."""
    entries = {1: {"q": base_q, "updates": 1}, 2: {"q": shot_q, "updates": 1}}
    states = range(SERVE_STATE + 1, SERVE_STATE + 1 + STATE_COUNT)
    return QTable(rows={state: Row(action_count=action_count, entries=entries) for state in states})


def list_hit_targets(result, version):
    """Return where each ball that the left blob hit would come down to a standing blob, without walls."""
    states = State(*replay_states(result.key_array, version).T)
    hit_frames = np.flatnonzero(np.diff(states.left_touches) > 0) + 1
    height, rise = 380 - states.ball_y[hit_frames], -states.ball_vy[hit_frames]
    frames = (rise + np.sqrt(np.maximum(rise**2 + 2 * 0.287 * height, 0))) / 0.287
    return states.ball_x[hit_frames] + frames * states.ball_vx[hit_frames]


@pytest.mark.parametrize(
    ("target", "jumps", "is_lob", "tolerance"), [(783, "true", "false", 13), (520, "false", "true", 41)]
)
def test_shot_comes_down_at_its_target_despite_the_handicap(installation, sim, target, jumps, is_lob, tolerance):
    agent = create_agent(installation, ONE_SHOT % (target, jumps, is_lob, tolerance - 1), deviation_cost=0)
    opponent = load_builtin_bot(sim)
    hit_rates = []
    for bot in (opponent, agent.render_bot(create_table(2, base_q=0, shot_q=1))):
        result = play_game(sim, GameSetup(bot, opponent, UNLIMITED_POINTS, 13, 1, frame_limit=12_000, record=True))
        assert result.errors == []
        hit_rates.append(np.mean(abs(list_hit_targets(result, installation.version) - target) < tolerance))
    base_rate, shot_rate = hit_rates
    assert shot_rate > base_rate + 0.3


@pytest.mark.parametrize(
    ("cost", "action"), [(0.1, "jump shot into the far corner; Q 0.31, base 0.02"), (1, "as the base bot; Q 0.02")]
)
def test_bot_opens_with_its_tactics_and_traces_them(installation, sim, cost, action):
    agent = create_agent(installation, deviation_cost=cost)
    bot = agent.render_bot(create_table(len(agent.encoder.shots) + 1, base_q=0.02, shot_q=0.31))
    assert f"--   third touch, slow ball at the net, opponent deep: {action}\n".encode() in bot.source
    result = play_game(sim, GameSetup(bot, load_builtin_bot(sim), seed=1, frame_limit=3_000, record=True, traced=True))
    events = [event for event in result.trace_events if event.side == LEFT]
    assert any(re.match(r"\w+ touch, .*\tas the base bot\|jump shot.*\t0.02\|0.31\|", event.text) for event in events)
    assert {event.text for event in events if event.kind == "action"} == ({"1", "2"} if cost < 0.29 else {"1"})


def test_base_bot_that_initializes_in_its_serve_raises_no_error_under_a_macro_serve(installation, sim):
    Path("base.lua").write_text(INITIALIZING_BOT)
    agent = create_agent(installation, base="base.lua", deviation_cost=0)
    entries = {1: {"q": 0, "updates": 1}, 2: {"q": 1, "updates": 1}}
    table = QTable(rows={SERVE_STATE: Row(action_count=len(agent.encoder.serves) + 1, entries=entries)})
    for bot in (agent.render_bot(table), agent.render_adaptive_bot(table)):
        result = play_game(sim, GameSetup(bot, load_builtin_bot(sim), seed=1, frame_limit=1_000))
        assert result.errors == []


@pytest.mark.parametrize(
    "overrides", [{}, {"update": "azar"}, {"update": "double_q"}, {"update": "sarsa", "trace_decay": 0.5}]
)
@pytest.mark.slow
def test_learner_runs_with_every_update_rule(installation, overrides):
    agent = create_agent(installation, **overrides)
    for script in (agent.render_learner(QTable()), agent.render_adaptive_bot(QTable())):
        assert find_load_errors(script, installation.api_version) == []
        assert [name for name in find_undefined_names(script, installation.api_version) if name.fatal] == []
    result = bridge.train("contextual", game=installation.binary, confirm=False, **SHORT_TRAINING, **overrides)
    assert result.troubles == {}
    assert b"Its tactics" in result.bot.read_bytes()


@pytest.mark.slow
def test_real_game_and_simulator_learn_the_same_table(installation):
    options = SHORT_TRAINING | {"game": installation.binary, "confirm": False, "rallies": 12, "strength": 20}
    runs = [
        bridge.train("contextual", **options | overrides).folder for overrides in ({"engine": "game"}, {"jit": False})
    ]
    assert (runs[0] / "bot.lua").read_bytes() == (runs[1] / "bot.lua").read_bytes()


@pytest.mark.slow
def test_copy_of_contextual_trains_with_its_own_states_and_shots(real_rendering):
    config_path, lua_path = bridge.new("agent", "mine", start="contextual")
    source = lua_path.read_text().replace('"first touch"', '"reception"').replace("set to mid-court", "my set")
    lua_path.write_text(source)
    result = bridge.train(config_path, confirm=False, **SHORT_TRAINING)
    assert b"--   reception, " in result.bot.read_bytes()
    assert "<h2>Tactics</h2>" in (result.folder / "report.html").read_text()
    assert 0.5 <= result.training["base_action_rate"] <= 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('--- macro_actions\nlocal SHOTS = {{name = "a"}}\nlocal SERVES = {}', r"SHOTS\[1\] needs a string `name`"),
        ('--- macro_actions\nlocal SHOTS = {{name = "a", target = 1, jump = true}}\nlocal SERVES = {}', "field jump;"),
        ("--- macro_actions\nlocal SHOTS = {}", "SERVES must be a list"),
        ("--- states\nlocal function state_of() return 1 end\nlocal x = nil + 1", "mine.lua:3: attempt to perform"),
    ],
)
def test_malformed_agent_file_is_refused(installation, source, message):
    with pytest.raises(InputError, match=message):
        create_agent(installation, source)


def test_new_bot_copies_a_builtin_bot_with_its_licence(sim, installation):
    (path,) = bridge.new("bot", "mine", start="reduced", game=installation.binary)
    assert path.read_bytes() == load_builtin_bot(sim).source
