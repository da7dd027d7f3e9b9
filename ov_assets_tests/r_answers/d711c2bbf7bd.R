# For test_risks.py::test_the_lasso_path_equals_glmnets
# Run by R 4.2.2, codetools 0.2.19, foreach 1.5.2, glmnet 4.1.6, iterators 1.0.14, lattice 0.20.45, Matrix 1.5.3, Rcpp 1.0.10, shape 1.4.6, survival 3.5.3
x <- read.csv("x.csv", row.names = 1, check.names = FALSE)
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
fit <- glmnet::glmnet(as.matrix(x), d$y, "binomial", d$w, nlambda = 25,
            lambda.min.ratio = 0.05, thresh = 1e-14)
        rbind(fit$lambda, as.matrix(fit$beta), predict(fit, as.matrix(x)))
}), "result.csv")
