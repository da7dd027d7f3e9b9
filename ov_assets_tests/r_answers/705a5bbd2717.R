# For test_ordered_svm.py::test_quantile_normalisation_equals_limma_with_ties_and_gaps
# Run by R 4.2.2, limma 3.54.1
x <- read.csv("x.csv", row.names = 1, check.names = FALSE)
write.csv(local({
limma::normalizeQuantiles(as.matrix(x))
}), "result.csv")
