import re

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from Xlib import X

from bridge import BlobbyEnv, BlobbyVectorEnv, BridgeError, InputError
from bridge.game.display import get_user_display
from bridge.game.xlib import connect_to_display
from bridge.policies.spaces import ACTIONS, FEATURE_INDEX, denormalize_feature
from tests.helpers import create_chaser, wait_until

ACTION_SEQUENCE = np.random.default_rng(0).integers(0, len(ACTIONS), 150).repeat(8)
JUMP_LEFT, JUMP = ACTIONS.index("jump left"), ACTIONS.index("jump")


def jump_toward_ball(observations):
    return JUMP_LEFT + 2 * (observations[:, FEATURE_INDEX["ball_dx"]] > 0)


def collect_observations(env, seed):
    observations = [env.reset(seed=seed)[0]]
    for action in ACTION_SEQUENCE:
        observations.append(env.step(np.full(env.num_envs, action))[0])
    return np.array(observations)


@pytest.mark.parametrize("opponent", ["random", "reduced", jump_toward_ball])
def test_gymnasium_env_checker_passes(installation, opponent):
    options = {"strength": (0, 20), "court": "random", "random_starts": 0.5, "render_mode": "rgb_array"}
    check_env(gymnasium.make("Blobby-v0", opponent=opponent, game=installation.binary, **options).unwrapped)


def test_equal_seeds_give_equal_trajectories_that_differ_between_envs():
    env = gymnasium.make_vec("Blobby-v0", 3, opponent="reduced", strength=13)
    assert env.metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode.NEXT_STEP
    observations = collect_observations(env, seed=1)
    assert np.array_equal(observations, collect_observations(env, seed=1))
    assert not np.array_equal(observations[:, 0], observations[:, 1])


def test_unseeded_trajectories_differ():
    first, second = (collect_observations(BlobbyVectorEnv(3), seed=None) for _ in range(2))
    assert not np.array_equal(first, second)


def test_single_env_equals_vector_env_of_size_one():
    single_env = BlobbyEnv("reduced", court="random")
    vector_env = BlobbyVectorEnv(1, "reduced", court="random")
    assert np.array_equal(single_env.reset(seed=3)[0], vector_env.reset(seed=3)[0][0])
    is_done = False
    episode_count = 0
    for action in ACTION_SEQUENCE:
        expected = (single_env.reset()[0], 0, False, False) if is_done else single_env.step(action)[:4]
        for expected_value, values in zip(expected, vector_env.step([action])[:4], strict=True):
            assert np.array_equal(expected_value, values[0])
        _, _, terminated, truncated = expected
        is_done = terminated or truncated
        episode_count += is_done
    assert episode_count > 3


@pytest.mark.parametrize(("court", "sign"), [("left", 1), ("right", -1)])
def test_reward_is_change_in_score_difference(court, sign):
    env = BlobbyEnv("reduced", court=court, episode="match", points=3)
    rng = np.random.default_rng(1)
    env.reset(seed=1)
    total_reward = 0
    terminated = False
    while not terminated:
        _, reward, terminated, truncated, _ = env.step(rng.integers(JUMP_LEFT, len(ACTIONS)))
        total_reward += reward
        assert total_reward == sign * (env.state.left_score - env.state.right_score)
        assert not truncated
    assert total_reward <= -2


def test_strength_delays_observed_ball(on_1_0):
    def collect_ball_heights(strength):
        env = BlobbyEnv(episode="match", frame_skip=1, strength=strength)
        env.reset(seed=0)
        return [env.step(JUMP)[0][FEATURE_INDEX["ball_y"]] for _ in range(40)]

    true_heights = collect_ball_heights(0)
    delayed_heights = collect_ball_heights(13)
    assert true_heights != delayed_heights
    for frame, height in enumerate(delayed_heights):
        assert height in true_heights[max(0, frame - 13) : frame + 1]


def test_hung_opponent_raises_error_with_its_name():
    env = BlobbyEnv(create_chaser("while true do end", "spinner"), random_starts=1)
    with pytest.raises(BridgeError, match="spinner hung"):
        env.reset(seed=0)


