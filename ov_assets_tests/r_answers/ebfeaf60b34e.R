# For test_risks.py::test_delong_equals_procs_with_ties
# Run by R 4.2.2, plyr 1.8.8, pROC 1.18.0, Rcpp 1.0.10
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
roc <- function(s) pROC::roc(d$y, s, direction = "<", quiet = TRUE)
        test <- pROC::roc.test(roc(d$a), roc(d$b), method = "delong")
        data.frame(z = test$statistic, p = test$p.value)
}), "result.csv")
