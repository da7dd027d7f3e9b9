# For test_exact.py::test_fisher_equals_r[table1-1e-09]
# Run by R 4.2.2
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
data.frame(p = fisher.test(as.matrix(d), workspace = 2e7)$p.value)
}), "result.csv")
