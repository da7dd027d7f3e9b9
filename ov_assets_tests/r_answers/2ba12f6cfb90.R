# For test_metrics.py::test_auc_within_strata_equals_the_stratified_concordance_of_r
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
library(survival); d$w <- ave(d$y, d$s, FUN = length)^-0.5
    data.frame(x = concordance(Surv(y + 1) ~ score + strata(s), d, weights = w)$concordance)
}), "result.csv")
