# For test_km.py::test_curves_and_random_effects_are_rs
# Run by R 4.2.2, lattice 0.20.45, Matrix 1.5.3, survival 3.5.3
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({

        s <- survival::survfit(survival::Surv(days, event) ~ 1, d, conf.type = "log-log")
        data.frame(days = s$time, survival = s$surv, ci_low = s$lower, at_risk = s$n.risk)
    
}), "result.csv")
