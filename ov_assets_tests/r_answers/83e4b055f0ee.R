# For test_contrasts.py::test_voom_equals_edger_and_limma
# Run by R 4.2.2, edgeR 3.40.2, lattice 0.20.45, limma 3.54.1, locfit 1.5.9.7, Rcpp 1.0.10
counts <- read.csv("counts.csv", row.names = 1, check.names = FALSE)
design <- read.csv("design.csv", row.names = 1, check.names = FALSE)
write.csv(local({

        library(edgeR); X <- as.matrix(design); y <- DGEList(t(counts))
        y <- y[filterByExpr(y, group = X[, 3] + 2 * X[, 4]), , keep.lib.sizes = FALSE]
        y <- voom(calcNormFactors(y), X)

    fit <- eBayes(lmFit(y, X)); last <- ncol(X) - 1:0
    X[, last[1]] <- X[, last[1]] + X[, last[2]]
    other <- topTable(eBayes(lmFit(y, X)), ncol(X), Inf, sort.by = "none", confint = TRUE)
    any <- topTable(fit, last, Inf, sort.by = "none")
    data.frame(fit$t[, last], other[c("logFC", "t", "P.Value", "CI.L")], any[c("F", "P.Value")])

}), "result.csv")
