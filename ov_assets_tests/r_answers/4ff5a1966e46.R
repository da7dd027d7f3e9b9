# For test_risk_models.py::test_penalised_fits_equal_glmnet[0]
# Run by R 4.2.2, codetools 0.2.19, foreach 1.5.2, glmnet 4.1.6, iterators 1.0.14, lattice 0.20.45, Matrix 1.5.3, Rcpp 1.0.10, shape 1.4.6, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
library(survival); y <- Surv(d$days, d$event)
x <- as.matrix(d[c('group', 'age', 'marker', 'level')]); y <- glmnet::stratifySurv(y, d$cohort)
    as.matrix(coef(glmnet::glmnet(x, y, "cox", alpha = 0, lambda = c(1, 0.1, 0.01), standardize = FALSE,
        thresh = 1e-14)))
}), "result.csv")
