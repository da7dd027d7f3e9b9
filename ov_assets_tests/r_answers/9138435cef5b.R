# For test_km.py::test_curves_and_random_effects_are_rs
# Run by R 4.2.2, lattice 0.20.45, mathjaxr 1.6.0, Matrix 1.5.3, metadat 1.2.0, metafor 3.8.1, nlme 3.1.162
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({

        fits <- lapply(c("knha", "z"), function(test) metafor::rma(d$log_hr, sei = d$se, test = test))
        data.frame(hr = exp(fits[[1]]$b[1]), low = exp(min(fits[[1]]$ci.lb, fits[[2]]$ci.lb)))
    
}), "result.csv")
