# For test_survival.py::test_a_pooled_model_is_stratified_and_says_whom_it_lost
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
library(survival); y <- Surv(d$days, d$event)
data.frame(hr = exp(coef(coxph(y ~ group + I(age / 10) + strata(cohort), d))))
}), "result.csv")
