# For test_survival.py::test_a_few_batches_are_strata_of_their_own_cohort
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
library(survival); y <- Surv(d$days, d$event)
d$w <- ave(d$days, d$cohort, d$batch, FUN = length)^-0.5
    data.frame(
        hr = exp(coef(coxph(y ~ group + strata(cohort, batch), d))),
        c = concordance(y ~ marker + strata(cohort, batch), d, weights = w, reverse = TRUE)$concordance
    )
}), "result.csv")
