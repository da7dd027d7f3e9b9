import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from ov_assets.methods.classifiers.svm import solve_svm


def problem(samples, features, shift, seed=0):
    rng = np.random.default_rng(seed)
    signs = np.where(np.arange(samples) % 3 == 0, -1.0, 1.0)
    return rng.normal(size=(samples, features)) + shift * signs[:, None], signs, rng.uniform(0.5, 2, samples)


@pytest.mark.parametrize(("features", "shift"), [(200, 0.3), (25, 0.0), (2, 0.7)], ids=["wide", "noise", "narrow"])
def test_scores_equal_libsvm_with_a_cost_for_each_sample(features, shift):
    values, signs, costs = problem(60, features, shift)
    gram, dual = values @ values.T, np.zeros(60)
    intercept = solve_svm(gram, signs, costs, dual, 1e-7)
    expected = SVC(kernel="linear", tol=1e-7).fit(values, signs, sample_weight=costs).decision_function(values)
    # libsvm holds its kernel in single precision.
    np.testing.assert_allclose(gram @ dual + intercept, expected, atol=1e-4)


def test_a_zero_cost_leaves_a_sample_out_of_a_warm_start():
    values, signs, costs = problem(30, 8, 0.3)
    gram, everyone = values @ values.T, np.zeros(30)
    solve_svm(gram, signs, costs, everyone, 1e-7)
    assert np.count_nonzero(everyone) > 8
    for left_out in np.flatnonzero(everyone):
        dual, kept = everyone.copy(), np.arange(30) != left_out
        intercept = solve_svm(gram, signs, costs * kept, dual, 1e-7)
        expected = SVC(kernel="linear", tol=1e-7).fit(values[kept], signs[kept], sample_weight=costs[kept])
        np.testing.assert_allclose(gram @ dual + intercept, expected.decision_function(values), atol=1e-4)


@given(
    samples=st.integers(2, 60),
    features=st.integers(1, 30),
    cost=st.sampled_from([1e-3, 1.0, 1e3]),
    coarse=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_the_solution_is_optimal_from_any_start_even_with_repeated_samples(samples, features, cost, coarse, seed):
    values, signs, costs = problem(samples, features, 0.0, seed)
    values, costs = np.sign(values) if coarse else values, cost * costs
    gram, dual = values @ values.T, np.random.default_rng(seed).normal(size=samples)
    intercept = solve_svm(gram, signs, costs, dual, 1e-7)
    margins, weights = signs * (gram @ dual + intercept), signs * dual
    assert abs(dual.sum()) < 1e-9 * cost
    assert ((weights >= 0) & (weights <= costs)).all()
    assert (margins[weights > 0] < 1 + 1e-7).all()
    assert (margins[weights < costs] > 1 - 1e-7).all()
