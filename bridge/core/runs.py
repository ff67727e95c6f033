"""Run directories: created without overwriting, locked by one command at a time, and validated when read."""

import csv
import fcntl
import io
import itertools
import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, model_validator

from bridge.core.errors import BridgeError, InputError
from bridge.core.files import PARTIAL_FILE_SUFFIX, expand_path, write_atomically

RUNS_DIRECTORY = Path("runs")
INPUTS_DIRECTORY = "inputs"  # of a run; it has the source of each player
_STORED_INPUT_NAME = re.compile(r"[0-9a-f]{16}\.lua")
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet evaluates a cell that starts with one of these


class StoredModel(BaseModel):
    """A JSON file in a run directory. One of an earlier format is migrated when it is read."""

    format: Literal[3] = 3

    @model_validator(mode="before")
    @classmethod
    def _migrate_format(cls, stored: Any) -> Any:
        for old_format, migrate in ((1, cls.migrate_from_format_1), (2, cls.migrate_from_format_2)):
            if isinstance(stored, dict) and stored.get("format") == old_format:
                stored = migrate(stored) | {"format": old_format + 1}
        return stored

    @classmethod
    def migrate_from_format_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Return the JSON object `stored`, of format 1, as format 2 has it."""
        return stored

    @classmethod
    def migrate_from_format_2(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Return the JSON object `stored`, of format 2, as format 3 has it."""
        return stored


