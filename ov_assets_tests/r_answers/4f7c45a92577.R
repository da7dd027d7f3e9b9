# For test_strata.py::test_one_stratum_gives_wilcoxons_test_with_ties
# Run by R 4.2.2
x <- read.csv("x.csv", row.names = 1, check.names = FALSE)
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
data.frame(p = sapply(x, function(v) wilcox.test(v ~ d$class, exact = FALSE, correct = FALSE)$p.value))
}), "result.csv")
