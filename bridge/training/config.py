"""The config keys that all learners share."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import AfterValidator, Field

from bridge.core.config import (
    Config,
    Fps,
    Integer,
    Points,
    PositiveInteger,
    PositiveReal,
    Reference,
    References,
    Seed,
    Strength,
)
from bridge.core.players import Player, Script
from bridge.lua.rules import DEFAULT_RULES

NO_LEARNER = "none"  # the `learner` of a FixedBotConfig
TEST_KEYS = frozenset({"holdout", "test_opponent", "test_games", "test_points", "test_frames"})


class PlayerRole(NamedTuple):
    """A player that a training job needs. The run directory stores a copy of each.

    Attributes:
        reference: The name or path, as written in the config.
        lua_purpose: If the player must be a Lua bot, why. Completes the error message "it cannot ...".
        game: Another installation, among whose built-in bots `reference` is looked up.
        is_code: The file is not a player, but Lua source that is stored and compared like one.
        is_rules: The file is a rules script, which is stored and compared like a player.
    """

    reference: str
    lua_purpose: str = ""
    game: str | None = None
    is_code: bool = False
    is_rules: bool = False

    @property
    def key(self) -> str:
        """The player's key in `TrainingContext.players` and in the manifest."""
        return f"{self.reference} of {self.game}" if self.game else self.reference


def _normalize_rules(reference: str | None) -> str | None:
    return None if reference and reference.lower() == DEFAULT_RULES else reference


class TrainingConfig(Config):
    """Base class of the learner configs. A subclass has exactly the keys that its learner uses.

    Attributes:
        learner: The learning method: `tabular`, `linear`, `dqn`, `reinforce`, `ppo`, `league` or `imitation`.
        engine: The engine to train on.
        jit: Whether the bots in training on sim run on LuaJIT where they pass a probe.
        opponent: The bots to train against.
        holdout: Bots to test against, but not to train against.
        strength: The handicap of both bots, from 0 (none) to 25.
        rules: The name or path of the rules for the training and the test. By default, the game's default rules.
        fps: Draw the real game and cap its frame rate.
        minutes: A budget in wall time.
        seed: The seed from which all other seeds of the run are derived.
        test_opponent: The opponent of the final test. By default, each `opponent`.
        test_games: The number of games in the final test. 0 skips the test.
        test_points: The score that wins a test game.
        test_frames: The number of frames after which a test game is stopped.
    """

    description: ClassVar[str] = "this learner"  # names the learner in error messages

    learner: Annotated[str, AfterValidator(str.lower)]
    engine: Literal["game", "sim"] = "game"
    jit: bool = True
    opponent: Annotated[References, Field(min_length=1)] = ["reduced"]
    holdout: References = []
    strength: Strength = 13
    rules: Annotated[Reference | None, AfterValidator(_normalize_rules)] = None
    fps: Fps | None = None
    minutes: PositiveReal | None = None
    seed: Seed = 0
    test_opponent: Reference | None = None
    test_games: Annotated[Integer, Field(ge=0)] = 2
    test_points: Points = 20
    test_frames: PositiveInteger | None = None

    @classmethod
    def select_class(cls, values: Mapping[str, Any]) -> type[TrainingConfig]:
        """Return the config class for the learner variant that the unvalidated `values` select."""
        return cls

    @classmethod
    def get_budget_keys(cls, values: Mapping[str, Any]) -> set[str]:
        """Return the keys that each end a training. Overriding one clears the others in the agent's config."""
        return {"minutes"}

    @classmethod
    def adjust_defaults(cls, defaults: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
        """Return `defaults`, an agent's config, without the values that would cancel the effect of `overrides`."""
        return dict(defaults)

    def find_inactive_keys(self) -> dict[str, str]:
        """Return the keys that have no effect because of the value of another key.

        Returns:
            For each key, the condition that completes the error message "KEY has no effect ...", such as
            "without a teacher".
        """
        inactive_keys = {} if self.test_games else dict.fromkeys(TEST_KEYS - {"test_games"}, "with test_games=0")
        if self.engine == "game":
            inactive_keys["jit"] = "with engine=game, which has its own Lua"
        return inactive_keys

    def dump_active_values(self) -> dict[str, Any]:
        """Return the keys that affect what is learned and are not None, for the header of a generated bot."""
        return self.model_dump(exclude={"jit", *self.find_inactive_keys()}, exclude_none=True)

    def list_player_roles(self) -> list[PlayerRole]:
        """Return all players that the job must load."""
        references = (*self.opponent, *self.holdout, self.test_opponent)
        rules_roles = [PlayerRole(self.rules, is_rules=True)] if self.rules else []
        return [PlayerRole(reference) for reference in references if reference] + rules_roles

    def get_rules(self, players: Mapping[str, Player]) -> Script | None:
        """Return the rules script among the loaded `players`, or None for the default rules."""
        if not self.rules:
            return None
        stored = players[self.rules]
        return Script(stored.name, stored.source, self.rules)

    def get_base_bot(self) -> str | None:
        """Return the reference of the bot that the agent is derived from, if there is one."""
        return None

    def requires_confirmation(self) -> bool:
        """Return whether the learner writes candidate.lua, which must beat the base bot to become bot.lua."""
        return False

    def requires_gauntlet(self) -> bool:
        """Return whether the gauntlets of the candidate and the base bot count in the confirmation."""
        return False

    def get_no_gain_hint(self) -> str:
        """Return a sentence to append to the verdict if learning did not help."""
        return ""

    def hash_input_files(self) -> dict[str, str]:
        """Return the SHA-256 of each template or other file that affects the result, by its description."""
        return {}


class FixedBotConfig(TrainingConfig):
    """The config of a sweep condition that tests an existing `bot` and trains nothing."""

    description = "a bot that is not trained"

    learner: str = NO_LEARNER
    bot: Reference

    def find_inactive_keys(self) -> dict[str, str]:
        return super().find_inactive_keys() | dict.fromkeys(("minutes", "fps", "jit"), f"on {self.description}")

    def list_player_roles(self) -> list[PlayerRole]:
        return [*super().list_player_roles(), PlayerRole(self.bot)]
