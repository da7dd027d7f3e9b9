import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.feature_selection import RFE, f_classif
from sklearn.linear_model import Lasso
from sklearn.metrics import mutual_info_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

from ov_assets.errors import InputError
from ov_assets.methods.preprocessing.denoising import SvdDenoiser
from ov_assets.methods.selectors import HsicLasso, Mrmr, SvmRfe, hsic_lasso
from ov_assets.methods.selectors.svm_rfe import elimination_order

SELECTORS = [SvmRfe(), HsicLasso(), Mrmr(), Mrmr(criterion="f_test")]
EACH_SELECTOR = pytest.mark.parametrize("selector", SELECTORS, ids=repr)


def cohort(samples=45, genes=60, effect=1.0, seed=0):
    """Correlated, standardised genes in unequal classes. The first five differ between the classes."""
    rng = np.random.default_rng(seed)
    positive = np.arange(samples) % 3 > 0
    values = rng.normal(size=(samples, genes)) + rng.normal(size=(samples, 3)) @ rng.normal(0, 0.4, (3, genes))
    values[positive, :5] += effect
    return scale(values), positive


def order(selector, values, labels, n_features):
    return clone(selector).set_params(n_features=n_features).fit(values, labels).order_.tolist()


@pytest.mark.parametrize("estimator", [*SELECTORS, SvdDenoiser()], ids=repr)
def test_follows_the_conventions_of_scikit_learn(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 30


@EACH_SELECTOR
def test_chooses_planted_markers_and_transforms_to_them(selector):
    values, positive = cohort(samples=90, effect=3)
    fitted = clone(selector).set_params(n_features=3).fit(values, positive)
    assert set(fitted.order_) < set(range(5))
    np.testing.assert_array_equal(fitted.transform(values), values[:, np.sort(fitted.order_)])


@EACH_SELECTOR
def test_a_smaller_panel_is_a_prefix_of_a_larger_one(selector):
    values, positive = cohort()
    everything = order(selector, values, positive, 1000)
    assert sorted(everything) == list(range(60))
    for size in (1, 7, 40):
        assert order(selector, values, positive, size) == everything[:size]


@EACH_SELECTOR
def test_constants_come_last_and_the_first_of_two_copies_wins(selector):
    values, positive = cohort(genes=9)
    chosen = order(selector, np.column_stack([np.full(45, 0.1), values, values]), positive, 19)
    assert chosen[-1] == 0
    assert all(chosen.index(gene) < chosen.index(gene + 9) for gene in range(1, 10))
    assert order(selector, np.ones((45, 4)), positive, 3) == [0, 1, 2]


@EACH_SELECTOR
@given(samples=st.integers(2, 12), genes=st.integers(1, 25), levels=st.integers(2, 4), seed=st.integers(0, 1000))
def test_tiny_classes_and_tied_values_still_give_a_full_order(selector, samples, genes, levels, seed):
    rng = np.random.default_rng(seed)
    positive = np.arange(samples) < rng.integers(1, samples)
    values = np.column_stack([rng.integers(levels, size=(samples, genes)), positive])
    chosen = order(selector, values, positive, 20)
    assert len(chosen) == len(set(chosen)) == min(20, genes + 1)


@EACH_SELECTOR
def test_the_order_is_the_same_on_one_core_as_on_two(selector):
    values, positive = cohort(samples=90, genes=300)
    values = np.hstack([values, values])
    with threadpool_limits(1):
        alone = order(selector, values, positive, 20)
    with threadpool_limits(2):
        assert order(selector, values, positive, 20) == alone


@EACH_SELECTOR
def test_one_class_is_refused(selector):
    with pytest.raises(InputError, match="one class"):
        clone(selector).fit(np.eye(4), np.ones(4))


@pytest.mark.parametrize(
    ("selector", "name"),
    [
        (HsicLasso(0), "n_features"),
        (Mrmr(criterion="anova"), "criterion"),
        (SvmRfe(C=0), "C must"),
        (SvmRfe(step=0.1), "step"),
        (SvmRfe(class_weight="equal"), "class_weight"),
    ],
)
def test_a_bad_parameter_is_named(selector, name):
    with pytest.raises(ValueError, match=name):
        selector.fit(*cohort())


@pytest.mark.parametrize(("class_weight", "cost", "effect"), [("balanced", 1.0, 1), (None, 0.1, 1), ("balanced", 1, 0)])
def test_svm_rfe_equals_scikit_learn(class_weight, cost, effect):
    values, positive = cohort(effect=effect)
    svm = SVC(kernel="linear", C=cost, class_weight=class_weight, tol=1e-7)
    expected = np.argsort(RFE(svm, n_features_to_select=1).fit(values, positive).ranking_)
    assert order(SvmRfe(C=cost, class_weight=class_weight), values, positive, 60) == expected.tolist()


@pytest.mark.parametrize("effect", [0, 1, 3])
def test_svm_rfe_that_only_watches_most_samples_equals_scikit_learn(effect, monkeypatch):
    monkeypatch.setattr("ov_assets.methods.selectors.svm_rfe._FEWEST_IN_PLAY", 6)
    rng = np.random.default_rng(effect)
    positive = rng.random(150) < 0.7
    values = rng.normal(size=(150, 20)) + effect * np.outer(positive, np.linspace(0, 1, 20))
    svm = SVC(kernel="linear", class_weight="balanced", tol=1e-7)
    expected = np.argsort(RFE(svm, n_features_to_select=1).fit(values, positive).ranking_)
    assert order(SvmRfe(), values, positive, 20) == expected.tolist()


def test_elimination_in_steps_and_to_a_number_equals_scikit_learn():
    values, positive = cohort()
    ranking = RFE(SVC(kernel="linear", tol=1e-7), n_features_to_select=10, step=7).fit(values, positive).ranking_
    found = elimination_order(values, positive, np.ones(45), keep=10, step=7)
    np.testing.assert_array_equal(ranking[found], np.sort(ranking))


def test_dropping_a_huge_feature_leaves_no_rounding_error_behind():
    values, positive = cohort()
    huge = 1e5 * np.random.default_rng(1).normal(size=45)
    assert order(SvmRfe(), np.column_stack([values, huge]), positive, 61) == [
        *order(SvmRfe(), values, positive, 60),
        60,
    ]


def direct_mrmr(relevance, redundancy, compare, count):
    chosen = [int(np.argmax(relevance))]
    while len(chosen) < count:
        rest = [gene for gene in range(len(relevance)) if gene not in chosen]
        chosen.append(max(rest, key=lambda gene: compare(relevance[gene], redundancy[gene, chosen].mean())))
    return chosen


@pytest.mark.parametrize("classes", [2, 3])
def test_mrmr_equals_its_definition(classes):
    values, _ = cohort(genes=25)
    labels = np.minimum(np.arange(45) % 3, classes - 1)
    expected = direct_mrmr(f_classif(values, labels)[0], np.abs(np.corrcoef(values.T)).clip(1e-3), np.divide, 12)
    assert order(Mrmr(criterion="f_test"), 3 * values + 8, labels, 12) == expected

    states = np.digitize(values, [-0.5, 0.5]).T
    relevance = [mutual_info_score(gene, labels) for gene in states]
    redundancy = np.array([[mutual_info_score(a, b) for a in states] for b in states])
    assert order(Mrmr(), 3 * values + 8, labels, 12) == direct_mrmr(relevance, redundancy, np.subtract, 12)


def full_kernels(values, labels):
    """Every feature's whole centred and normalised kernel as a column, and that of the classes."""
    centring = np.eye(len(labels)) - 1 / len(labels)
    same_class = labels[:, None] == labels
    kernels = [np.exp(-((gene[:, None] - gene) ** 2) / 2) for gene in scale(values).T] + [
        same_class / same_class.sum(0)
    ]
    columns = np.column_stack([(centring @ kernel @ centring).ravel() for kernel in kernels])
    columns /= np.linalg.norm(columns, axis=0)
    return columns[:, :-1], columns[:, -1]


def entries_by_coordinate_descent(kernels, target):
    """Lower the penalty, halving any interval in which several features enter."""

    def support(penalty):
        lasso = Lasso(penalty / len(target), fit_intercept=False, positive=True, precompute=True, tol=1e-12)
        return set(np.flatnonzero(lasso.set_params(max_iter=100_000).fit(kernels, target).coef_).tolist())

    entered, high, pending = [], 1.0, list(np.geomspace(1e-6, 0.9, 30))
    while pending:
        new = support(pending[-1]) - set(entered)
        if len(new) > 1:
            pending.append((high + pending[-1]) / 2)
        else:
            entered, high = [*entered, *new], pending.pop()
    return entered, support(high)


@pytest.mark.parametrize(("samples", "classes", "seed", "some_leave"), [(45, 2, 0, False), (8, 3, 2, True)])
def test_hsic_lasso_follows_the_lasso_on_full_kernels_and_then_relevance(samples, classes, seed, some_leave):
    values, _ = cohort(samples=samples, seed=seed)
    values[0, 3], labels = 30, np.minimum(np.arange(samples) % 3, classes - 1)
    kernels, target = full_kernels(values, labels)
    entered, at_the_end = entries_by_coordinate_descent(kernels, target)
    assert 5 < len(entered) < 60
    assert (len(at_the_end) < len(entered)) == some_leave
    rest = [gene for gene in np.argsort(-target @ kernels) if gene not in entered]
    assert order(HsicLasso(), values, labels, 60) == entered + rest


def test_hsic_lasso_finds_a_marker_that_changes_only_in_spread():
    values, positive = cohort(samples=120, effect=0)
    values[~positive, 17] *= 0.1
    assert order(HsicLasso(), values, positive, 1) == [17]


def test_hsic_lasso_screening_changes_nothing(monkeypatch):
    values, positive = cohort(genes=200)
    expected = order(HsicLasso(), values, positive, 20)
    monkeypatch.setattr(hsic_lasso, "_CANDIDATES", 4)
    assert order(HsicLasso(), values, positive, 20) == expected
