# For test_gene.py::test_tumours_against_normals_are_rs_on_patients_means
# Run by R 4.2.2
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({

        d <- aggregate(value ~ patient_id + diagnosis + cohort, d, mean)
        t(sapply(split(d, d$cohort), function(own) {
            x <- own$value[own$diagnosis == "tumor"]; y <- own$value[own$diagnosis == "healthy"]
            c(length(x), length(y), mean(x) - mean(y), wilcox.test(x, y, exact = FALSE, correct = FALSE)$p.value)
        }))
    
}), "result.csv")
