"""The manifest of a training run, and the policy that decides whether a run may be resumed."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from bridge.core.errors import InputError
from bridge.core.manifest import Manifest
from bridge.core.runs import RunDirectory
from bridge.lua.templates import TEMPLATE_HASH_PREFIX
from bridge.players.fingerprints import migrate_fingerprint
from bridge.players.resolver import find_player
from bridge.training.config import NO_LEARNER, FixedBotConfig, TrainingConfig
from bridge.training.config_builder import build_resumed_config
from bridge.training.learner import Players

MANIFEST_FILE = "run.json"
_FORMAT_2_FIXED_BOT_KEY = "the control"


class TrainingManifest(Manifest):
    """Everything that determines a training run.

    Attributes:
        agent: The agent's name.
        untrained: Whether the agent is only tested, as a control.
        config: The values in the user's agent file, if there is one, so that a resume detects an edit.
    """

    agent: str = ""
    untrained: bool = False
    config: dict[str, Any] = {}

    @classmethod
    def migrate_from_format_2(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Drop the keys that format 2 listed as `unused`, and give a sweep's fixed bot its key `bot`."""
        unused_keys = set(stored.get("unused", [])) - {"annotate"}  # listed only to keep it out of headers
        settings = {key: value for key, value in stored["settings"].items() if key not in unused_keys or value is None}
        if settings.get("learner") == NO_LEARNER:
            settings["bot"] = _FORMAT_2_FIXED_BOT_KEY
        return stored | {"settings": settings}

    @property
    def is_control(self) -> bool:
        """Whether the run has a test but no training."""
        return self.untrained or self.settings["learner"] == NO_LEARNER

    def load_config(self) -> TrainingConfig:
        """Return the stored config, with defaults for the keys that later releases added."""
        return build_resumed_config(self.settings, {})

    def load_players(self, run: RunDirectory, keys: Collection[str] | None = None) -> Players:
        """Load the copies that `run` stores of its players: those with these `keys`, or by default all."""
        return {
            key: replace(find_player(key, {}, stored.read_source(run)), name=stored.name)
            for key, stored in self.bots.items()
            if keys is None or key in keys
        }

    def require_resumable_as(self, current: TrainingManifest, path: Path, mutable_keys: Collection[str] = ()) -> None:
        """Raise InputError unless `current` describes the same run as this stored manifest.

        Args:
            current: The manifest of the job that is to continue the run.
            path: The run directory, for the error message.
            mutable_keys: The config keys that may differ.
        """
        if self.untrained != current.untrained:
            raise InputError(
                f"cannot resume {path}: untrained is {current.untrained} now, but was {self.untrained}. "
                "Undo that, or choose another --out"
            )
        files = self.files
        if self.bridge_version != current.bridge_version:  # a release keeps its templates compatible with stored runs
            files = {name: digest for name, digest in files.items() if not name.startswith(TEMPLATE_HASH_PREFIX)}
        config = self.load_config()
        ignored_keys = {*mutable_keys, *config.find_inactive_keys(), *current.load_config().find_inactive_keys()}
        if isinstance(config, FixedBotConfig) and config.bot not in self.bots:  # format 1 has only the bot's hash
            ignored_keys.add("bot")
        used_keys = {role.key for role in config.list_player_roles()}
        inactive_values = [getattr(config, key, None) for key in config.find_inactive_keys()]
        bots = {key: bot for key, bot in self.bots.items() if key in used_keys or key not in inactive_values}
        stored = self.model_copy(update={"settings": dump_config(config), "files": files, "bots": bots})
        stored._migrate_fingerprints().require_same(current._migrate_fingerprints(), path, ignored_keys)

    def _migrate_fingerprints(self) -> TrainingManifest:
        bots = {
            key: bot.model_copy(update={"sha256": migrate_fingerprint(bot.sha256)}) for key, bot in self.bots.items()
        }
        return self.model_copy(update={"bots": bots})


def dump_config(config: TrainingConfig) -> dict[str, Any]:
    """Return the values to store for `config`, without its learner's inactive keys.

    The keys that all learners share are always stored, since a resume can activate them by enabling the test.
    """
    return config.model_dump(exclude=set(config.find_inactive_keys()) - set(TrainingConfig.model_fields))
