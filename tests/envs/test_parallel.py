import subprocess
import sys

import pytest

from bridge import BlobbyParallelEnv, InputError
from bridge.policies.spaces import ACTIONS, FEATURE_INDEX
from bridge.sim.physics import State

WITHOUT_PETTINGZOO = """
import pydoc
import sys

sys.modules["pettingzoo"] = None  # makes its import fail

import bridge
from bridge import *

assert "BlobbyParallelEnv" in pydoc.render_doc(bridge, renderer=pydoc.plaintext)
BlobbyEnv().reset()
BlobbyVectorEnv(2).reset()
try:
    BlobbyParallelEnv()
except BridgeError as error:
    print(error)
"""


@pytest.fixture
def pettingzoo_checks():
    """Skips the test where PettingZoo cannot be installed."""
    if sys.version_info >= (3, 15):
        return pytest.importorskip("pettingzoo.test")
    import pettingzoo.test

    return pettingzoo.test


def test_pettingzoo_api_and_seed_checks_pass(pettingzoo_checks):
    pettingzoo_checks.parallel_api_test(BlobbyParallelEnv(strength=5), num_cycles=2000)
    pettingzoo_checks.parallel_seed_test(lambda: BlobbyParallelEnv(random_starts=0.5))


@pytest.mark.usefixtures("pettingzoo_checks")
def test_both_agents_observe_themselves_on_the_left():
    env = BlobbyParallelEnv(episode="match", frame_skip=2)
    env.reset(seed=0)
    observations, *_ = env.step(dict.fromkeys(env.agents, ACTIONS.index("right")))
    left, right = observations["left"], observations["right"]
    own_x = FEATURE_INDEX["own_x"]
    assert left[own_x] == right[own_x] == pytest.approx(0.09)
    serve_flags = [FEATURE_INDEX["serving"], FEATURE_INDEX["opponent_serving"]]
    assert left[serve_flags].tolist() == [1, 0]
    assert right[serve_flags].tolist() == [0, 1]


@pytest.mark.usefixtures("pettingzoo_checks")
def test_points_is_rejected_for_rally_episodes():
    with pytest.raises(InputError, match="points=3 has no effect"):
        BlobbyParallelEnv(points=3)


def test_only_parallel_env_fails_without_pettingzoo():
    process = subprocess.run([sys.executable, "-c", WITHOUT_PETTINGZOO], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert "PettingZoo, which is not installed" in process.stdout
    assert "does not yet support Python 3.15" in process.stdout


@pytest.mark.usefixtures("pettingzoo_checks")
def test_state_is_in_its_space_and_supersuit_can_skip_frames():
    import supersuit

    env = supersuit.frame_skip_v0(BlobbyParallelEnv(), 2)
    env.reset(seed=0)
    env.step({"left": 2, "right": 1})
    assert env.unwrapped.state_space.contains(env.state())
    assert env.state()[State._fields.index("left_x")] == 200 + 6 * 4.5


@pytest.mark.usefixtures("pettingzoo_checks")
@pytest.mark.parametrize("actions", [{"left": 1, "right": 6}, {"left": 2.9, "right": 1}, {"left": 1}])
def test_invalid_actions_are_rejected(actions):
    env = BlobbyParallelEnv()
    env.reset()
    with pytest.raises(InputError, match="action"):
        env.step(actions)
