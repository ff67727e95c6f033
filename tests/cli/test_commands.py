"""The command line as a thin layer over the Python interface."""

import inspect
import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import create_autospec

import pytest
import typer

import bridge
from bridge.cli.main import app
from bridge.cli.parsing import RESERVED_PARAMETERS
from bridge.training.config import TrainingConfig

COMMANDS = typer.main.get_command(app).commands
CLI_ONLY_OPTIONS = {"--json", "--set"}
PARAMETER_BY_OPTION = {"--from": "start"}  # otherwise an option is named as its parameter


def list_imported_packages(*arguments):
    """Run a command in a new process, and return the top-level packages that it imported."""
    command = [sys.executable, "-X", "importtime", "-m", "bridge", *arguments]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in process.stderr.splitlines()}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_argument_and_option_reaches_the_python_function(run_cli, monkeypatch, name):
    signature = inspect.signature(getattr(bridge, name))
    function = create_autospec(getattr(bridge, name), side_effect=bridge.BridgeError("called"))
    monkeypatch.setitem(vars(bridge), name, function)
    words = [name]
    expected_values = {}
    for value, parameter in enumerate(COMMANDS[name].params, start=1):
        option = parameter.opts[0]
        if option in CLI_ONLY_OPTIONS:
            continue
        parameter_name = PARAMETER_BY_OPTION.get(option, option.removeprefix("--").replace("-", "_"))
        is_flag = getattr(parameter, "is_flag", False)
        if option.startswith("--"):
            words.append(option)
        if not is_flag:
            words.append(str(value))
        expected_values[parameter_name] = True if is_flag else value

    assert run_cli(" ".join(words)) == (1, "", "error: called\n")
    received = signature.bind_partial(*function.call_args.args).arguments | function.call_args.kwargs
    for parameter_name, value in expected_values.items():
        assert received[parameter_name] in (value, str(value), [str(value)], Path(str(value))), parameter_name
    assert received.get("progress", False) == ("progress" in signature.parameters)


@pytest.mark.parametrize("name", ["train", "generate"])
def test_each_named_parameter_is_a_config_key_or_is_reserved(name):
    parameters = inspect.signature(getattr(bridge, name)).parameters.values()
    names = {parameter.name for parameter in parameters if parameter.kind != parameter.VAR_KEYWORD}
    assert names <= {*TrainingConfig.model_fields, *RESERVED_PARAMETERS}


def test_count_may_be_in_scientific_notation_but_not_fractional(run_cli, monkeypatch):
    improve = create_autospec(bridge.improve, side_effect=bridge.BridgeError("called"))
    monkeypatch.setitem(vars(bridge), "improve", improve)
    run_cli("improve Union --rallies 1e4")
    assert improve.call_args.kwargs["rallies"] == 10_000
    for text in ("1.5", "nan", "inf", "many"):
        output = run_cli(f"improve Union --rallies {text}")
        assert output.status == 2
        assert "is not an integer" in output.stderr


def test_json_prints_one_object_with_the_defaults_of_the_python_function(run_cli):
    output = run_cli("match Union axji-0-2 --engine sim --seed 1 --json")
    expected = bridge.match("Union", "axji-0-2", engine="sim", seed=1)
    assert output.status == 0
    assert json.loads(output.stdout)["scores"] == [list(expected.games[0].score)]


def test_help_imports_no_slow_library():
    assert list_imported_packages("--help").isdisjoint({"numpy", "numba", "pydantic", "jinja2", "matplotlib", "torch"})


@pytest.mark.parametrize(
    "arguments",
    [["doctor"], ["match", "Union", "axji-0-2", "--points", "1"], ["generate", "deferred"]],
    ids=lambda arguments: arguments[0],
)
def test_command_without_the_simulator_does_not_import_numba(arguments):
    packages = list_imported_packages(*arguments)
    assert "pydantic" in packages
    assert "numba" not in packages


def test_modules_of_window_commands_do_not_import_numba():
    code = "import sys, bridge; bridge.watch, bridge.play, bridge.tournament; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
