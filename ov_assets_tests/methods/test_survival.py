import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from ov_assets.methods.evaluation.metrics import Z
from ov_assets.methods.survival import c_index, cox, kaplan_meier, log_rank, meta_analysis
from ov_assets.methods.survival.cox import NO_CONTRAST, NO_EVENTS
from ov_assets_tests.rscript import run_r

TERMS = ["group", "age", "marker"]


def patients(n=240, seed=0):
    """Three cohorts with many tied times, events on day 0, and missing ages."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"cohort": rng.choice(list("abc"), n), "group": rng.integers(2, size=n)})
    table = table.assign(age=rng.normal(60, 10, n), marker=rng.lognormal(6, 1, n), level=rng.integers(3, size=n))
    hazard = np.exp(0.5 * table.group + 0.03 * (table.age - 60) + (table.cohort == "a"))
    death, last_seen = rng.exponential(30 / hazard), rng.uniform(0, 80, n)
    table = table.assign(days=np.minimum(death, last_seen).astype(int) * 30.0, event=death < last_seen)
    return table.assign(age=table.age.mask(rng.random(n) < 0.1))


def outcome(table):
    return table.days.to_numpy(), table.event.to_numpy()


def in_r(folder, code, table):
    return run_r(folder, f"library(survival); y <- Surv(d$days, d$event)\n{code}", d=table.astype({"event": int}))


def test_kaplan_meier_equals_survfit(tmp_path):
    table = patients()
    code = """fit <- survfit(y ~ 1, conf.type = "log-log")
    with(fit, data.frame(
        days = time, survival = surv, ci_low = lower, ci_high = upper, at_risk = n.risk, events = n.event
    ))"""
    pd.testing.assert_frame_equal(
        kaplan_meier(*outcome(table)), in_r(tmp_path, code, table).reset_index(drop=True), check_dtype=False, atol=1e-9
    )


@pytest.mark.parametrize("strata", ["", " + strata(cohort)"])
def test_cox_log_rank_and_concordance_equal_r(tmp_path, strata):
    table = patients()
    cohorts = table.cohort.to_numpy() if strata else None
    code = f"""fit <- coxph(y ~ group + age + marker{strata}, d, eps = 1e-11)
    test <- survdiff(y ~ level{strata}, d)
    d$w <- {"ave(d$days, d$cohort, FUN = length)^-0.5" if strata else 1}
    pairs <- concordance(y ~ I(round(log(marker)) + group){strata}, d, weights = w, reverse = TRUE)
    data.frame(
        summary(fit)$conf.int[, c(1, 3, 4)], p = coef(summary(fit))[, 5], ph = cox.zph(fit)$table[1:3, "p"], n = fit$n,
        log_rank = pchisq(test$chisq, 2, lower.tail = FALSE), c = pairs$concordance, c_se = sqrt(pairs$var)
    )"""
    expected = in_r(tmp_path, code, table)
    fit = cox(*outcome(table), table[TERMS], cohorts)
    found = fit.terms[["hr", "ci_low", "ci_high", "p_value", "ph_p_value"]]
    np.testing.assert_allclose(found, expected.iloc[:, :5], rtol=1e-6)
    assert (fit.n, fit.lost) == (expected.n.iloc[0], table.age.isna().sum())
    assert log_rank(*outcome(table), table.level, cohorts) == pytest.approx(expected.log_rank.iloc[0], rel=1e-9)
    index = c_index(*outcome(table), (np.log(table.marker).round() + table.group).to_numpy(), cohorts)
    se = (logit(index.ci_high) - logit(index.value)) * index.value * (1 - index.value) / Z
    assert (index.value, se) == pytest.approx((expected.c.iloc[0], expected.c_se.iloc[0]), rel=1e-9)


@pytest.mark.parametrize("spread", [0.01, 0.6])
def test_meta_analysis_equals_metafor(tmp_path, spread):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"y": rng.normal(0.2, spread, 7), "se": rng.uniform(0.1, 0.4, 7)})
    code = """do.call(rbind, lapply(c("FE", "DL"), function(method) with(metafor::rma(d$y, sei = d$se, method = method),
        data.frame(exp(c(beta)), exp(ci.lb), exp(ci.ub), pval, QEp, I2 / 100, tau2))))"""
    expected, found = run_r(tmp_path, code, d=table), meta_analysis(table.y.to_numpy(), table.se.to_numpy())
    columns = ["hr", "ci_low", "ci_high", "p_value", "heterogeneity_p", "i_squared"]
    np.testing.assert_allclose(found[columns], expected.iloc[:, :6], atol=1e-9)
    assert found.tau_squared.iloc[1] == pytest.approx(expected.tau2.iloc[1], abs=1e-9)


def test_without_events_there_is_a_reason_and_no_number():
    table = patients().assign(event=False)
    terms = cox(*outcome(table), table[TERMS]).terms
    assert terms.hr.isna().all()
    assert set(terms.problem) == {NO_EVENTS}
    assert np.isnan(
        [log_rank(*outcome(table), table.group), c_index(*outcome(table), table.marker.to_numpy()).value]
    ).all()


@pytest.mark.parametrize("n", [8, 40, 600])
@pytest.mark.parametrize("how", ["a group without events", "a group that dies first", "a perfect marker"])
def test_separation_gives_no_number(n, how):
    table = patients(n).assign(days=np.arange(n) + 1.0, event=np.arange(n) % 4 != 3)
    x = {"a group without events": ~table.event, "a group that dies first": table.days <= n / 3}.get(how, table.days)
    terms = cox(*outcome(table), x.to_frame("x")).terms
    assert terms.drop(columns="problem").isna().all(axis=None)
    assert "separate" in terms.problem["x"]


def test_one_bad_term_leaves_the_others_their_limits():
    table = patients()
    spared = ~table.event & (table.level == 0)
    design = table[["group"]].assign(twin=1 - table.group, constant=0.1, of_cohort=table.cohort == "a", spared=spared)
    terms = cox(*outcome(table), design, table.cohort).terms
    assert list(terms.problem[["twin", "constant", "of_cohort"]]) == [NO_CONTRAST] * 3
    assert np.isnan(terms.hr["spared"])
    rest = table[~spared]
    assert terms.hr["group"] == pytest.approx(cox(*outcome(rest), rest[["group"]], rest.cohort).terms.hr["group"])


@pytest.mark.parametrize("seed", range(4))
def test_a_skewed_marker_equals_r(tmp_path, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"marker": rng.lognormal(4, 2.5, 200), "group": rng.integers(2, size=200)})
    death, last_seen = rng.exponential(np.exp(-table.group) / table.marker**0.8), rng.exponential(0.1, 200)
    table = table.assign(days=pd.Series(np.minimum(death, last_seen)).rank(), event=death < last_seen)
    expected = in_r(tmp_path, "data.frame(b = coef(coxph(y ~ marker + group, d, eps = 1e-11, iter.max = 50)))", table)
    np.testing.assert_allclose(cox(*outcome(table), table[["marker", "group"]]).terms.log_hr, expected.b, rtol=1e-6)


def test_a_term_that_varies_only_among_separated_patients_gives_no_number():
    table = patients().sort_values("days", ignore_index=True).assign(days=np.arange(240.0))
    table.loc[:1, "event"], table.loc[238:, "event"] = True, False
    design = table[["group"]].assign(spared=table.index >= 238, among=[0] * 238 + [1, -1])
    terms = cox(*outcome(table), design).terms
    assert list(terms.hr.notna()) == [True, False, False]
