# The prognostic study on survival and glmnet, with its loops on all cores.
suppressPackageStartupMessages({
  library(data.table)
  library(glmnet)
  library(parallel)
  library(survival)
})
options(mc.cores = length(mcaffinity()))
train <- c("a", "b", "c", "d")
validate <- c("e", "f")
cohorts <- setNames(nm = c(train, validate))
random_signatures <- as.integer(sub(".*= ", "", grep("^random_signatures", readLines("ov.toml"), value = TRUE)))

sheets <- lapply(cohorts, function(name) {
  fread(sprintf("data/%s_samples.csv", name))[, .(
    sample_id, cohort = name, time = os_months * 365.25 / 12, event = vital_status == "dead",
    age, late = stage %in% c("III", "IV", 3, 4), suboptimal = debulking == "suboptimal"
  )]
})
outcomes <- lapply(sheets, function(sheet) Surv(sheet$time, sheet$event))
values <- mclapply(cohorts, function(name) {
  matrix <- as.matrix(fread(cmd = sprintf("gzip -dc data/%s_expression.tsv.gz", name)), rownames = 1)
  scale(t(matrix[order(rownames(matrix)), sheets[[name]]$sample_id]))
})
genes <- colnames(values[[1]])

control <- coxph.control()
screens <- lapply(cohorts[train], function(name) {
  simplify2array(mclapply(seq_along(genes), function(gene) {
    x <- values[[name]][, gene, drop = FALSE]
    fit <- coxph.fit(x, outcomes[[name]], NULL, NULL, NULL, control, NULL, "efron", NULL, FALSE)
    c(fit$coefficients, 1 / fit$var)
  }))
})
values <- lapply(values, function(matrix) pmin(pmax(matrix, -4), 4))

# Genes by four meta-analysis scores, four ridge models and four elastic nets, stratified by cohort.
candidates <- function(names) {
  precision <- Reduce(`+`, lapply(screens[names], function(screen) screen[2, ]))
  pooled <- Reduce(`+`, lapply(screens[names], function(screen) screen[1, ] * screen[2, ])) / precision
  best <- order(-abs(pooled) * sqrt(precision))[1:200]
  x <- do.call(rbind, lapply(values[names], function(matrix) matrix[, best]))
  patients <- rbindlist(sheets[names])
  y <- with(patients, stratifySurv(Surv(pmax(time, 0.5), event), cohort))
  path <- function(...) as.matrix(glmnet(x, y, family = "cox", standardize = FALSE, ...)$beta)
  null <- coxph(Surv(time, event) ~ strata(cohort), patients, ties = "breslow")
  strongest <- max(abs(crossprod(x, residuals(null)))) / nrow(x) / 0.5
  cbind(
    pooled[best] * outer(1:200, c(10, 25, 60, 200), `<=`),
    path(alpha = 0, lambda = c(10, 3, 1, 0.3)), path(alpha = 0.5, lambda = strongest * c(0.6, 0.35, 0.2, 0.1))
  )
}
subsets <- unlist(lapply(seq_along(train), function(size) combn(train, size, simplify = FALSE)), recursive = FALSE)
key <- function(names) paste(names, collapse = " ")
fits <- setNames(mclapply(subsets, candidates), sapply(subsets, key))
risks <- function(names, cohort) values[[cohort]][, rownames(fits[[key(names)]])] %*% fits[[key(names)]]

compared <- function(cohort, risk) concordancefit(outcomes[[cohort]], risk, reverse = TRUE, std.err = FALSE)
c_of <- function(cohort, risk) compared(cohort, risk)$concordance
# A pair weighs one over the size of its cohort, so that each cohort counts by its patients.
c_index <- function(risks) {
  pairs <- mapply(function(cohort, risk) compared(cohort, risk)$count[1:3] / length(risk), names(risks), risks)
  weighted.mean(c(1, 0, 0.5), rowSums(pairs))
}
with_risks <- function(risks) cbind(rbindlist(sheets[names(risks)]), risk = unlist(risks))
cox <- function(terms, patients) coxph(reformulate(c(terms, "strata(cohort)"), "Surv(time, event)"), patients)
clinical <- c("age", "late", "suboptimal")

# Choose by leaving out each of the named cohorts in turn, score the new ones, and test what that adds.
evaluated <- function(names, new) {
  left_out <- lapply(cohorts[names], function(name) risks(setdiff(names, name), name))
  column <- function(matrices, at) lapply(matrices, function(matrix) matrix[, at])
  best <- which.max(sapply(1:12, function(at) c_index(column(left_out, at))))
  scores <- column(lapply(cohorts[new], risks, names = names), best)
  patients <- with_risks(scores)
  for (terms in list(clinical, "risk", c(clinical, "risk"))) {
    patients$model <- drop(data.matrix(patients[, ..terms]) %*% coef(cox(terms, with_risks(column(left_out, best)))))
    for (horizon in c(3 * 365.25, Inf)) {
      print(concordance(Surv(time, event) ~ model + strata(cohort), patients, reverse = TRUE, ymax = horizon))
    }
  }
  scores
}
external <- evaluated(train, validate)
nested <- do.call(c, lapply(train, function(name) evaluated(setdiff(train, name), name)))

pdf("figures.pdf")
for (scores in list(external, nested)) {
  everyone <- with_risks(scores)[, high := risk > 0]
  for (patients in c(split(everyone, by = "cohort"), list(everyone))) {
    test <- survdiff(Surv(time, event) ~ high, patients)
    plot(survfit(Surv(time, event) ~ high, patients), col = 1:2, main = pchisq(test$chisq, 1, lower.tail = FALSE))
    for (terms in list("high", c("high", clinical))) print(summary(cox(terms, patients)))
  }
}
image(outer(train, train, Vectorize(function(from, to) c_of(to, risks(from, to)[, 7]))))
invisible(dev.off())

board <- sapply(c("planted", "idle"), function(name) {
  weights <- fread(paste0(name, ".csv"))
  scored <- function(genes) lapply(values, function(matrix) drop(matrix[, genes] %*% weights$weight))
  print(summary(cox(c("risk", clinical), with_risks(scored(weights$gene)))))
  random <- mclapply(seq_len(random_signatures), function(at) c_index(scored(sample(length(genes), nrow(weights)))))
  observed <- c_index(scored(weights$gene))
  print(mean(unlist(random) >= observed))
  observed
})
everyone <- c(nested, external)
results <- list(
  screen = setNames(screens$a[1, ], genes), `C-indices` = mapply(c_of, names(everyone), everyone), signatures = board
)
jsonlite::write_json(lapply(results, as.list), "plain.json", auto_unbox = TRUE, digits = NA)
