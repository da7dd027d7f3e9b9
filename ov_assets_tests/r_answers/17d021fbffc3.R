# For test_containers.py::test_a_saved_matrix_is_read
# Run by R 4.2.2, Biobase 2.58.0, BiocGenerics 0.44.0
values <- read.csv("values.csv", row.names = 1, check.names = FALSE)
write.csv(local({

suppressMessages(library(Biobase))
m <- as.matrix(values); m[2, 3] <- NA
sheet <- data.frame(
  sample_type = factor(c("tumor", "healthy", NA)), tumorstage = c(3L, NA, 1L), batch = as.Date("2020-01-31") + 0:2,
  days_to_death = c(100.5, NA, 7), vital_status = c("deceased", NA, "living"), pltx = c(TRUE, FALSE, NA),
  histological_type = iconv("s\u00e9reux", "UTF-8", "latin1"), unique_patient_ID = 1:3, row.names = colnames(m)
)
eset <- ExpressionSet(m, AnnotatedDataFrame(sheet))
for (packing in c("gzip", "bzip2", "xz")) save(eset, file = paste0(packing, ".rda"), compress = packing)
save(eset, file = "old.RData", version = 2)
saveRDS(eset, "plain.rds", compress = FALSE)
saveRDS(list(GSE1 = eset), "getGEO.rds")
listed <- eset; storageMode(listed) <- "list"; saveRDS(listed, "list_mode.rds")
probed <- eset; featureNames(probed) <- paste0("p", 1:4); fData(probed)$`Gene Symbol` <- rownames(m)
saveRDS(probed, "probes.rds")
saveRDS(m, "matrix.rds")
other <- eset; save(eset, other, file = "two.rda")
saveRDS(lm(1:3 ~ 1)$call, "call.rds")
saveRDS(unname(m), "nameless.rds")
saveRDS(1:2e9, "sequence.rds")
trap <- new.env(); trap$eset <- eset
trap$f <- compiler::cmpfun(eval(quote(function() file.create("ran")), globalenv()))
delayedAssign("later", file.create("ran"), assign.env = trap)
save(list = c("eset", "f"), envir = trap, file = "function.rda")
save(list = c("eset", "later"), envir = trap, file = "promise.rda", eval.promises = FALSE)
values

}), "result.csv")
