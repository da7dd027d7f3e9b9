# For test_contrasts.py::test_lowess_equals_r_with_ties_and_outliers[400]
# Run by R 4.2.2
points <- read.csv("points.csv", row.names = 1, check.names = FALSE)
write.csv(local({
data.frame(lowess(points$x, points$y, f = 0.5))
}), "result.csv")
