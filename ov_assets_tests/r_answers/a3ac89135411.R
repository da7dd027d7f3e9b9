# For test_enrichment.py::test_over_representation_equals_phyper_against_the_measured_genes
# Run by R 4.2.2
members <- read.csv("members.csv", row.names = 1, check.names = FALSE)
chosen <- read.csv("chosen.csv", row.names = 1, check.names = FALSE)
write.csv(local({

        n <- colSums(members); k <- colSums(members * chosen$is); drawn <- sum(chosen$is)
        p <- phyper(k - 1, n, 600 - n, drawn, lower.tail = FALSE)
        data.frame(size = n, hits = k, score = k / drawn / (n / 600), p_value = p, fdr = p.adjust(p, "BH"))
}), "result.csv")
