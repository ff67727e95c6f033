"""An option that would have no effect is refused, on the command line and in Python, before anything is written."""

import os
from pathlib import Path

import pytest

import bridge
from bridge.core.errors import InputError

CLUSTER = "not-an-address://"  # no client could connect to it
# The command, its arguments, its options, and the error message.
CASES = [
    ("watch", ["demo.npz"], {"points": 3}, "points=3 has no effect on a recording"),
    ("watch", ["demo.npz"], {"seed": 0}, "seed=0 has no effect on a recording"),
    ("watch", ["demo.npz"], {"strength": 0}, "strength=0 has no effect on a recording"),
    ("watch", ["demo.npz"], {"engine": "sim"}, "engine=sim has no effect on a recording"),
    ("watch", ["demo.npz"], {"game": "1.0"}, "game=1.0 has no effect on a recording"),
    ("watch", ["demo.npz"], {"window": True}, "window=True has no effect on a recording"),
    ("watch", ["demo.npz"], {"out": "m.html", "rally": 2}, "rally=2 has no effect on a viewer page"),
    ("watch", ["demo.npz"], {"rally": 0}, "rally must be from 1 to 10,000, not 0"),
    ("watch", ["Union", "Union"], {"points": 15}, "points=15 has no effect on a GIF"),
    ("watch", ["Union", "Union"], {"out": "m.gif", "points": 3}, "points=3 has no effect on a GIF"),
    ("watch", ["Union", "Union"], {"out": "m.html", "rally": 1}, "rally=1 has no effect on a viewer page"),
    ("watch", ["Union", "Union"], {"window": True, "out": "m.gif"}, "out=m.gif has no effect with window=True"),
    ("watch", ["Union", "Union"], {"window": True, "rally": 2}, "rally=2 has no effect with window=True"),
    ("watch", ["Union", "Union"], {"window": True, "engine": "sim"}, "window=True requires engine=game"),
    ("match", ["Union", "Union"], {"jobs": 2, "cluster": CLUSTER}, "jobs=2 has no effect with cluster="),
    ("match", ["Union", "Union"], {"engine": "sim", "fps": 100}, "fps"),
    ("tournament", [], {"jobs": 2, "cluster": CLUSTER}, "jobs=2 has no effect with cluster="),
    (
        "record",
        ["Union", "new.npz"],
        {"opponent": ["Union", "reduced"], "frames": 20_000},
        "the last of 2 opponents has no effect with frames=20000",
    ),
    ("train", ["clone"], {"teacher": "Union", "minutes": 1.5}, "minutes=1.5 has no effect with one round"),
    ("train", ["clone"], {"teacher": "Union", "recording": "demo.npz"}, "teacher=Union has no effect when a recording"),
]


@pytest.fixture(autouse=True)
def write_recording(use_empty_directory):
    """Its content is never read, since each case is refused first."""
    Path("demo.npz").touch()


def format_options(options):
    words = []
    for name, value in options.items():
        for item in value if isinstance(value, list) else [value]:
            words += [f"--{name}"] if item is True else [f"--{name}", str(item)]
    return words


@pytest.mark.parametrize(("command", "arguments", "options", "message"), CASES)
def test_ineffective_option_is_refused(run_cli, command, arguments, options, message):
    with pytest.raises(InputError) as error_info:
        getattr(bridge, command)(*arguments, **options)
    assert message in str(error_info.value)

    output = run_cli(" ".join([command, *arguments, *format_options(options)]))
    assert output == (2, "", f"error: {error_info.value}\n")
    assert os.listdir() == ["demo.npz"]


@pytest.mark.parametrize("options", ["--strength 0 --set strength=5", "--seed 0 --set Seed=1"])
def test_option_of_zero_conflicts_with_an_assignment(run_cli, options):
    output = run_cli(f"train pure {options}")
    assert output.status == 2
    assert "is given twice" in output.stderr


@pytest.mark.parametrize("command", ["train pure", "generate pure", "sweep sweep.yaml"])
@pytest.mark.parametrize("key", ["agent", "config", "out", "resume", "game", "progress", "json", "settings", "jobs"])
def test_assignment_to_a_parameter_that_is_not_a_config_key_is_refused(run_cli, command, key):
    Path("sweep.yaml").write_text("conditions: [{name: control, bot: Union}]")
    output = run_cli(f"{command} --set {key}=1")
    assert output.status == 2
    assert f"{key} is not a config key" in output.stderr or f"unknown setting '{key}'" in output.stderr
    assert sorted(os.listdir()) == ["demo.npz", "sweep.yaml"]


@pytest.mark.parametrize("assignment", ["points=", "points=null"])
def test_assignment_without_a_value_is_refused(run_cli, assignment):
    output = run_cli(f"train pure --set {assignment}")
    assert output.status == 2
    assert "--set points has no value" in output.stderr
