# For test_batch.py::test_combat_equals_sva[complete]
# Run by R 4.2.2, annotate 1.76.0, AnnotationDbi 1.60.0, Biobase 2.58.0, BiocGenerics 0.44.0, BiocParallel 1.32.5, Biostrings 2.66.0, bit 4.0.5, bit64 4.0.5, bitops 1.0.7, blob 1.2.3, cachem 1.0.7, cli 3.6.0, codetools 0.2.19, crayon 1.5.2, DBI 1.1.3, edgeR 3.40.2, fastmap 1.1.1, genefilter 1.80.3, GenomeInfoDb 1.34.9, GenomeInfoDbData 1.2.9, httr 1.4.5, IRanges 2.32.0, KEGGREST 1.38.0, lattice 0.20.45, limma 3.54.1, locfit 1.5.9.7, Matrix 1.5.3, matrixStats 0.63.0, memoise 2.0.1, mgcv 1.8.41, nlme 3.1.162, png 0.1.8, R6 2.5.1, Rcpp 1.0.10, RCurl 1.98.1.10, rlang 1.0.6, RSQLite 2.2.20, S4Vectors 0.36.1, survival 3.5.3, sva 3.46.0, vctrs 0.5.2, XML 3.99.0.13, xtable 1.8.4, XVector 0.38.0, zlibbioc 1.44.0
expression <- read.csv("expression.csv", row.names = 1, check.names = FALSE)
sheet <- read.csv("sheet.csv", row.names = 1, check.names = FALSE)
write.csv(local({
t(sva::ComBat(t(expression), sheet$batch, mod = model.matrix(~ class, sheet)))
}), "result.csv")
