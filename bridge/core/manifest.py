"""The manifest: everything that determines a run, and the comparison that decides whether it may be resumed."""

from collections.abc import Collection, Iterator, Mapping
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, Field

from bridge.core.config import Reference
from bridge.core.errors import InputError
from bridge.core.players import Player
from bridge.core.runs import INPUTS_DIRECTORY, RunDirectory, StoredModel


class StoredPlayer(BaseModel):
    """The name and hash of a player whose source is stored in a run directory."""

    name: str
    sha256: str

    @classmethod
    def from_player(cls, player: Player) -> StoredPlayer:
        """Return the manifest entry of `player`."""
        return cls(name=player.name, sha256=player.fingerprint)

    @property
    def file(self) -> str:
        """The path of the stored source, relative to the run directory."""
        return f"{INPUTS_DIRECTORY}/{self.sha256[:16]}.lua"

    def read_source(self, run: RunDirectory) -> bytes:
        """Return the stored source. Raise InputError if it is missing or its hash differs."""
        source = run.read_bytes(self.file)
        if Player(self.name, source).fingerprint != self.sha256:
            raise run.create_corruption_error(self.file, f"its SHA-256 differs from the one stored for {self.name}")
        return source


def store_players(run: RunDirectory, *players: Player) -> None:
    """Copy the source of each player into `run`, so that a resume does not need the original files."""
    for player in players:
        run.write(StoredPlayer.from_player(player).file, player.source)


class Manifest(StoredModel):
    """Everything that determines a run.

    Attributes:
        settings: The values of the run's config.
        game_version: The version of the game that was played or simulated.
        bridge_version: The release that wrote the manifest.
        bots: The players, keyed by the name or path that the user gave.
        files: The SHA-256 of each template or other input file, keyed by its description for error messages.
    """

    settings: dict[str, Any]
    game_version: str
    bridge_version: str = Field(default_factory=lambda: version("blobby-bridge"))
    bots: dict[Reference, StoredPlayer] = {}
    files: dict[str, str] = {}

    def require_same(self, current: Manifest, run_label: object, mutable_keys: Collection[str] = ()) -> None:
        """Raise InputError, with all differences, unless `current` describes the same run as this stored manifest.

        Args:
            current: The manifest of the command that is to resume the run.
            run_label: The run's path or description, for the error message.
            mutable_keys: The config keys that may differ.
        """
        if differences := "; ".join(self._describe_differences(current, mutable_keys)):
            raise InputError(
                f"cannot resume {run_label}: {differences}. Undo that, or start a new run with another --out"
            )

    def _describe_differences(self, current: Manifest, mutable_keys: Collection[str]) -> Iterator[str]:
        if current.game_version != self.game_version:
            yield f"the game is version {current.game_version} now, but was {self.game_version}"

        current_hashes = {bot.sha256 for bot in current.bots.values()}
        for reference, bot in self.bots.items():
            if bot.sha256 not in current_hashes or current.bots.get(reference, bot).sha256 != bot.sha256:
                yield f"the bot {bot.name} has changed"

        for key in dict.fromkeys([*current.settings, *self.settings]):
            stored_value = self.settings.get(key)
            current_value = current.settings.get(key)
            if key in mutable_keys or stored_value == current_value:
                continue
            if self._replace_bots_with_hashes(stored_value) != current._replace_bots_with_hashes(current_value):
                yield f"{key} is {_format_value(current_value)} now, but was {_format_value(stored_value)}"

        for description, digest in self.files.items():
            if current.files.get(description, digest) != digest:
                yield f"{description} has changed"

    def _replace_bots_with_hashes(self, value: Any) -> Any:
        """Replace each bot reference in a config `value` with its hash, so that a moved bot compares equal."""
        if isinstance(value, Mapping):
            return {key: self._replace_bots_with_hashes(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._replace_bots_with_hashes(item) for item in value]
        return self.bots[value].sha256 if value in self.bots else value


def _format_value(value: Any) -> str:
    if value in (None, []):
        return "not set"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
