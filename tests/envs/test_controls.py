"""Saving and restoring an environment, and changing its opponent."""

import numpy as np
import pytest

from bridge import BlobbyEnv, BlobbyVectorEnv, BridgeError, InputError
from bridge.policies.spaces import ACTIONS, denormalize_feature
from tests.helpers import IDLE_BOT, create_bot

ACTION_BATCHES = np.random.default_rng(0).integers(0, len(ACTIONS), (60, 3)).repeat(6, axis=0)
JUMPING_BOT = create_bot("function OnServe() jump() end OnGame, OnOpponentServe = OnServe, OnServe", "jumper")
# Its moves depend on a global, an upvalue and a table that grows.
COUNTING_BOT = create_bot("""local history, calls = {}, 0
function OnGame()
  calls, total = calls + 1, (total or 0) + 3
  history[#history + 1] = calls
  moveto((#history + 2 * calls + total) % 300 + math.random(20))
end
OnServe, OnOpponentServe = OnGame, OnGame""")


def jump_always(observations):
    return np.full(len(observations), ACTIONS.index("jump"))


def collect_steps(env):
    return np.array([np.column_stack(env.step(actions)[:4]) for actions in ACTION_BATCHES])


@pytest.mark.parametrize(
    "options",
    [
        {"opponent": ["random", "champion", jump_always]},
        {"opponent": COUNTING_BOT, "jit": False},
        {"opponent": [COUNTING_BOT, "reduced", "random"], "rules": "side_out"},
    ],
)
def test_set_state_repeats_the_steps_that_followed_get_state(installation, options):
    env = BlobbyVectorEnv(3, game=installation.binary, strength=20, court="random", random_starts=0.5, **options)
    env.reset(seed=1)
    env.step(ACTION_BATCHES[0])
    state = env.get_state()
    expected = collect_steps(env)
    assert expected[..., -2].sum() > 3  # episodes that ended
    assert not np.array_equal(collect_steps(env), expected)
    env.set_state(state)
    assert np.array_equal(collect_steps(env), expected)
    env.reset(seed=2)
    env.set_state(state)
    assert np.array_equal(collect_steps(env), expected)


def test_state_without_lua_moves_to_an_equal_env():
    env, other_env = BlobbyVectorEnv(3, "champion"), BlobbyVectorEnv(3, "champion")
    env.reset(seed=1)
    other_env.set_state(env.get_state())
    assert np.array_equal(collect_steps(other_env), collect_steps(env))


def test_state_that_cannot_be_restored_is_refused():
    env = BlobbyEnv("reduced")
    with pytest.raises(BridgeError, match="reset"):
        env.get_state()
    env.reset(seed=1)
    with pytest.raises(InputError, match="only the environment that saved it"):
        BlobbyEnv("reduced").set_state(env.get_state())
    with pytest.raises(InputError, match="other options"):
        BlobbyEnv("reduced", frame_skip=1).set_state(env.get_state())
    with pytest.raises(InputError, match="result of get_state"):
        env.set_state(env.state)


@pytest.mark.parametrize("new_opponent", [JUMPING_BOT, jump_always])
@pytest.mark.parametrize("old_opponent", [create_bot(IDLE_BOT), lambda observations: np.ones(len(observations))])
def test_new_opponent_plays_from_the_next_episode(old_opponent, new_opponent):
    def is_opponent_jumping_in_episode():
        heights = [denormalize_feature(env.step(1)[0][None], "opponent_y")[0] for _ in range(4)]
        env.reset()
        return max(heights) > 145

    env = BlobbyEnv(old_opponent)
    env.reset(seed=0)
    env.opponent = new_opponent
    assert [is_opponent_jumping_in_episode() for _ in range(3)] == [False, True, True]
    env.set_opponent(old_opponent)
    assert [is_opponent_jumping_in_episode() for _ in range(2)] == [True, False]
