"""The examples in the docs run, and their links resolve."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from bridge.cli.main import app
from experiments.config_reference import format_reference
from tests.helpers import ROOT
from tests.training.test_config_effects import CHANGED_VALUES

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
INTERPRETERS = {"bash": ["bash", "-ec"], "python": [sys.executable, "-c"]}


def read_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if read_code_blocks(page, "(?:python|bash)")], ids=lambda page: page.stem
)
def test_examples_run(page):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "OMP_NUM_THREADS": "1"}
    for language, command in INTERPRETERS.items():
        for block in read_code_blocks(page, language):
            block = re.sub(r"learn\([\d_]+\)", "learn(10_000)", block)  # the full training takes minutes
            process = subprocess.run([*command, block], env=environment, capture_output=True, text=True, timeout=200)
            assert process.returncode == 0, process.stderr


def test_config_reference_is_current_and_has_every_key():
    reference = (ROOT / "docs/config.md").read_text()
    assert reference == format_reference()
    assert [key for key in CHANGED_VALUES if f"| `{key}`" not in reference] == []


def test_long_running_examples_have_valid_arguments():
    commands = typer.main.get_command(app).commands
    lines = [line for page in PAGES for block in read_code_blocks(page, "sh") for line in block.splitlines()]
    calls = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("blobby-bridge ")]
    assert calls
    for name, *arguments in calls:
        commands[name].make_context(name, arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            assert anchor in list_anchors(target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_source_paths_exist(page):
    paths = re.findall(r"`((?:bridge|lua_templates|configs|tests|scripts)/[a-z_0-9./-]*)`", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []
