"""Make, train and evaluate bots for Blobby Volley 2. The public names are described in docs/commands.md.

Each name is imported on first use, so that the command line starts quickly. Type checkers read the imports below.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bridge.api.evaluation import check, gauntlet, match, tournament
    from bridge.api.exploiting import exploit
    from bridge.api.improving import improve
    from bridge.api.policies import export, player
    from bridge.api.recording import record, review
    from bridge.api.scaffolding import new
    from bridge.api.setup import doctor, install, uninstall
    from bridge.api.studies import sweep, thesis
    from bridge.api.tasks import evaluate
    from bridge.api.training import generate, report, train
    from bridge.api.watching import play, watch
    from bridge.core.errors import BridgeError, InputError
    from bridge.envs.episode_kernel import PointCause
    from bridge.envs.gym import BlobbyEnv
    from bridge.envs.parallel import BlobbyParallelEnv
    from bridge.envs.stable_baselines import for_stable_baselines
    from bridge.envs.vector import BlobbyVectorEnv
    from bridge.sim.batch import Batch

    __version__: str

__all__ = [
    "Batch",
    "BlobbyEnv",
    "BlobbyParallelEnv",
    "BlobbyVectorEnv",
    "BridgeError",
    "InputError",
    "PointCause",
    "check",
    "doctor",
    "evaluate",
    "exploit",
    "export",
    "for_stable_baselines",
    "gauntlet",
    "generate",
    "improve",
    "install",
    "match",
    "new",
    "play",
    "player",
    "record",
    "report",
    "review",
    "sweep",
    "thesis",
    "tournament",
    "train",
    "uninstall",
    "watch",
]

_NAMES_BY_MODULE = {
    "bridge.api.evaluation": ("check", "gauntlet", "match", "tournament"),
    "bridge.api.exploiting": ("exploit",),
    "bridge.api.improving": ("improve",),
    "bridge.api.policies": ("export", "player"),
    "bridge.api.recording": ("record", "review"),
    "bridge.api.scaffolding": ("new",),
    "bridge.api.setup": ("doctor", "install", "uninstall"),
    "bridge.api.studies": ("sweep", "thesis"),
    "bridge.api.training": ("generate", "report", "train"),
    "bridge.api.watching": ("play", "watch"),
    "bridge.core.errors": ("BridgeError", "InputError"),
    "bridge.envs.gym": ("BlobbyEnv",),
    "bridge.envs.vector": ("BlobbyVectorEnv",),
    "bridge.envs.episode_kernel": ("PointCause",),
    "bridge.api.tasks": ("evaluate",),
    "bridge.envs.parallel": ("BlobbyParallelEnv",),
    "bridge.envs.stable_baselines": ("for_stable_baselines",),
    "bridge.sim.batch": ("Batch",),
}
_MODULE_BY_NAME = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if not TYPE_CHECKING:  # a type checker that saw a module-level __getattr__ would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("blobby-bridge")
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module 'bridge' has no attribute {name!r}")
        return getattr(import_module(_MODULE_BY_NAME[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
