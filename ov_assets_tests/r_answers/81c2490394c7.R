# For test_batch.py::test_removal_equals_limma[False]
# Run by R 4.2.2, limma 3.54.1
expression <- read.csv("expression.csv", row.names = 1, check.names = FALSE)
sheet <- read.csv("sheet.csv", row.names = 1, check.names = FALSE)
write.csv(local({
t(limma::removeBatchEffect(t(expression), sheet$batch, design = model.matrix(~ 1, sheet)))
}), "result.csv")
