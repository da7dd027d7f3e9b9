# R's peers, timed as stopwatch.py times Python's: `Rscript peers.R NAME`. A matrix arrives transposed.
arguments <- commandArgs(trailingOnly = TRUE)
for (file in list.files(pattern = "[.]input$")) {
  parts <- strsplit(file, ".", fixed = TRUE)[[1]]
  shape <- rev(as.integer(strsplit(parts[2], "x")[[1]]))
  numbers <- readBin(file, "double", file.size(file) / 8)
  assign(parts[1], if (length(shape) > 1) array(numbers, shape) else numbers)
}

packages <- c(
  moderated_t = "limma", remove_batch_effect = "limma", combat = "sva", cox_screen = "survival", leave_one_out = "e1071",
  consensus = "ConsensusClusterPlus", series_matrix = "GEOquery", four_groups = "limma", voom = "edgeR"
)
library(packages[[arguments[1]]], character.only = TRUE)

group_design <- function() model.matrix(~ factor(batches) + factor(classes))
group_tests <- function(y) {
  levels <- rbind(matrix(0, 3, 4), cbind(0, diag(3)))
  pairs <- combn(4, 2, function(pair) levels[, pair[2]] - levels[, pair[1]])
  fit <- limma::eBayes(limma::contrasts.fit(limma::lmFit(y, group_design()), pairs))
  apply(fit$p.value, 2, p.adjust, "BH")
  any <- limma::topTable(fit, 1:3, Inf, sort.by = "none")
  cbind(fit$t[, 1:3], any$F)
}

call <- switch(arguments[1],
  four_groups = function() group_tests(values),
  voom = function() {
    counts <- edgeR::DGEList(values)
    counts <- counts[edgeR::filterByExpr(counts, group = classes), , keep.lib.sizes = FALSE]
    group_tests(limma::voom(edgeR::calcNormFactors(counts), group_design()))
  },
  moderated_t = function() {
    limma::eBayes(limma::lmFit(values, model.matrix(~ factor(batches) + classes)))$t[, "classes"]
  },
  remove_batch_effect = function() limma::removeBatchEffect(values, batches, design = model.matrix(~classes)),
  combat = function() sva::ComBat(values, batches, mod = model.matrix(~classes)),
  cox_screen = {
    patients <- t(values)
    outcome <- survival::Surv(days, events)
    control <- survival::coxph.control()
    function() vapply(seq_len(ncol(patients)), function(gene) {
      fit <- survival::coxph.fit(patients[, gene, drop = FALSE], outcome, NULL, NULL, NULL, control, NULL, "efron", NULL, FALSE)
      c(fit$coefficients, sqrt(fit$var))
    }, numeric(2))
  },
  leave_one_out = function() apply(panels, 2, function(genes) {
    e1071::svm(t(values[genes + 1, ]), factor(classes), scale = FALSE, gamma = 0.1, cross = length(classes), fitted = FALSE)$tot.accuracy
  }),
  # Its inner function, which leaves out the plots.
  consensus = function() {
    set.seed(1)
    shares <- ConsensusClusterPlus:::ccRun(
      d = values, maxK = 8, repCount = 50, diss = FALSE, pItem = 0.8, pFeature = 1, clusterAlg = "km",
      distance = "euclidean", verbose = FALSE
    )
    cutree(hclust(as.dist(1 - shares[[4]]), "average"), 4)
  },
  series_matrix = {
    for (package in c("readr", "dplyr", "tidyr")) loadNamespace(package)
    data.table::setDTthreads(1)
    function() colSums(exprs(getGEO(filename = "GSE1_series_matrix.txt.gz", getGPL = FALSE)))
  }
)

seconds <- c()
while (length(seconds) < 5 && sum(seconds) < 3) {
  seconds <- c(seconds, sum(system.time(result <- call())[-3]))
}
peak <- as.numeric(gsub("[^0-9]", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE)))
writeBin(as.double(c(min(seconds), peak, result)), "result")
