# For test_survival.py::test_cox_log_rank_and_concordance_equal_r[ + strata(cohort)]
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
library(survival); y <- Surv(d$days, d$event)
fit <- coxph(y ~ group + age + marker + strata(cohort), d, eps = 1e-11)
    test <- survdiff(y ~ level + strata(cohort), d)
    d$w <- ave(d$days, d$cohort, FUN = length)^-0.5
    pairs <- concordance(y ~ I(round(log(marker)) + group) + strata(cohort), d, weights = w, reverse = TRUE)
    data.frame(
        summary(fit)$conf.int[, c(1, 3, 4)], p = coef(summary(fit))[, 5], ph = cox.zph(fit)$table[1:3, "p"], n = fit$n,
        log_rank = pchisq(test$chisq, 2, lower.tail = FALSE), c = pairs$concordance, c_se = sqrt(pairs$var)
    )
}), "result.csv")
