# For test_study.py::test_the_cox_table_and_the_shares_equal_r
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
x <- read.csv("x.csv", row.names = 1, check.names = FALSE)
write.csv(local({
library(survival)
    outcome <- Surv(x$os_days, x$os_event == "True")
    x$histology <- relevel(factor(x$histology), "serous")
    cox <- coxph(outcome ~ (call != "low") + debulking + (stage >= 3) + (grade >= 2) + histology, x)
    curves <- summary(survfit(outcome ~ factor(x$call, c("low", "medium", "high"))), times = c(2, 5) * 365.25)
    data.frame(hr = sort(exp(coef(cox))), share = curves$surv)
}), "result.csv")
