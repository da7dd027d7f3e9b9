"""The LASSO, DeLong's test and the evaluation of risks."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ov_assets.methods.classifiers.lasso import Lasso
from ov_assets.methods.evaluation.delong import delong
from ov_assets.methods.evaluation.folds import Labels
from ov_assets.methods.evaluation.metrics import auc
from ov_assets.methods.evaluation.risks import calibration_groups, hosmer_lemeshow, logistic_fit, net_benefit
from ov_assets.methods.preprocessing.batch import combat, combat_estimates
from ov_assets.methods.selectors import CorrelationPruner
from ov_assets_tests.rscript import run_r


def test_the_lasso_path_equals_glmnets(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(3, 2, (70, 150)) + rng.normal(size=(70, 1))
    classes, weights = rng.random(70) < expit(values[:, 0] - values[:, 1]), rng.uniform(0.5, 2, 70)
    values[:, -1] = 7
    lasso = Lasso(values, classes, weights)
    path = lasso.path(penalties := lasso.penalties(25, 0.05))
    expected = run_r(
        tmp_path,
        """fit <- glmnet::glmnet(as.matrix(x), d$y, "binomial", d$w, nlambda = 25,
            lambda.min.ratio = 0.05, thresh = 1e-14)
        rbind(fit$lambda, as.matrix(fit$beta), predict(fit, as.matrix(x)))""",
        x=pd.DataFrame(values),
        d=pd.DataFrame({"y": classes * 1, "w": weights}),
    ).to_numpy()
    np.testing.assert_allclose(penalties, expected[0])
    np.testing.assert_allclose(path.weights / path.sd[:, None], expected[1:151], atol=1e-5)
    np.testing.assert_allclose(path.margins(values), expected[151:], atol=1e-4)


def test_delong_equals_procs_with_ties(tmp_path):
    rng, classes = np.random.default_rng(1), np.arange(83) % 3 == 0
    first = (classes + rng.normal(size=83)).round(1)
    second = (first + rng.normal(size=83)).round()
    expected = run_r(
        tmp_path,
        """roc <- function(s) pROC::roc(d$y, s, direction = "<", quiet = TRUE)
        test <- pROC::roc.test(roc(d$a), roc(d$b), method = "delong")
        data.frame(z = test$statistic, p = test$p.value)""",
        d=pd.DataFrame({"y": classes * 1, "a": first, "b": second}),
    ).iloc[0]
    found = delong(first, second, Labels.of(classes))
    assert [found.value / found.standard_error, found.p_value()] == pytest.approx([expected.z, expected.p], abs=1e-12)
    twice = np.r_[0:83, 0:20]
    assert delong(first[twice], second[twice], Labels.of(classes[twice], twice)) == pytest.approx(found)
    assert delong(first, first * 2, Labels.of(classes)).p_value() == 1


def test_delong_within_strata_gives_a_scanner_no_credit_and_keeps_its_size():
    rng, strata, p_values = np.random.default_rng(2), np.arange(120) % 2, []
    for _ in range(200):
        labels = Labels.of(rng.random(120) < 0.25 + strata / 2, strata=strata)
        first, second = rng.normal(size=120) + 5 * strata, rng.normal(size=120)
        p_values.append((found := delong(first, second, labels)).p_value())
    assert found.value == pytest.approx(auc(first, labels) - auc(second, labels))
    assert 0.02 <= np.mean(np.array(p_values) < 0.05) <= 0.09


def test_hosmer_lemeshow_equals_the_textbooks_table_in_r_and_keeps_its_size(tmp_path):
    rng, p_values = np.random.default_rng(3), []
    for _ in range(200):
        risks = rng.uniform(0.1, 0.9, 200)
        classes = rng.random(200) < risks
        p_values.append((found := hosmer_lemeshow(calibration_groups(risks, Labels.of(classes))))[2])
    assert 0.02 <= np.mean(np.array(p_values) < 0.05) <= 0.09
    expected = run_r(
        tmp_path,
        """g <- cut(d$p, quantile(d$p, 0:10 / 10), include.lowest = TRUE)
        o <- xtabs(cbind(1 - d$y, d$y) ~ g); e <- xtabs(cbind(1 - d$p, d$p) ~ g); x <- sum((o - e)^2 / e)
        data.frame(x, df = 10, p = pchisq(x, 10, lower.tail = FALSE))""",
        d=pd.DataFrame({"y": classes * 1, "p": risks}),
    )
    assert found == pytest.approx(expected.iloc[0].tolist())


def test_net_benefit_is_that_of_vickers_and_elkins_worked_example():
    """Of 902 men, a threshold of 10% calls 65 of the 87 cases and 225 others: a net benefit of 0.0443."""
    classes, risks = np.arange(902) < 87, np.repeat([0.2, 0.05, 0.2, 0.05], [65, 22, 225, 590])
    assert net_benefit(risks, Labels.of(classes), np.array([0.1, 0.3])) == pytest.approx([0.0443, 0], abs=5e-5)


def test_the_logistic_fit_equals_scikit_learns_and_learns_nothing_from_a_stratum():
    rng, classes = np.random.default_rng(4), np.arange(90) % 2 == 0
    values, free = rng.normal(size=(90, 2)) + np.outer(classes, [1, -1]), np.full(2, -np.inf)
    expected = LogisticRegression(tol=1e-10).fit(values, classes)
    intercept, weights = logistic_fit(values, Labels.of(classes), free)
    assert [intercept, *weights] == pytest.approx([*expected.intercept_, *expected.coef_[0]], abs=1e-4)
    assert logistic_fit(values, Labels.of(classes), np.full(2, 0.1))[1][1] == 0.1
    strata = np.repeat([0, 1], 40)
    labels = Labels.of(np.repeat([1, 0, 1, 0], [20, 20, 4, 36]), strata=strata)
    intercept, weights = logistic_fit(strata[:, None], labels, free[:1])
    assert [expit(intercept), *weights] == pytest.approx([0.3, 0], abs=1e-4)


def test_combats_estimates_give_combats_values():
    rng, batches = np.random.default_rng(5), np.arange(60) % 3
    classes = rng.random(60) < 0.3 + batches / 5
    values = rng.normal(size=(60, 30)) * (1 + batches[:, None]) + rng.normal(size=(3, 30))[batches] + classes[:, None]
    levels, spreads = combat_estimates(values, batches, classes)
    design = np.column_stack([np.eye(3)[batches], classes - 0.5])
    effect = np.outer(classes - 0.5, np.linalg.lstsq(design, values)[0][-1])
    corrected = (values - effect - levels[batches]) / spreads[batches] * spreads[-1] + levels[-1] + effect
    np.testing.assert_allclose(corrected, combat(pd.DataFrame(values), batches, classes), atol=1e-9)


def test_pruning_can_count_negative_correlations():
    values = np.random.default_rng(6).normal(size=(40, 600))
    values[:, [5, 590]] = -values[:, [0, 1]]
    assert len(CorrelationPruner().fit(values).order_) == 600
    assert set(range(600)) - set(CorrelationPruner(either_sign=True).fit(values).order_) == {5, 590}
