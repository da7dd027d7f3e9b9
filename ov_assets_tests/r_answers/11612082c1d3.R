# For test_enrichment.py::test_genes_are_ranked_by_the_t_statistic_of_a_model_with_batches
# Run by R 4.2.2
x <- read.csv("x.csv", row.names = 1, check.names = FALSE)
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
data.frame(t = sapply(x, function(y) coef(summary(lm(y ~ d$class + factor(d$batch))))[2, 3]))
}), "result.csv")
