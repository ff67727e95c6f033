"""Returns and advantages, as pure functions of arrays for B environments and T steps."""

import numpy as np


def compute_discounted_returns(rewards: np.ndarray, done: np.ndarray, gamma: float) -> np.ndarray:
    """Compute G(t) = r(t) + gamma G(t + 1), with G = 0 after the end of an episode or of the rollout.

    Args:
        rewards: r, [B, T].
        done: Whether a step ended its episode, [B, T].
        gamma: The discount factor.

    Returns:
        G, [B, T].
    """
    returns = rewards.T.copy()  # time-major, so that each step is contiguous
    discounts = gamma * np.ascontiguousarray(~done.T).astype(np.float32)
    for step in reversed(range(len(returns) - 1)):
        returns[step] += discounts[step] * returns[step + 1]
    return np.ascontiguousarray(returns.T)


def compute_generalized_advantages(
    rewards: np.ndarray, values: np.ndarray, terminated: np.ndarray, done: np.ndarray, gamma: float, gae_lambda: float
) -> np.ndarray:
    """Compute A(t) = delta(t) + gamma lambda A(t + 1), with delta(t) = r(t) + gamma V(t + 1) - V(t).

    These are equations 11 and 12 of Schulman et al. (2017). A truncated episode would have continued, so its last
    step still bootstraps from V(t + 1).

    Args:
        rewards: r, [B, T].
        values: V, [B, T + 1].
        terminated: Whether a step reached a terminal state, [B, T].
        done: Whether a step ended its episode, by termination or truncation, [B, T].
        gamma: The discount factor.
        gae_lambda: lambda. 0 gives the TD error, and 1 the Monte Carlo advantage.

    Returns:
        A, [B, T].
    """
    td_errors = rewards + gamma * values[:, 1:] * ~terminated - values[:, :-1]
    return compute_discounted_returns(td_errors, done, gamma * gae_lambda)


def compute_explained_variance(values: np.ndarray, returns: np.ndarray) -> float:
    """Compute 1 - Var(G - V) / Var(G).

    Args:
        values: V, the critic's predictions, [N].
        returns: G, their targets, [N].

    Returns:
        1 for a perfect critic, and 0 or less for one that is no better than a constant. 0 if G is constant.
    """
    variance = float(returns.var())
    return 1 - float((returns - values).var()) / variance if variance else 0.0
