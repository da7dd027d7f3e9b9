# For test_cox_screen.py::test_the_screen_equals_coxph_with_ties_outliers_and_missing_values
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
library(survival); y <- Surv(d$days, d$event)
t(sapply(d[grep("^g[0-9]", names(d))], function(x) {
        coef(summary(coxph(y ~ x, eps = 1e-11, iter.max = 100)))[c(1, 3)]
    }))
}), "result.csv")
