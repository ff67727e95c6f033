"""The names in `bridge`, as the interpreter and as a type checker see them."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import bridge
from tests.helpers import ROOT

# A line that ends with a comment must give an error of that code. No other line may give one.
USER_SCRIPT = """
from pathlib import Path
from typing import assert_type

import bridge
from bridge import BlobbyEnv, InputError
from bridge.evaluation.match import MatchResult

assert_type(bridge.__version__, str)
assert_type(bridge.match("a", "b", points=3).left_points, int)
assert_type(bridge.watch("a", "b"), Path)
assert_type(bridge.watch("a", "b", window=True), MatchResult)
assert_type(bridge.train("deferred", gamma=0.9).bot, Path)
assert_type(bridge.BlobbyEnv(), BlobbyEnv)
assert_type(bridge.InputError("message"), InputError)
bridge.match("a", "b", pionts=3)  # call-arg
bridge.match("a", "b", points="three")  # arg-type
bridge.match("a", "b").left_pionts  # attr-defined
bridge.mtach  # attr-defined
"""


def list_typed_imports():
    """Return the module of each name that bridge/__init__.py imports under TYPE_CHECKING."""
    statements = ast.parse(Path(bridge.__file__).read_text()).body
    (block,) = (node for node in statements if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING")
    imports = (node for node in block.body if isinstance(node, ast.ImportFrom))
    return {alias.name: node.module for node in imports for alias in node.names}


def test_typed_names_equal_lazy_names():
    typed_imports = list_typed_imports()
    assert typed_imports == bridge._MODULE_BY_NAME
    assert sorted(typed_imports) == sorted(bridge.__all__)
    assert dir(bridge) == sorted([*bridge.__all__, "__version__"])
    for name, module in typed_imports.items():
        assert getattr(bridge, name) is getattr(import_module(module), name)


def test_unknown_name_raises_attribute_error():
    with pytest.raises(AttributeError, match="mtach"):
        _ = bridge.mtach


def test_version_is_that_of_the_distribution():
    assert bridge.__version__ == version("blobby-bridge")


def test_pettingzoo_is_required_only_before_python_3_15():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = map(Requirement, project["dependencies"] + project["optional-dependencies"]["dev"])
    markers = {requirement.name: requirement.marker for requirement in requirements}
    for name in ("pettingzoo", "supersuit"):
        assert markers[name].evaluate({"python_version": "3.14"})
        assert not markers[name].evaluate({"python_version": "3.15"})


@pytest.mark.slow
def test_mypy_checks_a_user_script_against_the_real_signatures():
    script_path = Path("script.py").resolve()
    script_path.write_text(USER_SCRIPT)
    # In the checkout, mypy reuses the cache of `make lint`.
    process = subprocess.run([sys.executable, "-m", "mypy", script_path], cwd=ROOT, capture_output=True, text=True)

    errors = re.findall(r"script\.py:(\d+): error: .*\[([\w-]+)\]$", process.stdout, re.MULTILINE)
    expected_errors = [
        (str(line_number), line.rpartition("# ")[2])
        for line_number, line in enumerate(USER_SCRIPT.splitlines(), start=1)
        if "# " in line
    ]
    assert errors == expected_errors, process.stdout + process.stderr
