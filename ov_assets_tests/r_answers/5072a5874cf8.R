# For test_counts.py::test_log_cpm_by_tmm_equals_edger[sparse]
# Run by R 4.2.2, edgeR 3.40.2, lattice 0.20.45, limma 3.54.1, locfit 1.5.9.7, Rcpp 1.0.10
counts <- read.csv("counts.csv", row.names = 1, check.names = FALSE)
write.csv(local({
edgeR::cpm(edgeR::calcNormFactors(edgeR::DGEList(as.matrix(counts))), log = TRUE)
}), "result.csv")
