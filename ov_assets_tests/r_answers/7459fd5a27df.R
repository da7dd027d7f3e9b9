# For test_cox_screen.py::test_within_strata_it_equals_coxph_and_a_batch_effect_is_no_gene
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
library(survival); y <- Surv(d$days, d$event)
t(sapply(d[grep("^g[0-9]", names(d))], function(x) coef(summary(coxph(y ~ x + strata(d$run))))[c(1, 3)]))
}), "result.csv")
