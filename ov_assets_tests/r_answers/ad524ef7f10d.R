# For test_metrics.py::test_auc_equals_proc_and_its_interval_is_near_delongs
# Run by R 4.2.2, plyr 1.8.8, pROC 1.18.0, Rcpp 1.0.10
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
data.frame(x = as.numeric(pROC::ci.auc(d$y, d$score, direction = "<", quiet = TRUE)))
}), "result.csv")
