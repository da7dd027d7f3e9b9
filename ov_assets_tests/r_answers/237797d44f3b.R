# For test_risks.py::test_hosmer_lemeshow_equals_the_textbooks_table_in_r_and_keeps_its_size
# Run by R 4.2.2
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
g <- cut(d$p, quantile(d$p, 0:10 / 10), include.lowest = TRUE)
        o <- xtabs(cbind(1 - d$y, d$y) ~ g); e <- xtabs(cbind(1 - d$p, d$p) ~ g); x <- sum((o - e)^2 / e)
        data.frame(x, df = 10, p = pchisq(x, 10, lower.tail = FALSE))
}), "result.csv")
