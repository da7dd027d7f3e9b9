# For test_icc.py::test_icc_equals_that_from_the_analysis_of_variance_in_r
# Run by R 4.2.2
first <- read.csv("first.csv", row.names = 1, check.names = FALSE)
second <- read.csv("second.csv", row.names = 1, check.names = FALSE)
write.csv(local({
data.frame(icc = mapply(function(a, b) {
        both <- !is.na(a + b); n <- sum(both)
        ms <- anova(lm(c(a[both], b[both]) ~ factor(rep(1:n, 2)) + factor(rep(1:2, each = n))))[["Mean Sq"]]
        (ms[1] - ms[3]) / (ms[1] + ms[3] + 2 * (ms[2] - ms[3]) / n)
    }, first, second))
}), "result.csv")
