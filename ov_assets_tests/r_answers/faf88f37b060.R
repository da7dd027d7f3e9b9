# For test_
# Run by R 4.2.2, Biobase 2.58.0, BiocGenerics 0.44.0, edgeR 3.40.2, lattice 0.20.45, limma 3.54.1, locfit 1.5.9.7, Matrix 1.5.3, Rcpp 1.0.10, S4Vectors 0.36.1
write.csv(local({
m <- matrix(1:12 + 0.5, 4, dimnames = list(paste0("G", 1:4), paste0("S", 1:3)))
        saveRDS(m, "m.rds", compress = FALSE)
        about <- data.frame(stage = factor(c("I", "IV", NA)), seen = as.Date("2020-01-31"), row.names = colnames(m))
        set <- Biobase::ExpressionSet(m, Biobase::AnnotatedDataFrame(about))
        save(set, file = "m.rda", compress = FALSE)
        saveRDS(edgeR::DGEList(round(2^m), samples = about), "m.counts.rds", compress = FALSE)
        saveRDS(Matrix::Matrix(m * (m > 4), sparse = TRUE), "m.sparse.rds", compress = FALSE)
        saveRDS(data.frame(m), "m.frame.rds", compress = FALSE)
        
suppressMessages(library(S4Vectors))
here <- new.env(parent = globalenv())
Assays <- setClass("SimpleAssays", representation(data = "SimpleList"), where = here)
slots <- representation(assays = "SimpleAssays", colData = "DFrame", NAMES = "character", elementMetadata = "DFrame")
Experiment <- setClass("SummarizedExperiment", slots, where = here)
experiment <- function(assays, samples) Experiment(
  assays = Assays(data = SimpleList(lapply(assays, unname))),
  colData = DataFrame(samples), NAMES = rownames(assays[[1]])
)

        saveRDS(experiment(list(tpm = m), about), "m.experiment.rds", compress = FALSE)
        m
}), "result.csv")
