# For test_gene.py::test_hazard_ratios_are_rs_on_one_primary_tumour_a_patient
# Run by R 4.2.2, lattice 0.20.45, mathjaxr 1.6.0, Matrix 1.5.3, metadat 1.2.0, metafor 3.8.1, nlme 3.1.162, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({

        fits <- t(sapply(split(d, d$cohort), function(own)
            coef(summary(survival::coxph(survival::Surv(os_days, os_event) ~ scale(value), own)))[1, c(1, 3)]))
        pooled <- metafor::rma(fits[, 1], sei = fits[, 2], test = "knha", control = list(threshold = 1e-12))
        low <- c(fits[, 1] - qnorm(0.975) * fits[, 2], pooled$ci.lb)
        data.frame(hr = exp(c(fits[, 1], pooled$b)), ci_low = exp(unname(low)), i2 = pooled$I2 / 100)
    
}), "result.csv")
