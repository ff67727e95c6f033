import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.core.versions import V1_0
from bridge.lua.sandbox import Sandbox
from bridge.lua.templates import render_template, to_lua_literal

VALUES = [0, 1, 2, 6, 15]
WALK_VARIANCE = 0.03
WALK_DRIFT = -0.04
ENTRIES = st.lists(st.fixed_dictionaries({"q": st.floats(-3, 3), "weight": st.floats(0, 30)}), min_size=5, max_size=5)


def compute_dense_posterior(entries, origin_index):
    """Return the means and variances of the advantages over the origin, from the random walk's covariance matrix."""
    gap_scales = np.diff(VALUES) ** 0.5
    is_crossed = np.array(  # by value and gap: whether the walk from the origin to the value crosses the gap
        [
            [min(index, origin_index) <= gap < max(index, origin_index) for gap in range(len(gap_scales))]
            for index in range(len(VALUES))
        ]
    )
    prior_mean = WALK_DRIFT * is_crossed @ gap_scales
    prior_covariance = 1 + WALK_VARIANCE * (is_crossed * gap_scales) @ is_crossed.T
    observations = np.array([entry["q"] for entry in entries])
    weights = np.array([entry["weight"] for entry in entries])
    covariance = np.linalg.inv(np.linalg.inv(prior_covariance) + np.diag(weights))
    mean = prior_mean + covariance @ (weights * (observations - prior_mean))
    identity = np.eye(len(VALUES))
    contrast = identity - identity[origin_index]
    return contrast @ mean, np.diag(contrast @ covariance @ contrast.T)


@given(ENTRIES, st.integers(1, len(VALUES)))
def test_kalman_smoother_equals_dense_gaussian_posterior(entries, origin):
    parameter = {"values": VALUES, "origin": origin, "step": 1}
    call = f"return compute_posterior({to_lua_literal(parameter)}, {to_lua_literal(entries)})"
    means, variances = Sandbox(V1_0).run_trusted(render_template("parts/posterior") + call.encode())
    expected_means, expected_variances = compute_dense_posterior(entries, origin - 1)
    actions = range(1, len(VALUES) + 1)
    assert [means[action] for action in actions] == pytest.approx(expected_means, abs=1e-9)
    assert [variances[action] for action in actions] == pytest.approx(expected_variances, abs=1e-9)
