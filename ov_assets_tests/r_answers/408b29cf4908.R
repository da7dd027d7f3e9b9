# For test_contrasts.py::test_meta_analyses_equal_metafor
# Run by R 4.2.2, lattice 0.20.45, mathjaxr 1.6.0, Matrix 1.5.3, metadat 1.2.0, metafor 3.8.1, nlme 3.1.162
y <- read.csv("y.csv", row.names = 1, check.names = FALSE)
se <- read.csv("se.csv", row.names = 1, check.names = FALSE)
write.csv(local({

        as.data.frame(t(sapply(seq_along(y), function(i) with(
            suppressWarnings(metafor::rma(y[[i]], sei = se[[i]], method = "REML", test = "knha",
                control = list(threshold = 1e-13, stepadj = 0.5, maxiter = 10000))),
            c(b, se, ci.lb, ci.ub, zval, pval, tau2, I2 / 100, QEp, k)))))
}), "result.csv")
