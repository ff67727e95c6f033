"""The league's config keys, and the opponent pool that they describe."""

import math
from pathlib import Path
from typing import Annotated

from pydantic import Field

from bridge.core.config import Fraction, PositiveInteger
from bridge.core.versions import get_api_version
from bridge.game.installation import list_installations
from bridge.training.config import PlayerRole
from bridge.training.learner import TrainingContext
from bridge.training.neural.config import OPPONENT_PURPOSE
from bridge.training.neural.pool_config import FixedBot, FixedBotGroup, NetworkSource, PoolConfig, SelfPlayGroup
from bridge.training.neural.ppo import PPOUpdateConfig

# The fractions of `envs` that go to special opponents.
LONG_RALLY_SHARE = 0.06  # otherwise the agent never meets the frames that game 1.1.x skips in a long rally
DELAYED_SHARE = 0.14  # equal players rally for minutes; a delayed opponent shows which shots leave no time
BLOCKING_SHARE = 0.08  # otherwise both sides converge to flat shots from the back, which a blocker returns
DUELLING_SHARE = 0.12  # otherwise the agent assumes that nobody contests a smash
LATEST_EXPLOITER_SHARE = 0.1

REACTION_DELAYS = (3, 5, 7, 9, 12, 15)  # of the delayed opponent, in steps
DELAYING_STRENGTHS = (16, 17, 18)  # delay a fixed bot on game 1.1.x; on game 1.0 every handicap does
FIXED_BOT_LONG_RALLY_PROBABILITY = 0.3  # on game 1.1.x
FIXED_BOT_SAMPLE_WEIGHT = 2  # Lua is slow, so their samples are few


class LeagueConfig(PPOUpdateConfig):
    """The keys of `learner: league`.

    Attributes:
        self_play: Of the environments with no special opponent, the fraction against the current policy. The rest
            play the snapshots.
        lua_games: The environments, beside `envs`, against the bots of `opponent` on every installed game.
        exploiter_share: The fraction of the rollouts that train the exploiter.
        drill_share: The fraction of the environments whose episodes begin at stored start states.
        kept_share: The fraction of the samples that is learned from: those with the largest absolute advantages.
    """

    description = "the league"

    tracks_ball: bool = True
    self_play: Fraction = 0.5
    lua_games: Annotated[PositiveInteger, Field(le=1024)] = 96
    exploiter_share: Annotated[Fraction, Field(le=0.5)] = 0.2
    drill_share: Fraction = 0.7
    kept_share: Annotated[Fraction, Field(gt=0)] = 0.25

    @property
    def max_env_count(self) -> int:
        return self.envs + (self.lua_games if self.opponent else 0)

    @property
    def max_batch_size(self) -> int:
        return math.ceil(self.kept_share * super().max_batch_size)

    def find_inactive_keys(self) -> dict[str, str]:
        inactive_keys = super().find_inactive_keys()
        if not self.opponent:
            inactive_keys["lua_games"] = "without an opponent"
        if not self.opponent and self.tracks_ball:
            inactive_keys["strengths"] = "in self-play with tracks_ball, in which neither player has a handicap"
        if self.drill_share == 1:
            inactive_keys["max_frames"] = "with drill_share=1, since a drill has a fixed length"
        return inactive_keys

    def list_player_roles(self) -> list[PlayerRole]:
        return super().list_player_roles() + self._list_fixed_bot_roles()

    def create_pool_config(self, context: TrainingContext) -> PoolConfig:
        groups: list[SelfPlayGroup | FixedBotGroup] = [*self._create_self_play_groups()]
        if bots := [self._create_fixed_bot(role, context) for role in self._list_fixed_bot_roles()]:
            groups.append(FixedBotGroup(self.lua_games, bots, FIXED_BOT_SAMPLE_WEIGHT))
        return PoolConfig(
            groups,
            exploiter_group=SelfPlayGroup(self.envs, name="itself, for its exploiter"),
            start_state_share=self.drill_share,
            mixes_match_starts=True,
        )

    def _create_self_play_groups(self) -> list[SelfPlayGroup]:
        """Divide `envs`. They simulate game 1.1.x if it is installed, since only that has the long-rally handicap."""
        versions = (installation.version for installation in list_installations())
        game = next((version for version in versions if get_api_version(version).is_v1_1), None)
        long_rally_count = round(LONG_RALLY_SHARE * self.envs) if game else 0
        special_groups = [
            SelfPlayGroup(long_rally_count, name="itself when tired", game=game, long_rally_probability=1),
            SelfPlayGroup(
                round(DELAYED_SHARE * self.envs), name="itself when late", game=game, reaction_delays=REACTION_DELAYS
            ),
            SelfPlayGroup(round(BLOCKING_SHARE * self.envs), name="itself when blocking", game=game, blocks=True),
            SelfPlayGroup(round(DUELLING_SHARE * self.envs), name="itself when duelling", game=game, duels=True),
            SelfPlayGroup(round(LATEST_EXPLOITER_SHARE * self.envs), NetworkSource.LATEST_EXPLOITER, game=game),
        ]
        remaining_count = self.envs - sum(group.env_count for group in special_groups)
        current_policy_count = round(self.self_play * remaining_count)
        return [
            *special_groups,
            SelfPlayGroup(current_policy_count, NetworkSource.CURRENT_POLICY, game=game),
            SelfPlayGroup(remaining_count - current_policy_count, NetworkSource.PRIORITIZED_SNAPSHOTS, game=game),
        ]

    def _list_fixed_bot_roles(self) -> list[PlayerRole]:
        """Return each `opponent` on each installed game."""
        versions: list[str | None] = [installation.version for installation in list_installations()]
        references = dict.fromkeys(self.opponent)
        return [
            PlayerRole(reference, OPPONENT_PURPOSE, version)
            for version in versions or [None]
            for reference in references
        ]

    def _create_fixed_bot(self, role: PlayerRole, context: TrainingContext) -> FixedBot:
        is_v1_1 = role.game is not None and get_api_version(role.game).is_v1_1
        return FixedBot(
            name=f"{Path(role.reference).stem} {role.game or ''}".strip(),
            player=context.players[role.key],
            strengths=[*self.training_strengths, *(DELAYING_STRENGTHS if is_v1_1 else ())],
            game=role.game,
            long_rally_probability=FIXED_BOT_LONG_RALLY_PROBABILITY if is_v1_1 else 0,
        )
