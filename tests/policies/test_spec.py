"""The policy spec in a generated bot, and which bots may run without Lua."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge import InputError
from bridge.core.players import Script
from bridge.policies.lua_export import render_network_bot
from bridge.policies.networks import NativeNetwork, read_layers
from bridge.policies.preprocessing import FrameStackStep, NormalizeStep
from bridge.policies.spec import ACTIVATIONS, ExportConfig, Layer, read_spec
from tests.helpers import CHASER, ROOT
from tests.policies.helpers import assert_layers_identical, create_layers, replace_once

LAYERS = create_layers()
CONFIG = ExportConfig(frame_skip=2, temperature=0.5, tracks_ball=True)
SOURCE = render_network_bot(LAYERS, CONFIG, {"seed": 1})

export_configs = st.builds(
    ExportConfig,
    frame_skip=st.integers(1, 100),
    temperature=st.floats(0, 1e20),
    settles=st.booleans(),
    tracks_ball=st.booleans(),
    noise_scale=st.none() | st.floats(0, 10),
    adapts_noise=st.booleans(),
)


def create_random_floats(rng, shape):
    """Return finite float32 values with random bits, so that every exponent occurs."""
    values = rng.integers(0, 2**32, shape, np.uint32).view(np.float32)
    return np.where(np.isfinite(values), values, np.float32(-0.0))


@st.composite
def draw_network(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    size = 17
    steps = []
    for is_frame_stack in draw(st.lists(st.booleans(), max_size=2)):
        if is_frame_stack:
            steps.append(FrameStackStep(draw(st.integers(1, 3)), draw(st.booleans())))
            size *= steps[-1].size
        else:
            steps.append(NormalizeStep(rng.normal(size=size), rng.random(size), draw(st.floats(0, 1e38))))
    layers = []
    for units in [*draw(st.lists(st.integers(1, 20), max_size=3)), 6]:
        activation = draw(st.sampled_from(ACTIVATIONS))
        layers.append(Layer(create_random_floats(rng, (units, size)), create_random_floats(rng, units), activation))
        size = units
    return layers, steps


@given(draw_network(), export_configs, st.text(max_size=20))
def test_spec_round_trip_is_exact(network, config, header_value):
    layers, steps = network
    spec, is_unedited = read_spec(render_network_bot(layers, config, {"opponents": header_value}, steps))
    assert is_unedited
    assert spec.config == config
    assert_layers_identical(spec.layers, layers)
    assert list(map(type, spec.preprocessing)) == list(map(type, steps))
    np.testing.assert_equal(list(spec.preprocessing), steps)


def test_weight_that_is_sensitive_to_double_rounding_is_read_exactly():
    layers = create_layers((17, 6))
    layers[0].weights[0, 0] = np.uint32(0x15AE43FD).view(np.float32)
    assert np.float32(float(str(layers[0].weights[0, 0]))) != layers[0].weights[0, 0]
    assert_layers_identical(read_layers(Script("network", render_network_bot(layers, CONFIG, {}))), layers)


def test_weights_are_stored_once():
    assert SOURCE.count(str(LAYERS[0].weights[0, 0]).encode()) == 1


@pytest.mark.parametrize(
    "source",
    [
        SOURCE,
        SOURCE.replace(b"\n", b"\r\n"),
        b"-- local POLICY_SPEC = {}\n\n" + SOURCE + b"-- a last line without a line feed",
        replace_once(SOURCE, b"version = 1,", b"version = 1, -- it's a comment"),
        b"".join(line for line in SOURCE.splitlines(keepends=True) if not line.startswith(b"--")),
    ],
    ids=["unchanged", "crlf", "added comments", "comment in spec", "removed comments"],
)
def test_comments_and_line_endings_are_not_edits(source):
    network = NativeNetwork.from_bot(Script("network", source))
    assert network.config == CONFIG
    assert_layers_identical(network.layers, LAYERS)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"IDLE_SERVE_FRAMES = 600", b"IDLE_SERVE_FRAMES = 601"),
        (b"tracks_ball = true", b"tracks_ball = false"),
        (b"function OnGame()", b"--[[ comment ]] jump = left\nfunction OnGame()"),
        (b"function OnGame() play_frame(0, 0) end", b"--[[\nfunction OnGame() play_frame(0, 0) end\n--]]"),
    ],
)
def test_edited_bot_is_not_native_but_its_layers_are_readable(old, new):
    bot = Script("network", replace_once(SOURCE, old, new))
    assert NativeNetwork.from_bot(bot) is None
    assert_layers_identical(read_layers(bot), LAYERS)


@pytest.mark.parametrize(
    "source",
    [
        CHASER.encode(),
        b"local POLICY_SPEC = 5",
        SOURCE[: SOURCE.index(b"activation = ") + 200],
        replace_once(SOURCE, b'"relu"', b'"gelu"'),
        replace_once(SOURCE, b"weights = {", b"weights = {{1, 2},"),
        replace_once(SOURCE, b"weights = {", b"weights = {{1, 2, 3, 4},"),
        replace_once(SOURCE, b"frame_skip = 2", b"frame_skip = 1 + 1"),
        replace_once(SOURCE, b"frame_skip = 2", b"unknown = 2"),
    ],
    ids=["no spec", "no table", "truncated", "activation", "ragged", "shape", "expression", "unknown setting"],
)
def test_missing_or_malformed_spec_gives_no_network(source):
    bot = Script("network", source)
    assert NativeNetwork.from_bot(bot) is None
    assert read_layers(bot) == []


def test_newer_spec_version_is_not_native_and_its_layers_are_rejected(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("bridge.policies.spec.SPEC_VERSION", 2)
        bot = Script("future", render_network_bot(LAYERS, CONFIG, {}))
    assert NativeNetwork.from_bot(bot) is None
    with pytest.raises(InputError, match="network of future: its policy spec has version 2"):
        read_layers(bot)


def test_bot_with_noise_or_preprocessing_is_not_native():
    noisy = Script("noisy", render_network_bot(LAYERS, ExportConfig(noise_scale=0.5), {}))
    steps = [NormalizeStep(np.zeros(17), np.ones(17), 5.0)]
    normalized = Script("normalized", render_network_bot(LAYERS, CONFIG, {}, steps))
    assert NativeNetwork.from_bot(noisy) is None
    assert NativeNetwork.from_bot(normalized) is None
    assert read_layers(normalized) == []


CHECK_WITH_EDITED_TEMPLATES = """
import sys
from pathlib import Path
from bridge.core.players import Script
from bridge.policies.lua_export import render_network_bot
from bridge.policies.networks import NativeNetwork

for path in sys.argv[1:]:
    network = NativeNetwork.from_bot(Script("stored", Path(path).read_bytes()))
    assert network, path
Path("new.lua").write_bytes(render_network_bot(network.layers, network.config, {}))
"""


def test_template_edit_does_not_make_stored_networks_run_as_lua():
    for directory in ("bridge", "lua_templates"):
        shutil.copytree(ROOT / directory, directory)
    for template in Path("lua_templates").rglob("*.j2"):
        template.write_text(template.read_text().replace("compute_scores", "renamed").replace("apply_layer", "run"))
    Path("stored.lua").write_bytes(SOURCE)
    stored_bots = [ROOT / "tests/format_2/league/bot.lua", "bridge/players/champion.lua", "stored.lua"]
    subprocess.run([sys.executable, "-c", CHECK_WITH_EDITED_TEMPLATES, *stored_bots], check=True)
    new_source = Path("new.lua").read_bytes()
    assert b"function renamed(" in new_source
    assert_layers_identical(NativeNetwork.from_bot(Script("new", new_source)).layers, LAYERS)
