# For test_contrasts.py::test_exact_tests_equal_r[1]
# Run by R 4.2.2
events <- read.csv("events.csv", row.names = 1, check.names = FALSE)
sheet <- read.csv("sheet.csv", row.names = 1, check.names = FALSE)
write.csv(local({
data.frame(p = sapply(events, function(x) fisher.test(x, sheet$group)$p.value))
}), "result.csv")
