# For test_survival.py::test_meta_analysis_equals_metafor[0.01]
# Run by R 4.2.2, lattice 0.20.45, mathjaxr 1.6.0, Matrix 1.5.3, metadat 1.2.0, metafor 3.8.1, nlme 3.1.162
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
do.call(rbind, lapply(c("FE", "DL"), function(method) with(metafor::rma(d$y, sei = d$se, method = method),
        data.frame(exp(c(beta)), exp(ci.lb), exp(ci.ub), pval, QEp, I2 / 100, tau2))))
}), "result.csv")