@pytest.mark.parametrize("env_class", [BlobbyEnv, BlobbyVectorEnv])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"court": "rigth"}, "Did you mean 'right'"),
        ({"render_mode": "ansi"}, "unknown render mode 'ansi'"),
        ({"obs_type": "pixel"}, "Did you mean 'pixels'"),
        ({"opponent": []}, "opponent must contain at least one player"),
        ({"points": 15}, "points=15 has no effect with episode='rally'"),
        ({"episode": "match", "random_starts": 0.5}, "random_starts=0.5 has no effect with episode='match'"),
    ],
)
def test_invalid_or_ineffective_option_is_rejected(env_class, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        env_class(**options)


def test_step_before_reset_is_rejected():
    with pytest.raises(BridgeError, match="reset"):
        BlobbyEnv().step(0)


@pytest.mark.parametrize("action", [-1, 6, 2.9, True, [1, 2]])
def test_action_out_of_range_is_rejected(action):
    env = BlobbyEnv()
    env.reset()
    with pytest.raises(InputError, match=re.escape(f"from 0 to 5, not {action}")):
        env.step(action)


def test_vector_reset_rejects_invalid_seeds_and_masks():
    env = BlobbyVectorEnv(2)
    with pytest.raises(InputError, match="seed has 3 items, expected num_envs=2"):
        env.reset(seed=[1, 2, 3])
    with pytest.raises(InputError, match=r"reset_mask has shape \(1,\)"):
        env.reset(options={"reset_mask": [True]})
    with pytest.raises(BridgeError, match="partial reset_mask"):
        env.reset(options={"reset_mask": [True, False]})


@pytest.mark.parametrize("actions", [[1.5, 2.0], 1, [1], [1, 6]])
def test_vector_env_rejects_invalid_actions(actions):
    env = BlobbyVectorEnv(2)
    env.reset()
    with pytest.raises(InputError, match="action"):
        env.step(actions)


@pytest.mark.parametrize("env_class", [BlobbyEnv, BlobbyVectorEnv])
def test_unknown_reset_option_is_rejected(env_class):
    with pytest.raises(InputError, match="unknown reset option 'serve'"):
        env_class().reset(options={"serve": "left"})


def test_changing_an_info_does_not_affect_the_env():
    env = BlobbyVectorEnv(2)
    for array in env.reset(seed=0)[1].values():
        array[:] = 0
    assert env.step([1, 1])[4]["_score"].all()
    assert env.core.all_envs_mask.all()


def test_autoreset_modes_give_the_same_episodes():
    def collect_steps(mode):
        env = BlobbyVectorEnv(1, random_starts=1, autoreset_mode=mode)
        observations = [env.reset(seed=0)[0][0]]
        while len(observations) < 300:
            observation, _, terminated, _, info = env.step([JUMP])
            if terminated[0] and mode == "SameStep":
                assert info["final_info"]["cause"][0] != 0
                observations.append(info["final_obs"][0])
            elif terminated[0] and mode == "disabled":
                observations.append(observation[0])
                with pytest.raises(BridgeError, match=r"reset the environments \[0\]"):
                    env.step([JUMP])
                env.core.restart(terminated)
                observation = env.core.copy_observations(0)
            observations.append(observation[0])
        return np.array(observations[:300])

    expected = collect_steps(gymnasium.vector.AutoresetMode.NEXT_STEP)
    assert np.array_equal(collect_steps("SameStep"), expected)
    assert np.array_equal(collect_steps("disabled"), expected)


def test_pixels_show_the_perceived_positions():
    features = BlobbyEnv(random_starts=1, court="right").reset(seed=4)[0]
    env = gymnasium.make("Blobby-v0", random_starts=1, court="right", obs_type="pixels")
    image = env.reset(seed=4)[0]
    assert image.shape == (84, 84)
    for level, name, body_offset in ((255, "ball", 0), (180, "own", 2), (120, "opponent", 2)):
        x, y = (denormalize_feature(features[None], f"{name}_{axis}")[0] for axis in "xy")
        row, column = np.argwhere(image == level).mean(axis=0) + 0.5
        assert (column, row) == pytest.approx((x * 0.105, (900 - y + body_offset) * 0.105), abs=1)
    check_env(env.unwrapped, skip_render_check=True)


def test_human_mode_shows_a_window_until_close(desktop):
    env = BlobbyEnv(render_mode="human")
    env.reset(seed=0)
    env.step(JUMP)
    display = connect_to_display(get_user_display())
    (window,) = display.screen().root.query_tree().children
    assert any(window.get_image(0, 0, 8, 8, X.ZPixmap, 0xFFFFFF).data)
    env.close()
    wait_until(lambda: not display.screen().root.query_tree().children)
    display.close()


def test_human_mode_warns_once_without_a_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    env = BlobbyEnv(render_mode="human")
    with pytest.warns(UserWarning, match="DISPLAY") as warnings:
        env.reset(seed=0)
        env.step(JUMP)
    assert len(warnings) == 1
