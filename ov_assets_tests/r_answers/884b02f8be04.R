# For test_contrasts.py::test_contrasts_and_f_equal_limma[0-1]
# Run by R 4.2.2, limma 3.54.1
values <- read.csv("values.csv", row.names = 1, check.names = FALSE)
design <- read.csv("design.csv", row.names = 1, check.names = FALSE)
write.csv(local({
library(limma); y <- t(values); X <- as.matrix(design)

    fit <- eBayes(lmFit(y, X)); last <- ncol(X) - 1:0
    X[, last[1]] <- X[, last[1]] + X[, last[2]]
    other <- topTable(eBayes(lmFit(y, X)), ncol(X), Inf, sort.by = "none", confint = TRUE)
    any <- topTable(fit, last, Inf, sort.by = "none")
    data.frame(fit$t[, last], other[c("logFC", "t", "P.Value", "CI.L")], any[c("F", "P.Value")])

}), "result.csv")
