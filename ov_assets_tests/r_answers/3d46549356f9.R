# For test_predict_formats.py::test_counts_are_tested_as_edger_and_limma_trend_would
# Run by R 4.2.2, edgeR 3.40.2, lattice 0.20.45, limma 3.54.1, locfit 1.5.9.7, Rcpp 1.0.10
counts <- read.csv("counts.csv", row.names = 1, check.names = FALSE)
write.csv(local({
values <- edgeR::cpm(edgeR::calcNormFactors(edgeR::DGEList(counts)), log = TRUE)
              fit <- limma::eBayes(limma::lmFit(values, cbind(1, rep(1:0, 10))), trend = TRUE)
              data.frame(log2_fc = fit$coefficients[, 2], t = fit$t[, 2], p_value = fit$p.value[, 2])
}), "result.csv")
