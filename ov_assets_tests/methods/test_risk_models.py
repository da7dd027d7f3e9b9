import numpy as np
import pytest

from ov_assets.methods.evaluation.metrics import Z
from ov_assets.methods.survival.concordance import c_index_gain
from ov_assets.methods.survival.horizon import baseline_hazard, time_aucs
from ov_assets.methods.survival.penalised_cox import CoxLikelihood
from ov_assets_tests.methods.test_survival import in_r, outcome, patients

TABLE = patients().fillna({"age": 60}).assign(days=lambda rows: rows.days + 1, marker=lambda rows: np.log(rows.marker))
TERMS = ["group", "age", "marker", "level"]


@pytest.mark.parametrize("l1_share", [0, 0.5])
def test_penalised_fits_equal_glmnet(tmp_path, l1_share):
    table = TABLE.assign(**(TABLE[TERMS] - TABLE[TERMS].mean()) / TABLE[TERMS].std())
    code = f"""x <- as.matrix(d[c({", ".join(map(repr, TERMS))})]); y <- glmnet::stratifySurv(y, d$cohort)
    as.matrix(coef(glmnet::glmnet(x, y, "cox", alpha = {l1_share}, lambda = c(1, 0.1, 0.01), standardize = FALSE,
        thresh = 1e-14)))"""
    found = CoxLikelihood(table[TERMS].to_numpy(), *outcome(table), table.cohort.to_numpy(str)).path(
        [1, 0.1, 0.01], l1_share
    )
    np.testing.assert_allclose(found, in_r(tmp_path, code, table), atol=1e-4)


def test_the_gain_in_concordance_the_time_auc_and_the_baseline_equal_r(tmp_path):
    code = """a <- coxph(y ~ group + age + strata(cohort), d); b <- coxph(y ~ marker + strata(cohort), d)
    d$w <- ave(d$days, d$cohort, FUN = length)^-0.5
    of <- function(fit) concordance(y ~ predict(fit) + strata(cohort), d, weights = w, reverse = TRUE, influence = 1)
    sums <- sapply(split(d, d$cohort), function(p) {
        followed <- survfit(Surv(days + 0.1 * (1 - event), 1 - event) ~ 1, p)
        cases <- p[p$event == 1 & p$days <= 700, ]
        weight <- 1 / stepfun(followed$time, c(1, followed$surv))(cases$days)
        order <- (1 + sign(outer(round(cases$age), round(p$age[p$days > 700]), "-"))) / 2
        c(sum(weight * order), sum(weight) * ncol(order)) / nrow(p)
    })
    base <- basehaz(coxph(y ~ group, d, ties = "breslow", init = 0.5, iter.max = 0), centered = FALSE)
    data.frame(a = predict(a), b = predict(b), gain = coef(of(a)) - coef(of(b)), row.names = NULL,
        auc = sum(sums[1, ]) / sum(sums[2, ]), se = sqrt(sum((of(a)$dfbeta - of(b)$dfbeta)^2)),
        base = max(base$hazard[base$time <= 700]))"""
    expected, cohorts = in_r(tmp_path, code, TABLE), TABLE.cohort.to_numpy()
    gain = c_index_gain(*outcome(TABLE), expected[["a", "b"]].to_numpy(), cohorts)
    (area, _), difference = time_aucs(*outcome(TABLE), TABLE[["age", "marker"]].round().to_numpy(), cohorts, 700)
    base = baseline_hazard(*outcome(TABLE), 0.5 * TABLE.group.to_numpy(), 700)
    found = [gain.value, (gain.ci_high - gain.value) / Z, area.value, base]
    assert found == pytest.approx(list(expected.iloc[0][["gain", "se", "auc", "base"]]), rel=1e-6)
    assert area.ci_low < area.value < area.ci_high
    assert difference.ci_low < difference.value < difference.ci_high
