"""The result of `check`, with its text and JSON forms."""

from dataclasses import asdict, dataclass
from typing import Any

from bridge.core.events import LuaRuntime
from bridge.core.tables import TextResult
from bridge.core.versions import get_api_version
from bridge.lua.loading import Diagnostic


@dataclass(frozen=True)
class CheckResult(TextResult):
    """The errors and warnings for one bot on each game version.

    Attributes:
        name: The bot's name.
        findings: The diagnostics by game version, "1.0" or "1.1". Those with `fatal` set are errors.
        installed: The version of the selected installation, or None if no game is installed.
        lua_runtime: The bot's runtime, for each version on which it was simulated.
        jit: Whether LuaJIT was requested.
    """

    name: str
    findings: dict[str, list[Diagnostic]]
    installed: str | None
    lua_runtime: dict[str, LuaRuntime | None]
    jit: bool = False

    @property
    def played(self) -> list[str]:
        """The versions on which the bot was simulated. On the others it was only loaded and analyzed statically."""
        return list(self.lua_runtime)

    def runs_on(self, version: str) -> bool:
        """Return whether the bot has no error on the game version `version`."""
        return not any(diagnostic.fatal for diagnostic in self.findings[version])

    @property
    def ok(self) -> bool:
        """Whether the bot runs on the installed version or, if there is none, on any version."""
        if self.installed:
            return self.runs_on(self.installed)
        return any(self.runs_on(version) for version in self.findings)

    @property
    def failed(self) -> bool:
        """The opposite of `ok`."""
        return not self.ok

    def as_dict(self) -> dict[str, Any]:
        """Return the object that `check --json` prints."""
        versions = {
            version: {
                "ok": self.runs_on(version),
                "played": version in self.played,
                "lua_runtime": self.lua_runtime.get(version),
                "findings": [asdict(diagnostic) for diagnostic in diagnostics],
            }
            for version, diagnostics in self.findings.items()
        }
        return {"bot": self.name, "ok": self.ok, "installed": self.installed, "versions": versions}

    def __str__(self) -> str:
        lines = []
        for version, diagnostics in self.findings.items():
            installed_label = " (installed)" if version == self.installed else ""
            lines.append(
                f"game {get_api_version(version).label}{installed_label}: {self.name} {self._describe_status(version)}"
            )
            lines += [f"  {'error' if diagnostic.fatal else 'warning'}: {diagnostic}" for diagnostic in diagnostics]
        return "\n".join(lines)

    def _describe_status(self, version: str) -> str:
        if not self.runs_on(version):
            return "would NOT run"
        if self.lua_runtime.get(version) == "luajit":
            return "plays on LuaJIT"
        if version in self.played:
            return "plays, but not on LuaJIT" if self.jit else "plays"
        return "would load; that version is not installed, so it was not played"
