# For test_linear_models.py::test_equals_limma_in_many_batches_with_few_or_many_values_missing
# Run by R 4.2.2, limma 3.54.1
expression <- read.csv("expression.csv", row.names = 1, check.names = FALSE)
sheet <- read.csv("sheet.csv", row.names = 1, check.names = FALSE)
write.csv(local({

fit <- limma::eBayes(limma::lmFit(t(expression), model.matrix(~ block + batch + class, sheet)))
p <- fit$p.value[, "class"]
data.frame(log2_fc = fit$coefficients[, "class"], t = fit$t[, "class"], p_value = p, fdr = p.adjust(p, "BH"),
           mean = fit$Amean, prior_df = fit$df.prior)

}), "result.csv")