class RunDirectory:
    """The directory that stores one run. All file names are relative to it, and all writes are atomic."""

    def __init__(self, path: str | Path) -> None:
        self.path = expand_path(path)

    def has_file(self, name: str) -> bool:
        """Return whether the file `name` exists."""
        return (self.path / name).exists()

    def write(self, name: str, content: bytes | str | BaseModel, indent: int | None = None) -> None:
        """Write the file `name`. A pydantic model is written as JSON, with the given `indent`."""
        if isinstance(content, BaseModel):
            # pydantic's JSON encoder rejects a path that is not valid Unicode.
            content = json.dumps(content.model_dump(), indent=indent)
        write_atomically(self.path / name, content)

    def write_csv(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Write the CSV file `name`. A string that a spreadsheet would evaluate gets a leading apostrophe."""
        buffer = io.StringIO()
        writer = csv.writer(buffer, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(map(_escape_formula, row) for row in rows)
        self.write(name, buffer.getvalue())

    def read_csv(self, name: str) -> list[dict[str, str]]:
        """Return the rows of the CSV file `name`, keyed by column, or an empty list if the file does not exist."""
        if not self.has_file(name):
            return []
        return list(csv.DictReader(self.read_bytes(name).decode().splitlines()))

    def read_bytes(self, name: str) -> bytes:
        """Return the content of the file `name`. Raise InputError if it cannot be read."""
        try:
            return (self.path / name).read_bytes()
        except OSError as error:
            raise self.create_corruption_error(name, str(error.strerror)) from None

    def read[ModelT: BaseModel](self, name: str, model_class: type[ModelT]) -> ModelT:
        """Return the JSON file `name` as an instance of `model_class`.

        Raises:
            InputError: The file is missing or invalid, or has the format of a later release.
        """
        try:
            return model_class.model_validate(json.loads(self.read_bytes(name)))
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise self.create_corruption_error(name, str(error)) from None
        except ValidationError as error:
            details = error.errors()[0]
            key_path = ".".join(map(str, details["loc"]))
            if key_path == "format":
                message = f"{self.path / name} was written by a newer blobby-bridge; upgrade to open it"
                raise InputError(message) from None
            raise self.create_corruption_error(name, f"{key_path} {details['msg']}".strip()) from None

    def create_corruption_error(self, name: str, reason: str) -> InputError:
        """Return the error to raise if the file `name` is missing or invalid."""
        return InputError(f"the run directory is damaged: {self.path / name}: {reason}. Nothing in it was changed.")


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_PREFIXES) else cell


def find_run_to_resume(name: str, output_directory: str | Path | None, required_file: str) -> RunDirectory:
    """Return the run that `--resume` refers to.

    Args:
        name: The name that was given to `open_run`.
        output_directory: The value of `--out`. If it is None, the latest run called `name` under runs/ is used.
        required_file: A file that every run of this type has. Only an empty `output_directory` may lack it.

    Raises:
        InputError: There is no such run.
    """
    if not output_directory:
        return _find_latest_run(name, required_file)
    path = expand_path(output_directory)
    if not path.is_dir():
        raise InputError(f"there is no run at {path} to resume; check the name, or omit --resume to start one")
    if not _is_empty(path) and not (path / required_file).is_file():
        raise InputError(f"cannot resume {path}: it has no {required_file}")
    return RunDirectory(path)


def _find_latest_run(name: str, required_file: str) -> RunDirectory:
    pattern = re.compile(rf"{re.escape(name)}-(?P<timestamp>\d{{8}}-\d{{6}})-?(?P<counter>\d*)")
    matches = [
        match for path in RUNS_DIRECTORY.glob(f"*/{required_file}") if (match := pattern.fullmatch(path.parent.name))
    ]
    if not matches:
        raise InputError(f"there is no {name} run in {RUNS_DIRECTORY}/ to resume; name its directory with --out")
    latest = max(matches, key=lambda match: (match["timestamp"], int(match["counter"] or 1)))
    return RunDirectory(RUNS_DIRECTORY / latest.string)


@contextmanager
def open_run(
    name: str, output_directory: str | Path | None, resumed: RunDirectory | None = None
) -> Iterator[RunDirectory]:
    """Create or resume a run directory, and hold an exclusive lock on it.

    Args:
        name: The prefix of a new timestamped directory under runs/, used if the other arguments are None.
        output_directory: The directory of a new run. It must be empty or not exist.
        resumed: The run to resume. It takes precedence over `output_directory`.

    Raises:
        InputError: The directory cannot be created, or a new run's directory is not empty.
        BridgeError: Another command holds the lock.
    """
    try:
        if resumed:
            path = resumed.path
        elif output_directory:
            path = expand_path(output_directory)
        else:
            path = _create_timestamped_directory(name)
        path.mkdir(parents=True, exist_ok=True)
        lock_descriptor = os.open(path, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"cannot use {error.filename} as a run directory: {error.strerror}") from None
    try:
        try:
            fcntl.flock(lock_descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BridgeError(f"{path} is in use by another command") from None
        if not resumed and not _is_empty(path):
            raise InputError(f"{path} is not empty; add --resume to continue its run, or choose another --out")
        yield RunDirectory(path)
    finally:
        os.close(lock_descriptor)


def _is_empty(directory: Path) -> bool:
    """Return whether `directory` holds only what a run that failed before its manifest was written leaves behind."""
    entries = (
        entry for path in directory.iterdir() for entry in (path.iterdir() if _is_inputs_directory(path) else [path])
    )
    return all(entry.name.endswith(PARTIAL_FILE_SUFFIX) or _is_stored_input(entry) for entry in entries)


def _is_inputs_directory(path: Path) -> bool:
    return path.name == INPUTS_DIRECTORY and path.is_dir()


def _is_stored_input(path: Path) -> bool:
    return _is_inputs_directory(path.parent) and bool(_STORED_INPUT_NAME.fullmatch(path.name))


def _create_timestamped_directory(name: str) -> Path:
    """Create runs/NAME-DATE-TIME, with a counter appended if that exists."""
    RUNS_DIRECTORY.mkdir(exist_ok=True)
    stem = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    for counter in itertools.count(1):
        path = RUNS_DIRECTORY / (stem if counter == 1 else f"{stem}-{counter}")
        try:
            path.mkdir()
            break
        except FileExistsError:
            continue
    return path
