"""Networks that releases 0.1 to 0.3 wrote. Release 0.3 wrote the files in format_2_bots/; never regenerate them."""

import numpy as np
import pytest

import bridge
from bridge.core.players import Script
from bridge.policies.networks import NativeNetwork, read_layers
from bridge.policies.spec import ExportConfig
from tests.helpers import ROOT
from tests.policies.helpers import assert_layers_identical, replace_once


def load_stored_bot(path):
    return Script("stored", (ROOT / "tests" / path).read_bytes())


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("format_2/ppo/bot.lua", ExportConfig(temperature=0.5)),
        ("format_2/dqn/bot.lua", ExportConfig(frame_skip=4)),
        ("format_2/linear/bot.lua", ExportConfig(frame_skip=4)),
        ("format_2/league/bot.lua", ExportConfig(temperature=0.3, tracks_ball=True)),  # the code of 0.3's champion
        ("format_2/dagger/bot.lua", ExportConfig(frame_skip=1, settles=False)),
        ("format_2/export.lua", ExportConfig()),
        (
            "policies/format_2_bots/wide_tracking.lua",
            ExportConfig(frame_skip=2, temperature=0.25, settles=False, tracks_ball=True),
        ),
    ],
)
def test_unedited_network_is_native_with_its_settings(path, expected):
    bot = load_stored_bot(path)
    assert NativeNetwork.from_bot(bot).config == expected
    assert NativeNetwork.from_bot(Script("crlf", b"-- comment\r\n" + bot.source.replace(b"\n", b"\r\n")))


def test_activations_are_recovered():
    assert [layer.activation for layer in read_layers(load_stored_bot("format_2/export.lua"))] == ["tanh", "none"]
    assert [layer.activation for layer in read_layers(load_stored_bot("format_2/ppo/bot.lua"))] == ["relu", "none"]


@pytest.mark.parametrize("run", ["format_1/ppo", "format_2/ppo", "format_2/league"])
def test_layers_equal_checkpoint_of_run(run):
    layers = read_layers(load_stored_bot(f"{run}/bot.lua"))
    assert len(layers) == 2
    with np.load(ROOT / "tests" / run / "checkpoint.npz") as checkpoint:
        for index, layer in enumerate(layers):
            assert np.array_equal(layer.weights, checkpoint[f"policy.{2 * index}.weight"])
            assert np.array_equal(layer.biases, checkpoint[f"policy.{2 * index}.bias"])


@pytest.mark.parametrize("run", ["format_1/ppo", "format_2/dqn", "format_2/dagger"])
def test_stored_network_is_valid_start_from(run):
    generated = Script("new", bridge.generate("ppo", start_from=ROOT / "tests" / run))
    assert_layers_identical(read_layers(generated), read_layers(load_stored_bot(f"{run}/bot.lua")))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"local LAYERS", b"jump = left\nlocal LAYERS"),
        (b"w[2] * x", b"w[3] * x"),
        (b"GRAVITY / 2", b"GRAVITY / 3"),
        (b"IDLE_SERVE_FRAMES = 600", b"IDLE_SERVE_FRAMES = 601"),
        (b"FRAME_SKIP = 3", b"FRAME_SKIP = 1+2"),
    ],
)
def test_edited_network_is_not_native_but_its_layers_are_readable(old, new):
    bot = load_stored_bot("format_2/league/bot.lua")
    edited = Script("edited", replace_once(bot.source, old, new))
    assert NativeNetwork.from_bot(edited) is None
    assert_layers_identical(read_layers(edited), read_layers(bot))


def test_bot_with_noise_or_preprocessing_is_not_native():
    normalized = load_stored_bot("policies/format_2_bots/normalized.lua")
    assert NativeNetwork.from_bot(load_stored_bot("policies/format_2_bots/noisy.lua")) is None
    assert NativeNetwork.from_bot(normalized) is None
    assert read_layers(normalized) == []
