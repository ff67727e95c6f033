"""The game version that the simulator reproduces."""

from dataclasses import dataclass
from pathlib import Path

from bridge.core.errors import InputError
from bridge.core.versions import V1_0, ApiVersion, get_api_version, get_release
from bridge.game.installation import Installation, find_installation, find_optional_installation, list_installations


@dataclass(frozen=True)
class SimulatedVersion:
    """The game version that is simulated: that of `installation`, or `fallback_version` if that is None."""

    installation: Installation | None
    fallback_version: str = V1_0.name

    @classmethod
    def find_for_game(cls, game: str | Path | None = None) -> SimulatedVersion:
        """Find the installation that `game` names, or else the default one, if there is any."""
        return cls(find_optional_installation(game))

    @classmethod
    def find_release(cls, version: str, game: str | Path | None = None) -> SimulatedVersion:
        """Find the release of game `version`, such as a recording's, whichever installation is the default.

        Raises:
            InputError: `game` has another version, or `version` needs an installation and none exists.
        """
        for simulated_version in map(cls, [find_installation(game)] if game else [*list_installations(), None]):
            if get_release(simulated_version.version) == get_release(version):
                return simulated_version
        cause = f"game={game} has another version" if game else "it is not installed; docs/game.md says how to add it"
        raise InputError(f"the recording needs game {version}, but {cause}")

    @property
    def version(self) -> str:
        return self.installation.version if self.installation else self.fallback_version

    @property
    def api_version(self) -> ApiVersion:
        return get_api_version(self.version)

    @property
    def can_run_lua(self) -> bool:
        """Whether Lua scripts can play. On game 1.1.x they need the API scripts of an installation."""
        return self.installation is not None or not self.is_v1_1

    @property
    def is_v1_1(self) -> bool:
        return self.api_version.is_v1_1

    def read_api_scripts(self, kind: str) -> dict[str, bytes]:
        """Return the Lua files that are loaded before a script of `kind`, "bot" or "rules", by name. 1.0 has none."""
        names = ("api.lua", f"{kind}_api.lua")
        data_directory = self.installation.data_directory if self.installation and self.is_v1_1 else None
        return {name: (data_directory / name).read_bytes() for name in names} if data_directory else {}

    def get_builtin_files(self, kind: str) -> dict[str, bytes]:
        """Return the installation's files of `kind`, "scripts" or "rules", by name."""
        return dict(self.installation.get_builtin_files(kind)) if self.installation else {}
