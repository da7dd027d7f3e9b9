# For test_designs.py::test_a_trend_between_patients_equals_limma_on_their_means
# Run by R 4.2.2, limma 3.54.1
values <- read.csv("values.csv", row.names = 1, check.names = FALSE)
sheet <- read.csv("sheet.csv", row.names = 1, check.names = FALSE)
write.csv(local({

        X <- rowsum(model.matrix(~site + dose, sheet), sheet$patient_id) / 2
        fit <- limma::eBayes(limma::lmFit(limma::avearrays(t(values), sheet$patient_id), X))
        data.frame(fit$coefficients[, "dose"], fit$p.value[, "dose"])
}), "result.csv")
