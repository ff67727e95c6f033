"""The handicap of game 1.1.x has its own generator, which each reset seeds."""

from bridge.envs.gym import BlobbyEnv
from bridge.envs.parallel import BlobbyParallelEnv


def get_handicap_states(env):
    return env.core.episodes._player_states["minstd_state"][0].tolist()


def test_each_seed_gives_each_player_its_own_reproducible_generator(installation):
    env = BlobbyEnv(game=installation.binary, strength=13)
    states = []
    for seed in [*range(50), 0]:
        env.reset(seed=seed)
        states += get_handicap_states(env)
    assert len(set(states)) == 100
    assert states[-2:] == states[:2]


def test_each_reset_of_the_parallel_environment_continues_with_a_new_generator(installation):
    env = BlobbyParallelEnv(game=installation.binary, strength=13)
    env.reset(seed=1)
    states = set()
    for _ in range(50):
        env.reset()
        states.update(get_handicap_states(env))
    assert len(states) == 100
