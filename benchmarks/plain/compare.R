# The comparison of four groups on edgeR and limma: every pair, and the F-test.
suppressPackageStartupMessages({
  library(data.table)
  library(edgeR)
})
sheet <- fread("data/lab_samples.csv")
counts <- as.matrix(fread(cmd = "gzip -dc data/lab_expression.tsv.gz"), rownames = 1)[, sheet$sample_id]
arm <- factor(sheet$arm)
design <- model.matrix(~ arm + batch + age, sheet)

counts <- DGEList(counts)
counts <- calcNormFactors(counts[filterByExpr(counts, group = arm), , keep.lib.sizes = FALSE])
logs <- voom(counts, design)
effects <- cbind(0, diag(ncol(design))[, 2:4])
contrasts <- combn(4, 2, function(pair) effects[, pair[2]] - effects[, pair[1]])
colnames(contrasts) <- combn(levels(arm), 2, function(pair) paste(pair[2], "vs", pair[1]))
fit <- eBayes(contrasts.fit(lmFit(logs, design), contrasts))

tests <- sapply(colnames(contrasts), function(name) topTable(fit, name, Inf, confint = TRUE), simplify = FALSE)
fwrite(rbindlist(lapply(tests, as.data.table, keep.rownames = "gene"), idcol = "contrast"), "tests.csv")
fwrite(topTable(fit, 1:3, Inf), "any.csv", row.names = TRUE)
pdf("figures.pdf")
for (name in names(tests)) {
  volcanoplot(fit, name, main = name)
  heatmap(logs$E[rownames(tests[[name]])[1:40], ])
}
invisible(dev.off())

# With weights, contrasts.fit is exact only for single coefficients: those against the first group.
t <- setNames(as.list(fit$t[, 1:3]), t(outer(colnames(fit)[1:3], rownames(fit), paste)))
jsonlite::write_json(list(t = t), "plain.json", auto_unbox = TRUE, digits = NA)
