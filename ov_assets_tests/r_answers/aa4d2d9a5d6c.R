# For test_formats.py::test_r_objects_give_their_matrix[experiment.rds]
# Run by R 4.2.2, BiocGenerics 0.44.0, edgeR 3.40.2, lattice 0.20.45, limma 3.54.1, locfit 1.5.9.7, Rcpp 1.0.10, S4Vectors 0.36.1
counts <- read.csv("counts.csv", row.names = 1, check.names = FALSE)
write.csv(local({

suppressMessages(library(S4Vectors))
here <- new.env(parent = globalenv())
Assays <- setClass("SimpleAssays", representation(data = "SimpleList"), where = here)
slots <- representation(assays = "SimpleAssays", colData = "DFrame", NAMES = "character", elementMetadata = "DFrame")
Experiment <- setClass("SummarizedExperiment", slots, where = here)
experiment <- function(assays, samples) Experiment(
  assays = Assays(data = SimpleList(lapply(assays, unname))),
  colData = DataFrame(samples), NAMES = rownames(assays[[1]])
)
counts <- as.matrix(counts)
    about <- data.frame(stage = factor(c("IIIC", "IV", NA)), age = c(61, 54, 70), row.names = colnames(counts))
    saveRDS(experiment(list(tpm = counts / 8, counts = counts), about), "experiment.rds")
    saveRDS(y <- edgeR::DGEList(counts, samples = about), "dge.rds")
    saveRDS(list(abundance = counts, counts = 2 * counts, countsFromAbundance = "no"), "txi.rds")
    saveRDS(t(counts), "turned.rds")
    saveRDS(about, "about.rds")
    saveRDS(data.frame(gene = rownames(counts), counts, padj = 0.5, row.names = NULL), "frame.rds")
    values <- data.frame(counts); halved <- counts / 2; notes <- data.frame(note = "none")
    save(values, halved, file = "two.rda")
    save(notes, about, file = "sheets.RData")
    other <- y; other$samples$age <- 41:43; save(y, other, file = "lists.rda")
    edgeR::cpm(edgeR::calcNormFactors(y), log = TRUE)
}), "result.csv")
