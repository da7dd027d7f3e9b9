# For test_survival.py::test_cox_log_rank_and_concordance_equal_r[]
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
library(survival); y <- Surv(d$days, d$event)
fit <- coxph(y ~ group + age + marker, d, eps = 1e-11)
    test <- survdiff(y ~ level, d)
    d$w <- 1
    pairs <- concordance(y ~ I(round(log(marker)) + group), d, weights = w, reverse = TRUE)
    data.frame(
        summary(fit)$conf.int[, c(1, 3, 4)], p = coef(summary(fit))[, 5], ph = cox.zph(fit)$table[1:3, "p"], n = fit$n,
        log_rank = pchisq(test$chisq, 2, lower.tail = FALSE), c = pairs$concordance, c_se = sqrt(pairs$var)
    )
}), "result.csv")
