# For test_reports.py::test_a_sparse_matrix_has_its_zeros
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3
write.csv(local({
m <- matrix(c(0, 3, 0, 0, 7, NA), 2, dimnames = list(c("TP53", "MYC"), c("A", "B", "C")))
        saveRDS(as(Matrix::Matrix(m, sparse = TRUE), "generalMatrix"), "m.rds")
        m
}), "result.csv")
