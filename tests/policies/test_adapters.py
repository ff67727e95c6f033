"""Python functions, PyTorch modules and Stable-Baselines3 models as players."""

import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from torch import nn

import bridge
from bridge import BlobbyEnv, BlobbyVectorEnv, InputError
from bridge.core.versions import V1_0
from bridge.lua.sandbox import Sandbox
from bridge.policies.adapters import PolicyAdapter
from tests.policies.helpers import chase_ball

torch.set_num_threads(1)


@pytest.fixture(scope="module")
def recurrent_model():
    return RecurrentPPO("MlpLstmPolicy", BlobbyEnv(), policy_kwargs={"lstm_hidden_size": 8}, seed=0)


@pytest.mark.slow
def test_function_module_and_recurrent_model_play_tournament(recurrent_model):
    torch.manual_seed(0)
    players = [chase_ball, nn.Linear(17, 6), recurrent_model]
    standings = bridge.tournament(players, engine="sim", points=2, seed=1).standings()
    assert standings[0]["bot"] == "chase_ball"
    assert sum(row["errors"] for row in standings) == 0


def test_policy_is_accepted_by_watch_record_and_environment(recurrent_model):
    assert bridge.watch(chase_ball, "Union").exists()
    assert bridge.record(lambda observations: [4], "demo.npz", frames=12_000).exists()
    env = BlobbyVectorEnv(2, recurrent_model)
    env.reset(seed=0)
    assert env.step([1, 1])[0].shape == (2, 17)


def test_policy_is_accepted_as_reference_of_review():
    recording = bridge.record("axji-0-2", "demo.npz", frames=3000, strength=0, seed=1)
    assert "chase_ball saves" in bridge.review(recording, against=chase_ball).summary


def test_policy_is_rejected_in_real_game():
    with pytest.raises(InputError, match="chase_ball is a policy in Python, so it cannot play in the real game"):
        bridge.match(chase_ball, "Union")


def test_exception_in_policy_propagates_from_match():
    divisors = iter(range(300, -1, -1))
    with pytest.raises(ZeroDivisionError):
        bridge.match(lambda observations: [1 // next(divisors) * 0], "Union", engine="sim")


class StepCounter(nn.Module):
    """Returns as its action the number of steps since its state was reset."""

    def forward(self, observations, state=None):
        state = torch.zeros(len(observations), 1) if state is None else state
        return state, state + 1


def test_recurrent_state_is_reset_only_where_episode_starts():
    select_actions = PolicyAdapter.from_model(StepCounter()).create_runner(2)
    episode_starts = np.array([[True, True], [False, False], [True, False]])
    actions = [select_actions(np.zeros((2, 17)), starts).tolist() for starts in episode_starts]
    assert actions == [[0, 0], [1, 1], [0, 2]]


def collect_teacher_observations(count):
    env = BlobbyEnv("axji-0-2", episode="match", points=100, strength=0)
    observations = [env.reset(seed=2)[0]]
    while len(observations) < count:
        observation, _, terminated, truncated, _ = env.step(int(chase_ball(observations[-1][None])[0]))
        observations.append(env.reset()[0] if terminated or truncated else observation)
    return np.array(observations)


def compute_lua_actions(path, observations):
    sandbox = Sandbox(V1_0)
    assert sandbox.run_script(path.read_bytes() + b"\nexposed_compute_scores = compute_scores", "bot") is None
    compute_scores = sandbox.env[b"exposed_compute_scores"]
    scores = [list(compute_scores(sandbox.state.runtime.table_from(row)).values()) for row in observations.tolist()]
    return np.argmax(scores, axis=1)


@pytest.mark.slow
def test_lua_of_nearest_student_agrees_with_python_teacher_on_unseen_observations():
    options = {"frames": 15_000, "rounds": 1, "strength": 0, "test_games": 0, "seed": 1}
    result = bridge.train("nearest", teacher=chase_ball, opponent="axji-0-2", **options)
    assert result.training["agreement"] > 0.6

    observations = collect_teacher_observations(1000)
    teacher_actions = chase_ball(observations).astype(int)
    agreement = np.mean(compute_lua_actions(result.bot, observations) == teacher_actions)
    best_constant_agreement = np.bincount(teacher_actions).max() / len(teacher_actions)
    assert agreement > max(0.6, best_constant_agreement)

    real_match = bridge.match(result.bot, "Union", points=1, rally_limit=1000, seed=1)
    assert real_match.errors == []
    assert real_match.frames > 0
    with pytest.raises(InputError, match="cannot keep chase_ball"):
        bridge.train("nearest", resume=True)


def test_module_plays_in_eval_mode_and_keeps_its_modes():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(17, 32), nn.BatchNorm1d(32), nn.Dropout(0.5), nn.Linear(32, 6).eval())
    observations = np.random.default_rng(0).normal(size=(50, 17)).astype(np.float32)
    actions = bridge.player(model).policy.create_runner(50)(observations, np.ones(50, bool))
    assert [module.training for module in model.modules()] == [True, True, True, True, False]
    assert model[1].num_batches_tracked == 0
    assert actions.tolist() == model.eval()(torch.tensor(observations)).argmax(1).tolist()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_module_with_dropout_is_exported_in_eval_mode(dtype):
    model = nn.Sequential(nn.Linear(17, 32), nn.Dropout(0.5), nn.ReLU(), nn.Linear(32, 6)).to(dtype)
    assert bridge.export(model, "dropout.lua").exists()
    assert model.training


class Classifier:
    def predict(self, observations):
        return [0] * len(observations)


@pytest.mark.parametrize(
    "model",
    [
        None,
        "model.zip",
        {},
        nn.Linear,
        Classifier(),
        nn.Linear(4, 6),
        nn.ModuleDict({"q_net": nn.ReLU()}),
        lambda _: None,
    ],
)
def test_unsupported_model_raises_input_error(model):
    with pytest.raises(InputError):
        bridge.player(model)
    with pytest.raises(InputError):
        bridge.export(model, "bot.lua")
