"""The config keys that several neural learners share."""

import os
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from bridge.core.config import Config, Fraction, PositiveInteger, PositiveReal, Real, Reference, References
from bridge.core.errors import InputError
from bridge.envs.episodes import Strengths
from bridge.lua.templates import hash_template_files
from bridge.policies.spaces import FEATURES
from bridge.sim.simulated_version import SimulatedVersion
from bridge.training.config import PlayerRole, TrainingConfig
from bridge.training.learner import TrainingContext
from bridge.training.neural.pool_config import FixedBot, FixedBotGroup, NetworkSource, PoolConfig, SelfPlayGroup

LayerSize = Annotated[PositiveInteger, Field(le=4096)]
OPPONENT_PURPOSE = "play in a network's training"
_BYTES_PER_UNIT = 12  # of one sample: an activation, its gradient and a copy


class NeuralConfig(TrainingConfig):
    """Base class of the neural learners' configs.

    Attributes:
        steps: A budget in samples. Training ends with this or with `minutes`.
        learning_rate: Adam's initial learning rate. It falls linearly to a twentieth.
        gamma: The discount factor of one step.
        envs: The number of parallel environments.
        rollout: The steps of each environment between two updates.
        frame_skip: The frames for which an action is held.
        random_starts: The probability that an episode begins with the ball in flight.
        max_frames: The frames after which an episode is truncated.
        tracks_ball: The bot reconstructs the true ball from the handicapped one, so it trains on the true one.
        strengths: Each episode draws one of these handicaps. By default, `strength`.
        self_play: The fraction of the environments in which the agent plays itself.
        start_from: A network whose layer sizes and weights the policy starts with.
        temperature: Of the exported bot's softmax. 0 takes the best action.
    """

    engine: Literal["sim"] = "sim"
    steps: PositiveInteger | None = None
    learning_rate: PositiveReal = 1e-3
    gamma: Fraction = 0.99
    envs: Annotated[PositiveInteger, Field(ge=16, le=65_536)] = 1024
    rollout: PositiveInteger = 32
    frame_skip: PositiveInteger = 3
    random_starts: Fraction = 0.5
    max_frames: PositiveInteger = 1500
    tracks_ball: bool = False
    strengths: Strengths | None = None
    opponent: References = ["reduced"]
    self_play: Fraction = 0.0
    start_from: Reference | None = None
    temperature: Annotated[Real, Field(ge=0)] = 0.0

    @model_validator(mode="after")
    def _validate_budget_and_memory(self) -> Self:
        if not self.steps and not self.minutes:
            raise InputError("the training has no budget: set `steps` or `minutes`")
        sample_count = self.max_env_count * self.rollout
        required_bytes = sample_count * _BYTES_PER_UNIT * (2 * len(FEATURES) + sum(self.hidden_sizes))
        physical_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if required_bytes > physical_bytes:
            raise InputError(
                f"envs times rollout is {sample_count:,} samples at once, which need about "
                f"{required_bytes / 1e9:,.0f} GB; this machine has {physical_bytes / 1e9:.0f} GB"
            )
        return self

    @property
    def hidden_sizes(self) -> list[int]:
        """The sizes of the policy's hidden layers, unless `start_from` gives them."""
        raise NotImplementedError

    @property
    def max_env_count(self) -> int:
        """The number of environments in a rollout, including those beside `envs`."""
        raise NotImplementedError

    @property
    def training_strengths(self) -> list[int]:
        """The handicaps from which each episode draws one."""
        return self.strengths or [self.strength]

    def create_pool_config(self, context: TrainingContext) -> PoolConfig:
        """Return the opponent pool that these keys describe."""
        raise NotImplementedError

    def list_training_opponents(self) -> list[str]:
        """Return the references of the fixed bots that the training plays."""
        return list(self.opponent)

    @classmethod
    def get_budget_keys(cls, values: Mapping[str, Any]) -> set[str]:
        return {"minutes", "steps"}

    @classmethod
    def adjust_defaults(cls, defaults: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
        """A user's `strength` replaces the agent's `strengths`."""
        adjusted = super().adjust_defaults(defaults, overrides)
        if "strength" in overrides:
            adjusted.pop("strengths", None)
        return adjusted

    def find_inactive_keys(self) -> dict[str, str]:
        inactive_keys = super().find_inactive_keys() | {"fps": "on engine sim, which draws nothing"}
        if self.strengths and not self.test_games:
            inactive_keys["strength"] = "with strengths and test_games=0"
        if not any(role.lua_purpose == OPPONENT_PURPOSE for role in self.list_player_roles()):
            inactive_keys["jit"] = "without a Lua opponent"
        return inactive_keys

    def list_player_roles(self) -> list[PlayerRole]:
        roles = super().list_player_roles() + [PlayerRole(reference, OPPONENT_PURPOSE) for reference in self.opponent]
        if self.start_from:
            roles.append(PlayerRole(self.start_from, "be the start_from of a network"))
        return roles

    def hash_input_files(self) -> dict[str, str]:
        return hash_template_files("policies/network")


class MLPConfig(NeuralConfig):
    """The keys of a learner whose policy is an MLP.

    Attributes:
        hidden: The sizes of the hidden layers.
    """

    hidden: Annotated[list[LayerSize], Field(max_length=8)] = [64, 64]

    @property
    def hidden_sizes(self) -> list[int]:
        return self.hidden

    def find_inactive_keys(self) -> dict[str, str]:
        inactive_keys = super().find_inactive_keys()
        if self.start_from:
            inactive_keys["hidden"] = "with start_from, whose network gives the layer sizes"
        return inactive_keys


class SparringConfig(Config):
    """An opponent with environments of its own, beside `envs`.

    Attributes:
        bot: The opponent.
        games: The number of its environments.
        strength: Each episode draws one of these handicaps.
        game: Another installation, whose version these environments simulate.
    """

    bot: Reference
    games: Annotated[PositiveInteger, Field(le=4096)]
    strength: Strengths = [0]
    game: Reference | None = None

    @property
    def role(self) -> PlayerRole:
        return PlayerRole(self.bot, OPPONENT_PURPOSE, self.game)


class FixedPoolConfig(NeuralConfig):
    """The keys of a learner whose opponents have fixed shares of the environments: every learner but the league.

    Of `envs`, the fraction `self_play` goes in equal parts to the current policy and to its snapshots. The rest is
    divided among the entries of `opponent`.

    Attributes:
        sparring: Further opponents, each with its own environments.
    """

    sparring: list[SparringConfig] = []

    @model_validator(mode="after")
    def _require_opponent(self) -> Self:
        if not self.opponent and not self.self_play and not self.sparring:
            raise InputError("the training has no opponent: set opponent, self_play or sparring")
        return self

    @property
    def max_env_count(self) -> int:
        return (self.envs if self.opponent or self.self_play else 0) + sum(entry.games for entry in self.sparring)

    @classmethod
    def adjust_defaults(cls, defaults: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
        """A user's `opponent` replaces the agent's `self_play: 1`, and a user's `self_play=1` its `opponent`."""
        adjusted = super().adjust_defaults(defaults, overrides)
        if _is_pure_self_play(overrides):
            adjusted["opponent"] = []
        elif _is_pure_self_play(defaults) and overrides.get("opponent"):
            del adjusted["self_play"]
        elif _is_pure_self_play(defaults) and "self_play" not in overrides:
            adjusted.setdefault("opponent", [])
        return adjusted

    def find_inactive_keys(self) -> dict[str, str]:
        inactive_keys = super().find_inactive_keys()
        if self.opponent and self.self_play == 1:
            inactive_keys["opponent"] = "with self_play=1; lower self_play, or set test_opponent"
        if not self.opponent and not self.self_play:
            inactive_keys |= dict.fromkeys(("envs", "strengths"), "when all games are those of sparring")
        elif self.tracks_ball and (self.self_play == 1 or not self.opponent):
            inactive_keys["strengths"] = "in self-play with tracks_ball, in which neither player has a handicap"
        if "strengths" in inactive_keys and not self.test_games:
            inactive_keys["strength"] = f"{inactive_keys['strengths']}, and test_games=0"
        return inactive_keys

    def list_player_roles(self) -> list[PlayerRole]:
        return super().list_player_roles() + [entry.role for entry in self.sparring]

    def list_training_opponents(self) -> list[str]:
        return (list(self.opponent) if self.self_play < 1 else []) + [entry.bot for entry in self.sparring]

    def create_pool_config(self, context: TrainingContext) -> PoolConfig:
        groups: list[SelfPlayGroup | FixedBotGroup] = [
            SelfPlayGroup(self._count_envs(self.self_play / 2), NetworkSource.CURRENT_POLICY),
            SelfPlayGroup(self._count_envs(self.self_play / 2), NetworkSource.RECENT_SNAPSHOTS),
        ]
        for reference, weight in Counter(self.opponent).items():
            player = context.players[reference]
            env_count = self._count_envs((1 - self.self_play) * weight / len(self.opponent))
            groups.append(FixedBotGroup(env_count, [FixedBot(player.name, player, self.training_strengths)]))
        for entry in self.sparring:
            player = context.players[entry.role.key]
            version = SimulatedVersion.find_for_game(entry.game or context.engine.binary_path).version
            name = f"{player.name} {version} at {' or '.join(map(str, sorted(set(entry.strength))))}"
            groups.append(FixedBotGroup(entry.games, [FixedBot(name, player, entry.strength, entry.game)]))
        return PoolConfig(groups)

    def _count_envs(self, share: float) -> int:
        """Return this `share` of `envs`. Any share above 0 gets at least one."""
        return max(1, round(share * self.envs)) if share > 0 else 0


def _is_pure_self_play(values: Mapping[str, Any]) -> bool:
    """Return whether the unvalidated `values` have self_play=1."""
    with suppress(TypeError, ValueError):  # validation reports these
        return float(values.get("self_play", 0)) == 1
    return False
