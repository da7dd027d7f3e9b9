# For test_counts.py::test_the_trend_equals_limmas[5-0]
# Run by R 4.2.2, limma 3.54.1
values <- read.csv("values.csv", row.names = 1, check.names = FALSE)
design <- read.csv("design.csv", row.names = 1, check.names = FALSE)
write.csv(local({
fit <- limma::eBayes(limma::lmFit(as.matrix(values), as.matrix(design)), trend = TRUE)
              data.frame(t = fit$t[, 3], p_value = fit$p.value[, 3])
}), "result.csv")
