# For test_gene.py::test_drugs_neighbours_and_panels_reach_the_terminal_and_the_page
# Run by R 4.2.2
d <- read.csv("d.csv", row.names = 1, check.names = FALSE)
write.csv(local({
data.frame(rho = cor(d$value, d$response, method = "spearman"))
}), "result.csv")
