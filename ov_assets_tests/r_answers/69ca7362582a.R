# For test_km.py::test_every_row_is_rs_on_each_patient_once[Median-2]
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({

    library(survival)
    d$z <- ave(d$x, d$cohort, FUN = function(x) scale(x)[, 1])
    d$group <- factor(ave(d$x, d$cohort, FUN = function(x) cut(x, quantile(x, 0:2 / 2), FALSE, include.lowest = TRUE)))
    parts <- c(split(d, d$cohort)[unique(d$cohort)], list(d))
    do.call(rbind, lapply(c("group", "z", "group + age + stage", "z + age + stage"), function(terms)
        do.call(rbind, lapply(parts, function(own) {
            model <- as.formula(paste("Surv(os_days, os_event) ~", terms, "+ strata(cohort)"))
            fit <- coxph(model, own, control = coxph.control(eps = 1e-11))
            s <- summary(fit); rows <- grep("^(group|z)", names(coef(fit)))
            data.frame(hr = s$conf.int[rows, 1], ci_low = s$conf.int[rows, 3], p_value = s$coefficients[rows, 5],
                n = fit$n, events = fit$nevent,
                log_rank_p = if (terms == "group") survdiff(model, own)$pvalue else NA, row.names = NULL)
        }))))

}), "result.csv")
