"""Commands that write a file or a run directory lose nothing, and can be run again."""

from pathlib import Path

import pytest

import bridge
from bridge.core.errors import BridgeError, InputError
from bridge.core.files import lock_output_path
from bridge.core.runs import RunDirectory

BOTS = ("axji-0-2", "Union")


def test_file_that_another_command_is_writing_is_refused():
    with lock_output_path("page.html"), pytest.raises(BridgeError, match="being written by another command"):
        bridge.watch(*BOTS, out="./page.html")
    with lock_output_path("demo.npz"), pytest.raises(BridgeError, match="being written by another command"):
        bridge.record("Union", "demo.npz")


def test_default_name_skips_one_that_another_command_is_writing():
    with lock_output_path("rally-1.gif"):
        assert bridge.watch(*BOTS, seed=1) == Path("rally-2.gif")


def test_watch_replaces_its_own_page_unless_it_was_edited():
    first_content = bridge.watch(*BOTS, out="page.html", points=1, seed=1).read_bytes()
    page = bridge.watch(*BOTS, out="page.html", points=1, seed=2)
    assert page.read_bytes() != first_content
    page.write_bytes(b"my notes" + first_content)
    with pytest.raises(InputError, match="not as blobby-bridge wrote it"):
        bridge.watch(*BOTS, out="page.html", points=1)


def test_rally_number_above_the_limit_is_refused():
    with pytest.raises(InputError, match="from 1 to 10,000, not 1000000000"):
        bridge.watch(*BOTS, rally=10**9)


@pytest.mark.parametrize("resume", [False, True])
def test_run_that_could_not_write_its_manifest_can_start_again(resume, monkeypatch):
    options = {"out": "run", "engine": "sim", "points": 1, "test_games": 0}
    write = RunDirectory.write

    def fail_on_manifest(run, name, *arguments, **keywords):
        if name == "run.json":
            raise BridgeError("No space left on device")
        write(run, name, *arguments, **keywords)

    with monkeypatch.context() as patch, pytest.raises(BridgeError, match="No space"):
        patch.setattr(RunDirectory, "write", fail_on_manifest)
        bridge.train("pure", **options)
    assert bridge.train("pure", resume=resume, **options).bot.is_file()


def test_report_tells_how_to_finish_an_interrupted_sweep():
    RunDirectory("sweep").write("sweep.json", "{}")
    with pytest.raises(InputError, match=r"is a sweep.*--resume"):
        bridge.report("sweep")
