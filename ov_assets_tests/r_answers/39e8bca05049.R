# For test_survival.py::test_a_skewed_marker_equals_r[3]
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
library(survival); y <- Surv(d$days, d$event)
data.frame(b = coef(coxph(y ~ marker + group, d, eps = 1e-11, iter.max = 50)))
}), "result.csv")
