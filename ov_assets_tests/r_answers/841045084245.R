# For test_survival.py::test_kaplan_meier_equals_survfit
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
library(survival); y <- Surv(d$days, d$event)
fit <- survfit(y ~ 1, conf.type = "log-log")
    with(fit, data.frame(
        days = time, survival = surv, ci_low = lower, ci_high = upper, at_risk = n.risk, events = n.event
    ))
}), "result.csv")
