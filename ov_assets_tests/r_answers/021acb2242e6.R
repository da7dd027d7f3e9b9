# For test_designs.py::test_an_interaction_within_patients_equals_limma
# Run by R 4.2.2, limma 3.54.1
values <- read.csv("values.csv", row.names = 1, check.names = FALSE)
sheet <- read.csv("sheet.csv", row.names = 1, check.names = FALSE)
write.csv(local({

        post <- sheet$arm == "post"
        X <- cbind(model.matrix(~factor(sheet$patient_id)), post, post * (sheet$response == "yes"))
        data.frame(limma::eBayes(limma::lmFit(t(values), X))$t[, ncol(X) - 0:1])
}), "result.csv")
