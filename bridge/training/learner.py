"""The interface between the training job and a learner."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from bridge.core.engine import Engine, pin_lua_runtime
from bridge.core.events import LuaRuntime
from bridge.core.players import Player, Script
from bridge.core.runs import RunDirectory
from bridge.training.config import TrainingConfig

Players = Mapping[str, Player]  # by PlayerRole.key
Metrics = dict[str, Any]  # stored and printed as the result's `training`
LuaGenerator = Callable[[Any, Players, str], bytes]  # (config, players, game_version) -> Lua source


@dataclass(frozen=True)
class TrainingContext:
    """What a learner needs besides its config.

    Attributes:
        run: The directory for checkpoints and bot.lua.
        engine: The engine to train on.
        players: The loaded players of `config.list_player_roles()`.
        show_progress: Whether to show a progress bar on stderr.
        jobs: The maximum number of worker processes. None uses all cores.
        rules: The rules script, or None for the default rules.
        diagnostics: The learner counts the errors and unusual terminations of its games here, by message.
        lua_runtimes: The runtime of each Lua bot that played in the training, by name.
    """

    run: RunDirectory
    engine: Engine
    players: Players
    show_progress: bool
    jobs: int | None = None
    rules: Script | None = None
    diagnostics: Counter[str] = field(default_factory=Counter)
    lua_runtimes: dict[str, LuaRuntime] = field(default_factory=dict)

    def prepare_player[PlayerType: Player](self, player: PlayerType) -> PlayerType:
        """Return `player` pinned to its Lua runtime, and record that runtime in `lua_runtimes`."""
        if runtime := self.engine.select_lua_runtime(player):
            self.lua_runtimes[player.name] = runtime
        return pin_lua_runtime(self.engine, player)


@dataclass(frozen=True)
class Learner:
    """A learning method. Each module in `registry.LEARNER_MODULES` defines one as `LEARNER`.

    Attributes:
        config_class: Its config class. `config_class.select_class` may choose a variant.
        generate_script: Returns the Lua script that a training starts with.
        train: Takes the config and a context. Continues from the run's checkpoint, if there is one, and writes
            bot.lua.
        generate_untrained_bot: Returns the bot before any learning, if that differs from `generate_script`.
    """

    config_class: type[TrainingConfig]
    generate_script: LuaGenerator
    train: Callable[[Any, TrainingContext], Metrics]
    generate_untrained_bot: LuaGenerator | None = None
