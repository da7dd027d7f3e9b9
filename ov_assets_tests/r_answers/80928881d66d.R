# For test_mixtures.py::test_bic_counts_the_groups_as_mclust_does[means0]
# Run by R 4.2.2, mclust 6.0.0
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
suppressMessages(library(mclust)); data.frame(bic = -c(mclustBIC(d$x, 1:4, "E", verbose = FALSE)))
}), "result.csv")
