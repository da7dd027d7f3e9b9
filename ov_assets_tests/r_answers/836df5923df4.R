# For test_differential.py::test_it_equals_limma_on_averaged_replicates_with_matched_patients
# Run by R 4.2.2, limma 3.54.1
s <- read.csv("s.csv", row.names = 1, check.names = FALSE)
v <- read.csv("v.csv", row.names = 1, check.names = FALSE)
write.csv(local({

        unit <- paste(s$patient, s$tumour); one <- s[!duplicated(unit), ]
        design <- model.matrix(~ factor(pmin(one$patient, 2)) + one$tumour)
        data.frame(t = limma::eBayes(limma::lmFit(limma::avearrays(t(v), unit), design))$t[, 4])
}), "result.csv")
