"""The Gymnasium environment, in which one agent plays against a given opponent."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium

from bridge.core.engine import MAX_SERVE_FRAMES
from bridge.envs.controls import OpponentControl
from bridge.envs.core import (
    METADATA,
    Action,
    EnvCore,
    Game,
    Image,
    Info,
    Observation,
    RenderMode,
    create_action_space,
    create_observation_space,
    parse_action,
    reject_unknown_options,
)
from bridge.envs.episode_kernel import AGENT
from bridge.envs.episodes import Court, EpisodeKind, ObservationType, create_episode_config
from bridge.envs.opponents import Opponents
from bridge.sim import envs as _registration  # noqa: F401
from bridge.sim.physics import State


class BlobbyEnv(OpponentControl, gymnasium.Env[Observation, Action]):
    """Blobby Volley 2 for one agent, which always observes itself in the left court.

    ## Action space

    `Discrete(6)`. An action is held for `frame_skip` frames. Right is toward the net.

    | index | keys           |
    |-------|----------------|
    | 0     | left           |
    | 1     | none           |
    | 2     | right          |
    | 3     | jump and left  |
    | 4     | jump           |
    | 5     | jump and right |

    ## Observation space

    `Box(-8, 8, (17,), float32)`. It holds only what a Lua bot can perceive, so any policy can be exported. Each item
    is (value - center) / scale, clipped. The court is 800 pixels wide, and y points up.

    | index  | value                                                      | center   | scale |
    |--------|------------------------------------------------------------|----------|-------|
    | 0, 1   | the ball's x and y                                         | 400      | 200   |
    | 2, 3   | the ball's velocity in x and y                             | 0        | 8     |
    | 4, 5   | the agent's x and y                                        | 200      | 100   |
    | 6      | the change in the agent's y since the last frame           | 0        | 8     |
    | 7, 8   | the opponent's x and y                                     | 600, 200 | 100   |
    | 9, 10  | the change in the opponent's x and y                       | 0        | 8     |
    | 11, 12 | the ball's x and y minus the agent's                       | 0, 100   | 100   |
    | 13     | the agent's consecutive touches                            | 0        | 2     |
    | 14, 15 | 1 during the agent's serve; 1 during the opponent's        | 0        | 1     |
    | 16     | 1 once the ball has been observed to lag in this rally     | 0        | 1     |

    ## Rewards

    1 for a rally won, -1 for a rally lost, and else 0, whatever the rules score for it.

    ## Episodes

    An episode is one rally, which either side serves, or a match from 0:0. It terminates with its last point, and is
    truncated after `max_frames` frames. A player who does not serve within `serve_limit` frames loses the point.

    ## Info

    | key        | NumPy value                                                   |
    |------------|---------------------------------------------------------------|
    | `score`    | the agent's points, then the opponent's                       |
    | `opponent` | the opponent's index in the list of opponents                 |
    | `cause`    | the `PointCause` of a rally that ended in this step, or else 0 |

    Args:
        opponent: "random", any Lua bot, any policy in Python, or a list of these from which each episode draws one.
        render_mode: None, "rgb_array", or "human", which shows each step in a window at the game's speed.
        game: The installation whose version is simulated.
        frame_skip: The number of frames for which an action is held.
        strength: The handicap of both players, from 0 to 25. From a list, each episode draws one.
        court: The agent's side: "left", "right" or "random".
        episode: "rally" or "match".
        points: The score that wins a match, by default 15. Only with `episode="match"`.
        max_frames: The frame limit of an episode, by default 10,000 for a rally and 1,000,000 for a match.
        serve_limit: The number of frames within which a player must serve.
        random_starts: The probability that a rally starts with the ball in mid-air. Only with `episode="rally"`.
        rules: The name of rules, such as "side_out", or a rules file. By default, the game's default rules.
        jit: Whether Lua opponents and rules run on LuaJIT where they pass a probe.
        obs_type: "features", or "pixels" for a `Box(0, 255, (84, 84), uint8)` with an image of the same perception.

    Raises:
        InputError: If an argument is invalid, or would have no effect.
    """

    metadata = METADATA

    def __init__(
        self,
        opponent: Opponents = "random",
        render_mode: RenderMode | None = None,
        game: Game = None,
        *,
        frame_skip: int = 3,
        strength: int | Sequence[int] = 0,
        court: Court = "left",
        episode: EpisodeKind = "rally",
        points: int | None = None,
        max_frames: int | None = None,
        serve_limit: int = MAX_SERVE_FRAMES,
        random_starts: float = 0.0,
        rules: str | Path | None = None,
        jit: bool = True,
        obs_type: ObservationType = "features",
    ) -> None:
        config = create_episode_config(
            frame_skip=frame_skip,
            strength=strength,
            court=court,
            episode=episode,
            points=points,
            max_frames=max_frames,
            serve_limit=serve_limit,
            random_starts=random_starts,
            jit=jit,
            obs_type=obs_type,
        )
        self.core = EnvCore(1, opponent, config, game, render_mode, rules)
        self.observation_space = create_observation_space(config)
        self.action_space = create_action_space()
        self.render_mode = render_mode
        self.metadata = self.core.get_metadata()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """Start an episode. The same `seed` repeats it; with None, a Lua opponent keeps its state."""
        reject_unknown_options(options)
        super().reset(seed=seed)
        core = self.core
        if seed is None and not core.episodes.reset_required_message:
            core.restart(core.all_envs_mask)
        else:
            core.reset(self.np_random, core.all_envs_mask)
        return core.copy_observations(AGENT)[0], core.create_info(0)

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, Info]:
        """Hold `action` for `frame_skip` frames. Return the observation, reward, terminated, truncated and info."""
        core = self.core
        episodes = core.episodes
        episodes.actions[AGENT, 0] = parse_action(action)
        core.step()
        observation = core.copy_observations(AGENT)[0] if core.has_pixels else episodes.first_observation.copy()
        return (
            observation,
            episodes.rewards.item(0),
            episodes.terminated.item(0),
            episodes.truncated.item(0),
            core.create_info(0),
        )

    @property
    def state(self) -> State:
        """The true state in court coordinates, in which y points down. For inspection only; see `get_state`."""
        return self.core.episodes.get_state(0)

    def render(self) -> Image | None:  # type: ignore[override]
        """Return an RGB image of the true state if `render_mode` is "rgb_array"."""
        return self.core.render_frame(0)
