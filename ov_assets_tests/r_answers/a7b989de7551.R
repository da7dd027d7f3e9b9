# For test_risk_models.py::test_the_gain_in_concordance_the_time_auc_and_the_baseline_equal_r
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
library(survival); y <- Surv(d$days, d$event)
a <- coxph(y ~ group + age + strata(cohort), d); b <- coxph(y ~ marker + strata(cohort), d)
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
        base = max(base$hazard[base$time <= 700]))
}), "result.csv")
