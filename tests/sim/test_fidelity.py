"""The simulator equals the real game."""

import numpy as np
import pytest

import bridge
from bridge.core.engine import GameSetup
from bridge.evaluation.runner import play_game
from experiments.fidelity import compare_engines
from tests.helpers import BUILTIN_BOTS, CHASER, create_bot, load_builtin_bot, replay_states


@pytest.mark.slow
def test_estimate_over_dozens_of_bounces_equals_real_game(real_1_0):
    assert compare_engines(real_1_0.installation, 11_000, seed=32922)["frames"] == 11_000


@pytest.mark.parametrize("strength", [0, 22])
@pytest.mark.slow
def test_every_perceived_value_equals_real_game(installation, strength):
    counts = compare_engines(installation, 12_000, seed=1, strength=strength)
    assert all(counts[case] for case in ("wall", "net side", "net top", "too many touches", "points")), counts


@pytest.mark.parametrize(("bot_index", "strength"), [(0, 0), (1, 13), (2, 25), (3, 18)])
def test_seeded_match_is_equal_on_both_engines(real, sim, bot_index, strength):
    left = load_builtin_bot(real, BUILTIN_BOTS[bot_index])
    right = load_builtin_bot(real, BUILTIN_BOTS[(bot_index + 3) % len(BUILTIN_BOTS)])
    game = GameSetup(left, right, points=2, strength=strength, seed=bot_index, rally_limit=15_000)
    real_result, sim_result = (play_game(engine, game).model_dump(exclude={"seconds"}) for engine in (real, sim))
    assert sim_result == real_result


def test_both_engines_record_equal_keys_that_replay_the_game(real, sim):
    game = GameSetup(load_builtin_bot(real, "axji-0-2"), create_bot(CHASER), points=2, record=True)
    real_keys = play_game(real, game).key_array
    sim_result = play_game(sim, game)
    assert np.array_equal(sim_result.key_array, real_keys)
    final_state = replay_states(real_keys, real.version)[-1]
    assert (len(real_keys), final_state.left_score, final_state.right_score) == sim_result.points[-1]


def test_training_writes_equal_bots_on_both_engines():
    options = {"points": 3, "points_per_game": 2, "seed": 2, "test_games": 0, "strength": 25}
    real_result, sim_result = (bridge.train("deferred", engine=engine, **options) for engine in ("game", "sim"))
    assert sim_result.bot.read_bytes() == real_result.bot.read_bytes()
