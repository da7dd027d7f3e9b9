# Time limma or sva for methods.py: `Rscript peers.R PEER TASK FOLDER`. The files are those of peers.py.
arguments <- commandArgs(trailingOnly = TRUE)
invisible(loadNamespace(arguments[1]))
setwd(arguments[3])

doubles <- function(name) readBin(name, "double", file.size(name) / 8)
samples <- matrix(doubles("samples.bin"), ncol = 2)
positive <- samples[, 1]
batch <- factor(samples[, 2])
genes <- matrix(doubles("values.bin"), ncol = length(positive))

call <- switch(arguments[2],
  moderated_t = function() limma::eBayes(limma::lmFit(genes, model.matrix(~ batch + positive)))$t[, "positive"],
  remove_batch_effect = function() limma::removeBatchEffect(genes, batch, design = model.matrix(~positive)),
  combat = function() sva::ComBat(genes, batch, mod = model.matrix(~positive))
)
seconds <- c()
while (length(seconds) < 5 && sum(seconds) < 15) {
  seconds <- c(seconds, sum(system.time(result <- call())[c("user.self", "sys.self")]))
}
writeBin(c(min(seconds), result), "result.bin")
