# For test_explorer.py::test_plots_have_rs_tests_on_each_patient_once
# Run by R 4.2.2
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({

        do.call(rbind, lapply(split(d, d$cohort), function(own) data.frame(
            site = kruskal.test(MUC16 ~ site, own)$p.value,
            column = wilcox.test(MUC16 ~ TP53, own, exact = FALSE, correct = FALSE)$p.value,
            CCNE1 = cor.test(own$MUC16, own$CCNE1, method = "spearman", exact = FALSE)$p.value)))
    
}), "result.csv")
