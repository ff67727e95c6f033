"""The description of an opponent pool: which opponents get how many environments, and under which conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from bridge.core.files import OptionalPath
from bridge.core.players import Player

# Opponent names, as stored in the columns of curve.csv.
SELF_NAME = "itself"
SNAPSHOT_NAME = "past selves"
EXPLOITER_SNAPSHOT_NAME = "exploiters"
LATEST_EXPLOITER_NAME = "latest exploiter"


class NetworkSource(Enum):
    """Where a SelfPlayGroup gets its opponents. Until the pool has a snapshot, each is the current policy."""

    CURRENT_POLICY = auto()
    RECENT_SNAPSHOTS = auto()  # a few in each rollout, with a weight that grows linearly from oldest to newest
    PRIORITIZED_SNAPSHOTS = auto()  # one for each environment, with a weight that grows with its difficulty
    LATEST_EXPLOITER = auto()


@dataclass(frozen=True)
class SelfPlayGroup:
    """Environments whose opponent is a version of the agent.

    Attributes:
        env_count: The number of environments.
        source: Which version plays.
        name: The name under which results against the current policy are logged.
        game: The installation whose version is simulated. None is that of the training's engine.
        reaction_delays: Steps for which the opponent repeats its action after each touch of the agent. The
            environments cycle through the values.
        blocks: The opponent is made to jump at the net while the agent has the ball.
        duels: The opponent is made to go to the net and jump with the agent, when that has the ball there.
        long_rally_probability: The probability that an episode begins with the handicap of a long rally, in which
            game 1.1.x skips frames of both players.
    """

    env_count: int
    source: NetworkSource = NetworkSource.CURRENT_POLICY
    name: str = SELF_NAME
    game: OptionalPath = None
    reaction_delays: Sequence[int] = (0,)
    blocks: bool = False
    duels: bool = False
    long_rally_probability: float = 0.0


@dataclass(frozen=True)
class FixedBot:
    """An opponent that does not learn: a Lua bot, or an exported network, which is evaluated without Lua.

    Attributes:
        name: The name under which results are logged.
        player: The bot.
        strengths: Each episode draws one of these handicaps.
        game: As in SelfPlayGroup.
        long_rally_probability: As in SelfPlayGroup.
    """

    name: str
    player: Player
    strengths: Sequence[int]
    game: OptionalPath = None
    long_rally_probability: float = 0.0


@dataclass(frozen=True)
class FixedBotGroup:
    """Environments that each rollout divides among fixed bots, with a weight that grows with a bot's difficulty.

    Attributes:
        env_count: The number of environments. Each of several bots gets at most half of them.
        bots: The opponents.
        sample_weight: The factor that a learner which balances its opponents applies to these advantages.
    """

    env_count: int
    bots: Sequence[FixedBot]
    sample_weight: float = 1.0


@dataclass(frozen=True)
class PoolConfig:
    """The content of an opponent pool.

    Attributes:
        groups: The environments in which the agent trains.
        exploiter_group: The environments in which an exploiter trains against the agent, if there is one. The
            snapshots then alternate between the agent and the exploiter.
        start_state_share: The fraction of each group's environments whose episodes begin at stored start states.
        mixes_match_starts: Every other environment ignores `random_starts`, and begins as a match does.
    """

    groups: Sequence[SelfPlayGroup | FixedBotGroup]
    exploiter_group: SelfPlayGroup | None = None
    start_state_share: float = 0.0
    mixes_match_starts: bool = False
