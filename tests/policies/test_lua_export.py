"""`bridge.export`: the Lua bot observes, scores and plays as its model does."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import MultiDiscrete
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from torch import nn

import bridge
from bridge import BlobbyEnv, BlobbyVectorEnv, InputError
from bridge.core.engine import GameSetup
from bridge.core.events import ReportEvent, TraceEvent
from bridge.core.players import Script
from bridge.lua.templates import render_template
from bridge.policies.layer_extraction import extract_layers
from bridge.policies.lua_export import render_network_bot
from bridge.policies.networks import NativeNetwork
from bridge.policies.spec import ExportConfig, read_spec
from tests.helpers import CHASER, create_bot
from tests.policies.helpers import assert_layers_identical, create_layers

torch.set_num_threads(1)

ACTIVATION_FUNCTIONS = {"relu": lambda values: values.clip(0), "tanh": np.tanh, "none": np.asarray}
REPORT_KEY = (111111, 222222)
REPORTING_SUFFIX = b"""
local compute_unreported_scores = compute_scores
function compute_scores(observation)
  send_report(observation)
  local scores = compute_unreported_scores(observation)
  send_report(scores)
  return scores
end
"""


def create_reporting_bot(path):
    """Return the policy bot in `path`, changed to report the observation and the scores of each decision."""
    channel = render_template("parts/channel", report_key=REPORT_KEY)
    return Script("policy", channel + path.read_bytes() + REPORTING_SUFFIX, report_key=REPORT_KEY)


def collect_decisions(events):
    """Return the observations and the scores that a reporting bot sent."""
    reports = [event.values for event in events if isinstance(event, ReportEvent)]
    return np.array(reports[0::2], np.float32), np.array(reports[1::2], np.float32)


def create_model(first_layer_size):
    torch.manual_seed(3)
    return nn.Sequential(
        nn.Linear(17, first_layer_size), nn.ReLU(), nn.Linear(first_layer_size, 8), nn.Tanh(), nn.Linear(8, 6)
    )


def create_wrapped_env(kind):
    if kind == "gymnasium":
        env = gymnasium.wrappers.NormalizeObservation(BlobbyEnv(frame_skip=2, random_starts=1))
        return gymnasium.wrappers.FrameStackObservation(env, 2)
    env = VecNormalize(bridge.for_stable_baselines(BlobbyVectorEnv(4, frame_skip=2, random_starts=1)), clip_obs=2)
    return VecFrameStack(env, 3) if kind == "stacked" else env


@pytest.mark.parametrize("court", ["left", "right"])
def test_exported_network_observes_and_scores_as_model_in_real_game(real, court):
    model = create_model(150)
    model[-1].bias.data[3:] += 0.3  # so that it jumps, and thereby serves
    bot = create_reporting_bot(bridge.export(model, "network.lua", frame_skip=2, settles=False))
    players = [bot, create_bot(CHASER)] if court == "left" else [create_bot(CHASER), bot]
    observations, scores = collect_decisions(real.play(GameSetup(*players, points=2, strength=0, rally_limit=1500)))
    assert model(torch.tensor(observations)).detach().numpy() == pytest.approx(scores, abs=1e-4)

    env = BlobbyEnv(create_bot(CHASER), court=court, episode="match", frame_skip=2, game=real.binary_path)
    expected = [env.reset(seed=0)[0]] + [env.step(action)[0] for action in scores.argmax(1)[:-1].tolist()]
    assert np.array(expected[:290]) == pytest.approx(observations[:290], abs=1e-5)
    assert observations[:290, 0].std() > 0.1


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_stable_baselines_model_is_extracted_and_plays(algorithm):
    model = algorithm("MlpPolicy", BlobbyEnv(), seed=0)
    observations = np.random.default_rng(0).normal(size=(50, 17)).astype(np.float32)
    values = observations
    for layer in extract_layers(model):
        values = ACTIVATION_FUNCTIONS[layer.activation](values @ layer.weights.T + layer.biases)
    assert values.argmax(1).tolist() == model.predict(observations, deterministic=True)[0].tolist()
    result = bridge.match(bridge.export(model, "mine.lua"), "reduced", engine="sim", points=2)
    assert result.errors == []
    assert result.unfinished == []


@pytest.mark.parametrize("kind", ["normalized", "stacked", "gymnasium"])
@pytest.mark.slow
def test_export_plays_as_model_behind_its_wrappers(kind):
    options = {"n_steps": 64, "n_epochs": 1, "seed": 0, "policy_kwargs": {"ortho_init": False}}
    model = PPO("MlpPolicy", create_wrapped_env(kind), **options).learn(1)
    path = bridge.export(model, "mine.lua")
    assert read_spec(path.read_bytes()).spec.config.frame_skip == 2
    exported, direct = (bridge.match(bot, "Union", engine="sim", points=3, seed=1).games[0] for bot in (path, model))
    assert exported.rally_hashes == direct.rally_hashes
    assert exported.errors == []
    with pytest.raises(InputError, match="learned with frame_skip 2, not 3"):
        bridge.export(model, "other.lua", frame_skip=3)
    model.save("model.zip")
    with pytest.raises(InputError, match="learned on normalised observations"):
        bridge.export(PPO.load("model.zip"), "other.lua", frame_skip=2)


def test_preprocessor_output_equals_output_of_wrappers():
    raw_env = bridge.for_stable_baselines(BlobbyVectorEnv(4, frame_skip=2, random_starts=1))
    wrapped_env = create_wrapped_env("stacked")
    actions = np.ones(4, int)
    wrapped_env.reset()
    wrapped_env.step(actions)
    wrapped_env.venv.training = False
    preprocess = bridge.player(PPO("MlpPolicy", wrapped_env)).policy.create_runner(4).preprocessor
    raw_env.seed(3)
    wrapped_env.seed(3)
    assert preprocess(raw_env.reset(), np.ones(4, bool)) == pytest.approx(wrapped_env.reset(), abs=1e-5)
    episode_count = 0
    for _ in range(150):
        observations, _, dones, _ = raw_env.step(actions)
        assert preprocess(observations, dones) == pytest.approx(wrapped_env.step(actions)[0], abs=1e-5)
        episode_count += dones.sum()
    assert episode_count > 0


def create_multi_discrete_model():
    env = gymnasium.wrappers.TransformAction(
        BlobbyEnv(), lambda pair: pair[0] + 3 * (pair[1] > 0), MultiDiscrete([3, 3])
    )
    return PPO("MlpPolicy", env)


def create_recurrent_model():
    return RecurrentPPO("MlpLstmPolicy", BlobbyEnv(), policy_kwargs={"lstm_hidden_size": 17})


def create_model_with_hook():
    model = nn.Sequential(nn.Linear(17, 6))
    model.register_forward_hook(lambda module, inputs, scores: -scores)
    return model


def create_diverged_model():
    model = nn.Linear(17, 6)
    model.bias.data[0] = torch.nan
    return model


@pytest.mark.parametrize(
    ("create", "message"),
    [
        (lambda: nn.Sequential(nn.Linear(17, 6), nn.GELU()), "cannot export GELU"),
        (lambda: nn.Linear(4, 6), "17 inputs"),
        (lambda: nn.Sequential(nn.Linear(17, 800), nn.Linear(800, 800), nn.Linear(800, 6)), "frame_skip=3 is 6 ms"),
        (create_diverged_model, "layer 1 are not finite"),
        (create_multi_discrete_model, "TransformAction|actions are MultiDiscrete"),
        (create_recurrent_model, "cannot export LSTM"),
        (create_model_with_hook, "would not pick the model's actions"),
    ],
)
def test_unsupported_model_is_rejected_and_not_written(create, message):
    with pytest.raises(InputError, match=message):
        bridge.export(create(), "mine.lua")
    assert not Path("mine.lua").exists()


def test_layers_wider_than_lua_local_limit_are_exported():
    model = PPO("MlpPolicy", BlobbyEnv(), policy_kwargs={"net_arch": [256, 256]})
    assert bridge.export(model, "wide.lua").exists()


def test_exported_file_is_native_with_exact_weights():
    model = create_model(100)
    network = NativeNetwork.from_bot(Script("network", bridge.export(model, "network.lua").read_bytes()))
    assert [layer.activation for layer in network.layers] == ["relu", "tanh", "none"]
    assert_layers_identical(network.layers, extract_layers(model))


def test_traced_network_reports_scores_and_selected_action(sim):
    layer = create_layers((17, 6))[0]
    constant = layer._replace(weights=0 * layer.weights, biases=np.array([0, 1, 2, 3, 4.26, -1]))
    bot = Script("network", render_network_bot([constant], ExportConfig(), {}))
    events = sim.play(GameSetup(bot, create_bot(CHASER), points=1, rally_limit=100, traced=True))
    assert [(event.kind, event.text) for event in events if isinstance(event, TraceEvent)] == [
        ("state", "the policy's scores\tleft|stay|right|jump left|jump|jump right\t0.0|1.0|2.0|3.0|4.3|-1.0"),
        ("action", "5"),
    ]
