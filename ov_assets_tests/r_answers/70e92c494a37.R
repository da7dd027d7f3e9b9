# For test_chances.py::test_chances_and_the_variance_of_their_weights_equal_rs
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
rows <- read.csv("rows.csv", row.names = 1, check.names = FALSE)
write.csv(local({
fit <- survival::coxph(survival::Surv(days, event) ~ age + debulking + genes, rows, ties = "breslow")
    new <- data.frame(age = c(45, 75), debulking = c("optimal", "suboptimal"), genes = 0.3)
    chances <- summary(survival::survfit(fit, new), times = c(3, 5) * 365.25)$surv
    centred <- sweep(cbind(new$age, 0:1, 0.3), 2, colMeans(model.matrix(fit)))
    data.frame(three = chances[1, ], five = chances[2, ], variance = rowSums(centred %*% vcov(fit) * centred))
}), "result.csv")
