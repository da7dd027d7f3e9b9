"""The three-class SVM, the search around it, and the statistics that feed it."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare
from sklearn.svm import SVC

from ov_assets.methods.classifiers.ordered_rule import votes
from ov_assets.methods.classifiers.ordered_svm import fit_svm, leave_one_out
from ov_assets.methods.differential.kruskal import kruskal_wallis
from ov_assets.methods.genetic import evolve, random_panels
from ov_assets.methods.preprocessing.normalization import mean_quantiles, quantile_normalized
from ov_assets.methods.survival.sample_size import cohort_size
from ov_assets_tests.rscript import run_r

CLASSES = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [9, 8, 8]))
VALUES = np.random.default_rng(1).normal(size=(25, 40)) + 0.5 * np.outer(CLASSES - 1, np.arange(40) % 3 - 1)
KERNELS = pytest.mark.parametrize(("cost", "gamma"), [(1, 0.1), (10, 0.1), (1, 0), (0.05, 0)])


def libsvm(values, classes, cost, gamma):
    kernel = {"kernel": "rbf", "gamma": gamma} if gamma else {"kernel": "linear"}
    return SVC(C=cost, tol=1e-9, decision_function_shape="ovo", **kernel).fit(values, classes)


def is_tied(decisions):
    """Each class wins once, or a machine cannot decide."""
    wins = np.sign(decisions)
    return ((wins[:, 0] == wins[:, 2]) & (wins[:, 0] != wins[:, 1])) | (np.abs(decisions).min(axis=1) < 1e-5)


@KERNELS
def test_the_machine_equals_scikit_learns(cost, gamma):
    new = np.random.default_rng(2).normal(size=(2000, 10))
    theirs = libsvm(VALUES[:, :10], CLASSES, cost, gamma)
    decisions = fit_svm(VALUES[:, :10], CLASSES, cost, gamma).decisions(new)
    np.testing.assert_allclose(decisions, -theirs.decision_function(new), atol=1e-4)
    tied = is_tied(decisions)
    assert (~tied).sum() > 1500
    assert (votes(decisions) == theirs.predict(new))[~tied].all()


def test_a_tie_goes_to_the_middle_class():
    assert votes(np.array([[1, -1, 1], [-1, 1, -1], [-1, -1, 1], [-1, 1, 1]])).tolist() == [1, 1, 0, 2]


@KERNELS
def test_leave_one_out_equals_refitting_scikit_learn(cost, gamma):
    panels = random_panels(40, 10, 12, np.random.default_rng(3))
    for panel, ours in zip(panels, leave_one_out(VALUES, CLASSES, panels, cost, gamma), strict=True):
        for row, is_right in zip(np.eye(25, dtype=bool), ours, strict=True):
            theirs, left_out = libsvm(VALUES[~row][:, panel], CLASSES[~row], cost, gamma), VALUES[row][:, panel]
            call = 1 if is_tied(theirs.decision_function(left_out))[0] else theirs.predict(left_out)[0]
            assert is_right == (call == CLASSES[row][0])


def test_a_class_of_one_cannot_be_left_out():
    with pytest.raises(ValueError, match=r"\[2, 1, 2\]"):
        leave_one_out(VALUES[:5], np.array([0, 0, 1, 2, 2]), np.array([[0]]), 1, 0)


def test_random_panels_are_sets_and_equally_likely():
    counts = Counter(map(frozenset, random_panels(6, 3, 20_000, np.random.default_rng(0)).tolist()))
    assert len(counts) == 20
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_the_search_finds_what_random_draws_do_not():
    wanted, seen = np.arange(50, 200, 25), []

    def fitness(panels):
        seen.extend(map(set, panels.tolist()))
        return np.isin(panels, wanted).mean(axis=1)

    found = evolve(fitness, np.zeros(200), 6, 100, 25, 0.1, np.random.default_rng(0))
    assert found.panel.tolist() == wanted.tolist()
    assert {len(panel) for panel in seen} == {6}
    assert (np.diff(found.fitness.max(axis=1)) >= 0).all()


def test_merit_decides_between_equally_fit_panels():
    found = evolve(
        lambda panels: (panels != 29).all(axis=1) * 1.0, np.arange(30.0), 3, 40, 15, 0.2, np.random.default_rng(0)
    )
    assert found.panel.tolist() == [26, 27, 28]


def test_kruskal_wallis_gives_rs_answer_and_nothing_for_a_constant():
    """Hollander and Wolfe's rates of mucociliary clearance, the example of R's `kruskal.test`."""
    rates = np.array([[2.9, 3.0, 2.5, 2.6, 3.2, 3.8, 2.7, 4.0, 2.4, 2.8, 3.4, 3.7, 2.2, 2.0]]).T
    np.testing.assert_allclose(kruskal_wallis(rates, np.repeat(range(3), [5, 4, 5])), [[0.77143], [0.68]], atol=5e-5)
    assert np.ravel(kruskal_wallis(np.ones((25, 1)), CLASSES)).tolist() == [0, 1]


def test_quantile_normalisation_equals_limma_with_ties_and_gaps(tmp_path):
    values = np.where(np.random.default_rng(0).random(VALUES.shape) < 0.05, np.nan, VALUES.round(1))
    expected = run_r(tmp_path, "limma::normalizeQuantiles(as.matrix(x))", x=pd.DataFrame(values.T))
    np.testing.assert_allclose(quantile_normalized(values, mean_quantiles(values)), expected.T, atol=1e-9)


def test_the_papers_cohort_is_84():
    assert cohort_size(0.52, 0.05, 0.7, 0.776, 1) == (84, 84)


def test_the_size_gives_the_power_that_was_asked_for():
    from ov_assets.methods.survival import log_rank

    events, patients = cohort_size(0.6, 0.05, 0.8, 0.5, 0.5)
    rng, groups, p_values = np.random.default_rng(0), np.arange(patients) % 2, []
    for _ in range(400):
        days = rng.exponential(np.where(groups, 1 / 0.6, 1))
        end = np.sort(days)[events - 1]
        p_values.append(log_rank(np.minimum(days, end), days <= end, groups))
    assert np.mean(np.array(p_values) < 0.05) == pytest.approx(0.8, abs=0.06)
