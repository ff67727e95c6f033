"""Every config key of every learner either changes the run or is refused."""

import hashlib
import json
import re
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pytest

import bridge
from bridge.core.errors import InputError
from bridge.core.runs import RunDirectory
from bridge.training.config import TEST_KEYS, FixedBotConfig, TrainingConfig
from bridge.training.job_runner import JobRequest, create_job
from bridge.training.registry import list_builtin_configs, load_learner, read_agent_config
from tests.helpers import CHASER, ROOT

COMMON = {"seed": 1, "opponent": "axji-0-2", "engine": "sim", "test_games": 0}
SHORT_TEST = {"test_games": 1, "test_points": 2}
TABULAR = COMMON | {"points": 12}
TUNING = COMMON | {"rallies": 60, "base": "Union"}
NEURAL = COMMON | {"envs": 32, "rollout": 64, "steps": 8_000}
MLP = NEURAL | {"hidden": [8]}
IMITATION = COMMON | {"teacher": "Union", "frames": 4_000}
NETWORK_STUDENT = IMITATION | {"hidden": [8], "updates": 20}
WEAK_BASE = {"base": "weak.lua"}  # it loses points, and has a waiting position in its serve
WEAK_BOT = """function OnServe(ready) moveto(195) if ready then jump() end end
function OnOpponentServe() moveto(130) end
function OnGame() moveto(ballx() - 20) end
"""

# An agent, and overrides that make its training short.
VARIANTS = {
    "pure": ("pure", TABULAR),
    "flappy": ("flappy", TABULAR),
    "landing": ("landing", TABULAR),
    "landing with imitation advice": ("landing", TABULAR | {"teacher": "Union"}),
    "landing with bonus advice": ("landing", TABULAR | {"teacher": "Union", "advice": "bonus"}),
    "minimax": ("minimax", TABULAR | {"initial_q": 1}),  # with 0, all state values would stay 0 in so few points
    "deferred": ("deferred", TABULAR | WEAK_BASE),
    "standard": ("standard", TABULAR | WEAK_BASE),
    # Discounted by 0.7 in each frame of a rally, the reward for a point would be lost to rounding.
    "deferred with greedy tuning": ("deferred", TUNING | {"base": "axji-0-2", "hold": "rally", "gamma": 0.999}),
    "contextual": ("contextual", TUNING | {"deviation_cost": 0, "confirm": False}),
    "contextual without macro-actions": ("contextual", TUNING | {"macro_actions": False, "rallies": 200}),
    "linear": ("linear", NEURAL | {"features": 8}),
    "dqn": ("dqn", MLP),
    "reinforce": ("reinforce", MLP),
    "ppo": ("ppo", MLP),
    "ppo by self-play": ("ppo", MLP | {"opponent": []}),
    "exploiter": ("exploiter", NEURAL),
    "champion": ("champion", MLP | {"steps": 60_000, "lua_games": 4}),
    "clone": ("clone", NETWORK_STUDENT),
    "clone of a recording": (
        "clone",
        COMMON | {"recording": "first.npz", "hidden": [8], "updates": 20, "opponent": None},
    ),
    "dagger": ("dagger", NETWORK_STUDENT | {"rounds": 2}),
    "offline": ("offline", NETWORK_STUDENT),
    "tree": ("tree", IMITATION | {"rounds": 2}),
    "nearest": ("nearest", IMITATION | {"rounds": 2, "prototypes": 20}),
}

# For each key, candidate values. The first that differs from the variant's own is tried.
CHANGED_VALUES = {
    "actions": ["all", "waiting"],
    "advice": ["bonus", "imitation"],
    "advice_bonus": [7],
    "advice_points": [1],
    "annotate": [False],
    "base": ["chaser.lua"],
    "buffer": [1],
    "caution": [5],
    "clip": [0.0],
    "confidence": [0.5],
    "confirm": [True, False],
    "deviation_cost": [5],
    "drill_share": [0],
    "engine": ["game"],
    "entropy": [0.5],
    "envs": [48],
    "epochs": [3],
    "epsilon": [0.9],
    "eval_interval": [7],
    "eval_rallies": [3],
    "exploiter_share": [0],
    "exploration": ["thompson", "greedy"],
    "features": [5],
    "fps": [1000],
    "frame_skip": [2],
    "frames": [3_000],
    "gae_lambda": [0.5],
    "gamma": [0.5],
    "gauntlet": [True],
    "greed": [0.1],
    "hidden": [[5]],
    "hold": ["rally", "frame"],
    "holdout": ["hyp014"],
    "idle_serve_frames": [0],
    "imitation_runs": [1],
    "initial_q": [-50],
    "jit": [False],
    "kept_share": [1],
    "learn_from": ["rewards", "actions"],
    "learner": ["reinforce", "dqn"],
    "learners": [3],
    "learning_rate": [0.03],
    "learning_rate_decay": [0.9],
    "least_entropy": [5],
    "leaves": [3],
    "lose_reward": [-3],
    "lua": ["reward.lua"],
    "lua_games": [8],
    "macro_actions": [True, False],
    "max_frames": [60],
    "minibatch": [64],
    "minutes": [1e-9],
    "moveto_calls": ["all"],
    "opponent": ["hyp014"],
    "parameters": [{"bonus": 1}],
    "points": [3],
    "points_per_game": [2],
    "positions": [[100, 200]],
    "prototypes": [9],
    "pupil": ["tree", "nearest"],
    "rallies": [3],
    "random_starts": [1],
    "recording": ["second.npz"],
    "rollout": [16],
    "rounds": [3],
    "rules": ["jumping_jack"],
    "seed": [2],
    "selection": ["literal"],
    "self_play": [0.25],
    "sparring": [[{"bot": "hyp014", "games": 2}]],
    "start_from": ["network.lua"],
    "step_reward": [-3],
    "steps": [100],
    "strength": [22],
    "strengths": [[22]],
    "teacher": ["hyp014"],
    "temperature": [2],
    "template": ["standard", "deferred"],
    "test_frames": [1],
    "test_games": [2],
    "test_opponent": ["hyp014"],
    "test_points": [9],
    "trace_decay": [0.5],
    "tracks_ball": [True, False],
    "update": ["literal"],
    "updates": [7],
    "win_reward": [30],
}


