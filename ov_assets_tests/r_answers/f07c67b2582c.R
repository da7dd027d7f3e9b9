# For test_study.py::test_shuffles_settle_a_claim_as_rs_exact_test_does
# Run by R 4.2.2
x <- read.csv("x.csv", row.names = 1, check.names = FALSE)
write.csv(local({
bound <- function(k, n) binom.test(k, n, alternative = "less")$conf.int[2]
    data.frame(high = mapply(bound, x$matches, x$shuffles))
}), "result.csv")
