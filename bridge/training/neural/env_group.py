"""Creates the environments of an opponent pool."""

from typing import NamedTuple

import numpy as np

from bridge.core.players import Script
from bridge.envs.episode_kernel import AGENT, OPPONENT
from bridge.envs.episodes import EpisodeBatch, EpisodeConfig
from bridge.lua.loading import require_loadable
from bridge.policies.networks import NativeNetwork
from bridge.sim.simulated_version import SimulatedVersion
from bridge.training.learner import TrainingContext
from bridge.training.neural.compiled_policy import LUA_POLICY, compile_policy
from bridge.training.neural.config import NeuralConfig
from bridge.training.neural.pool_config import FixedBot, PoolConfig, SelfPlayGroup
from bridge.training.neural.rollout_kernel import ROLLOUT_ASSIGNMENT, CompiledPolicy

ENVS_PER_TASK = 64  # the unit of work of a thread; against a Lua bot, a task must start at a multiple of it
MAX_SERVE_FRAMES = 450  # a player who has not served by then loses the point
START_STATE_EPISODE_FRAMES = 240  # the length of an episode that begins at a stored start state
_MAX_ENV_SEED = 2**31 - 1


class EnvGroup(NamedTuple):
    """A batch of environments, and the ROLLOUT_ASSIGNMENT record of each."""

    episodes: EpisodeBatch
    assignments: np.ndarray


class EnvGroupFactory:
    """Creates environments that are seeded from `rng` and reset."""

    def __init__(
        self, config: NeuralConfig, pool_config: PoolConfig, context: TrainingContext, rng: np.random.Generator
    ) -> None:
        self._config = config
        self._pool_config = pool_config
        self._context = context
        self._rng = rng

    def create_self_play_envs(self, group: SelfPlayGroup) -> EnvGroup:
        """Return the environments of `group`."""
        envs = self._create_envs(group, group.env_count, opponent_is_network=True)
        envs.episodes.env_states["tracks_ball"][:, OPPONENT] = self._config.tracks_ball
        envs.assignments["reaction_delay"] = np.resize(group.reaction_delays, group.env_count)
        envs.assignments["blocks"] = group.blocks
        envs.assignments["duels"] = group.duels
        envs.episodes.restart(np.ones(group.env_count, bool))
        return envs

    def create_fixed_bot_envs(self, bot: FixedBot, env_count: int) -> tuple[EnvGroup, CompiledPolicy]:
        """Return environments against `bot`, and the policy that the kernel takes for it.

        Raises:
            InputError: The bot would not load in its game version.
        """
        script = bot.player
        assert isinstance(script, Script), "the opponent's PlayerRole requires a Lua bot"
        require_loadable(script, self._find_version(bot).api_version)
        network = NativeNetwork.from_bot(script)
        if network and network.config.frame_skip == self._config.frame_skip:  # another one would change its play
            envs = self._create_envs(bot, env_count, opponent_is_network=True)
            envs.episodes.env_states["tracks_ball"][:, OPPONENT] = network.config.tracks_ball
            policy = compile_policy(network.layers, network.config.temperature)
        else:
            envs = self._create_envs(bot, env_count, opponent_is_network=False)
            for env_index in range(env_count):
                envs.episodes.load_opponent(env_index, script)
            policy = LUA_POLICY
        envs.episodes.restart(np.ones(env_count, bool))
        return envs, policy

    def _find_version(self, opponent: SelfPlayGroup | FixedBot) -> SimulatedVersion:
        return SimulatedVersion.find_for_game(opponent.game or self._context.engine.binary_path)

    def _create_envs(self, opponent: SelfPlayGroup | FixedBot, env_count: int, opponent_is_network: bool) -> EnvGroup:
        config = self._config
        episode_config = EpisodeConfig(
            frame_skip=config.frame_skip,
            strength=list(opponent.strengths) if isinstance(opponent, FixedBot) else config.training_strengths,
            court="random",
            random_starts=config.random_starts,
            # The tasks against snapshots start at any index, so their copies of the rules cannot share a LuaJIT state.
            jit=config.jit and not opponent_is_network,
        )
        episodes = EpisodeBatch(
            episode_config,
            self._find_version(opponent),
            env_count,
            opponent_is_network,
            ENVS_PER_TASK,
            self._context.rules,
        )
        episodes.diagnostics = self._context.diagnostics
        episodes.lua_runtimes = self._context.lua_runtimes
        for env_index, seed in enumerate(self._rng.integers(1, _MAX_ENV_SEED, env_count).tolist()):
            episodes.seed_env(env_index, seed)

        assignments = np.zeros(env_count, ROLLOUT_ASSIGNMENT)
        assignments["env_index"] = np.arange(env_count)
        # Evenly spread, so that the first n environments have the same share for any n.
        replay_counts = np.round(np.arange(env_count + 1) * self._pool_config.start_state_share)
        assignments["replays_start_states"] = np.diff(replay_counts) > 0

        env_states = episodes.env_states
        max_frames = np.where(assignments["replays_start_states"], START_STATE_EPISODE_FRAMES, config.max_frames)
        env_states["max_frames"] = max_frames
        # If truncation came before the serve limit, not serving would cost nothing.
        env_states["serve_limit"] = np.minimum(MAX_SERVE_FRAMES, max_frames)
        env_states["tracks_ball"][:, AGENT] = config.tracks_ball
        env_states["long_rally_probability"] = opponent.long_rally_probability
        if self._pool_config.mixes_match_starts:
            env_states["random_starts"][::2] = 0
        return EnvGroup(episodes, assignments)
