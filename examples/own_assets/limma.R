# Run by the asset limma_table in defs.py. Dagster Pipes names two files: one to read the context from, and one to
# append messages to. Needs the packages limma and jsonlite.

pipes_file <- function(variable) {
  packed <- jsonlite::base64_dec(Sys.getenv(variable))
  jsonlite::fromJSON(rawToChar(memDecompress(packed, "gzip")))$path
}

tell <- function(method, params) {
  message <- list(`__dagster_pipes_version` = "0.1", method = method, params = params)
  line <- jsonlite::toJSON(message, auto_unbox = TRUE, null = "null")
  cat(line, "\n", sep = "", file = pipes_file("DAGSTER_PIPES_MESSAGES"), append = TRUE)
}

context <- jsonlite::fromJSON(pipes_file("DAGSTER_PIPES_CONTEXT"))
tell("opened", list(extras = setNames(list(), character())))

expression <- t(read.csv(context$extras$expression, row.names = 1, check.names = FALSE))
diagnosis <- factor(read.csv(context$extras$samples, na.strings = "")$diagnosis)
tell("log", list(message = paste("Testing", nrow(expression), "genes."), level = "INFO"))

fit <- limma::eBayes(limma::lmFit(expression[, !is.na(diagnosis)], model.matrix(~diagnosis)))
table <- limma::topTable(fit, coef = 2, number = Inf)
result <- data.frame(gene = rownames(table), log2_fc = table$logFC, p_value = table$P.Value, fdr = table$adj.P.Val)
write.csv(result, context$extras$result, row.names = FALSE, na = "")

significant <- list(raw_value = sum(result$fdr < 0.05, na.rm = TRUE), type = "int")
tell("report_asset_materialization", list(
  asset_key = context$asset_keys[[1]], data_version = NULL, metadata = list(significant = significant)
))
tell("closed", NULL)