@pytest.fixture
def input_files(on_1_0):
    Path("chaser.lua").write_text(CHASER)
    Path("weak.lua").write_text(WEAK_BOT)
    Path("reward.lua").write_text("--- reward\nlocal function reward_of(result) return 3 end\n")
    Path("network.lua").write_bytes((ROOT / "tests/format_2/ppo/bot.lua").read_bytes())
    for seed, file_name in enumerate(("first.npz", "second.npz")):
        bridge.record("Union", file_name, opponent="axji-0-2", frames=4_000, seed=seed)


def list_config_classes(base=TrainingConfig):
    return [base, *(found for subclass in base.__subclasses__() for found in list_config_classes(subclass))]


def hash_arrays(path):
    with np.load(path) as arrays:
        names = sorted(name for name in arrays if name != "standing")  # that one holds wall times
        return hashlib.sha256(b"".join(arrays[name].tobytes() for name in names)).hexdigest()


def run_job(agent, overrides):
    """Return what a run learned and measured. That excludes whatever only echoes the config, such as headers."""
    job = create_job(JobRequest(agent, {key: value for key, value in overrides.items() if value is not None}))
    run = RunDirectory(mkdtemp(dir="."))
    result = job.train_and_evaluate(run, jobs=1, with_controls=False)
    bot = run.read_bytes("bot.lua")
    is_tabular = run.has_file("learned.json")
    return {
        "files": sorted(path.name for path in run.path.iterdir()),
        "table": json.loads(run.read_bytes("learned.json"))["table"] if is_tabular else None,
        "arrays": [hash_arrays(path) for path in sorted(run.path.rglob("*.npz"))],
        # A tabular bot has constants for its config values whether or not it reads them, so only its title counts.
        "bot": (bot.splitlines()[0], result.training.get("changed")) if is_tabular else re.sub(rb"--.*", b"", bot),
        "has_gauntlet": result.gauntlet is not None,
        "lua_runtime": result.lua_runtime,
        "tests": [(test.names[1], [game.points for game in test.games]) for _, test in result.list_titled_tests()],
    }


def test_every_key_has_a_changed_value():
    for agent in list_builtin_configs():
        load_learner(read_agent_config(agent))  # imports its config classes
    classes = [config_class for config_class in list_config_classes() if config_class is not FixedBotConfig]
    assert {key for config_class in classes for key in config_class.model_fields} == set(CHANGED_VALUES)


@pytest.mark.slow
@pytest.mark.parametrize("variant", VARIANTS)
def test_changing_any_key_changes_the_run_or_is_refused(variant, input_files):
    agent, overrides = VARIANTS[variant]
    config = create_job(JobRequest(agent, {key: value for key, value in overrides.items() if value is not None})).config
    baselines = {False: run_job(agent, overrides), True: run_job(agent, overrides | SHORT_TEST)}
    budget_keys = config.get_budget_keys(config.model_dump())
    effective_keys, ignored_keys = [], []
    for key, candidates in CHANGED_VALUES.items():
        value = next(candidate for candidate in candidates if candidate != getattr(config, key, None))
        needs_test = key in TEST_KEYS or key == "gauntlet"
        other_budgets = dict.fromkeys(budget_keys) if key in budget_keys else {}
        try:
            outcome = run_job(agent, overrides | (SHORT_TEST if needs_test else {}) | other_budgets | {key: value})
        except InputError:
            continue
        (ignored_keys if outcome == baselines[needs_test] else effective_keys).append(key)
    assert ignored_keys == []
    assert {"seed", *TEST_KEYS} <= set(effective_keys)  # so the refusals are not all for one unrelated reason
