"""The package as it is distributed, and the structure of its source."""

import ast
import inspect
import json
import subprocess
import sys
import zipfile
from graphlib import TopologicalSorter
from importlib.metadata import version
from pathlib import Path

import pytest

import bridge
from bridge.sim.jit import list_compiled_sources
from tests.helpers import ROOT, run_command

LAYERS = [
    "core",
    "lua",
    "game",
    "sim",
    "policies",
    "players",
    "envs",
    "evaluation",
    "replays",
    "reporting",
    "training",
    "studies",
    "api",
    "cli",
]


def get_module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def get_module_path(module):
    return ROOT.joinpath(*module.split(".")).with_suffix(".py")


@pytest.fixture(scope="module")
def syntax_trees():
    """The syntax tree of each module in a subpackage, by module name."""
    return {get_module_name(path): ast.parse(path.read_text()) for path in (ROOT / "bridge").glob("*/**/*.py")}


def list_imported_names(tree):
    """Return (module, name) for each `from bridge.module import name`, in functions too."""
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    return [(node.module, alias.name) for node in imports if node.module.startswith("bridge.") for alias in node.names]


def test_imports_point_only_toward_the_core(syntax_trees):
    def get_layer(module):
        return LAYERS.index(module.split(".")[1])

    violations = [
        f"{module} imports {imported}"
        for module, tree in syntax_trees.items()
        for imported, _ in list_imported_names(tree)
        if get_layer(imported) > get_layer(module)
    ]
    assert violations == []


def test_imports_have_no_cycle(syntax_trees):
    graph = {
        module: {
            f"{imported}.{name}" if f"{imported}.{name}" in syntax_trees else imported
            for imported, name in list_imported_names(tree)
        }
        for module, tree in syntax_trees.items()
    }
    assert set(TopologicalSorter(graph).static_order()) == set(syntax_trees)  # a cycle raises CycleError


def test_functions_and_classes_that_other_modules_import_have_docstrings(syntax_trees):
    imported_names = {entry for tree in syntax_trees.values() for entry in list_imported_names(tree)}
    undocumented = [
        f"{module}.{node.name}"
        for module, tree in syntax_trees.items()
        for node in tree.body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
        and (module, node.name) in imported_names
        and not ast.get_docstring(node)
    ]
    assert undocumented == []


@pytest.mark.slow
def test_wheel_has_one_top_level_name_and_trains_outside_the_checkout():
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd()], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        wheel.extractall()
        assert {name.split("/")[0] for name in wheel.namelist() if ".dist-info" not in name} == {"bridge"}
    code = (
        "import bridge, json; print(json.dumps(bridge.__file__)); "
        "bridge.train(bridge.new('agent', 'mine', start='deferred')[0], points=1, test_games=0)"
    )
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert Path(json.loads(output)).parent == Path.cwd() / "bridge"
    assert list(Path().glob("runs/*/report.html"))


@pytest.mark.parametrize("name", [name for name in bridge.__all__ if not name.endswith(("Error", "Cause", "__"))])
def test_public_function_lists_and_documents_its_parameters(name):
    function = getattr(bridge, name)
    docstring = function.__doc__ + (bridge.BlobbyEnv.__doc__ if name.endswith("Env") else "")
    parameters = inspect.signature(function).parameters
    assert [parameter for parameter in parameters if f"{parameter}: " not in docstring] == []
    if name not in ("train", "generate"):
        assert all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values())


def test_version_option_prints_the_release():
    assert run_command("--version").stdout == f"blobby-bridge {version('blobby-bridge')}\n"


def test_cache_key_covers_every_file_that_is_compiled_into_a_kernel(syntax_trees):
    """Numba watches only a kernel's own file, so each file that compiled code takes a name from must be in the key."""
    covered_paths = set(list_compiled_sources())
    checked_count = 0
    for module, tree in syntax_trees.items():
        compiled_functions = [
            node
            for node in ast.walk(tree)
            if isinstance(node, ast.FunctionDef) and {"kernel", "inline"} & set(map(ast.unparse, node.decorator_list))
        ]
        statements = (statement for function in compiled_functions for statement in function.body)
        used_names = {node.id for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Name)}
        for imported, name in list_imported_names(tree):
            if name in used_names:
                paths = {get_module_path(imported), get_module_path(f"{imported}.{name}")}
                assert paths & covered_paths, f"{module} compiles in {imported}.{name}"
                checked_count += 1
    assert checked_count > 100
