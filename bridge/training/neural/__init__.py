"""Learners with function approximation. Needs PyTorch.

Each algorithm is one module: `linear`, `dqn`, `reinforce`, `ppo` and `league`. `trainer` runs an algorithm's
iterations. In each, the algorithm gets a rollout from the `collector`, whose opponents come from the `opponent_pool`.
"""

REQUIRED_EXTRAS = {"torch": "neural", "tensorboard": "neural"}
