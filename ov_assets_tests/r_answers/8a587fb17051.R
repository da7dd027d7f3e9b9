# For test_readers.py::test_damaged_files_give_a_clear_error_or_their_sound_values
# Run by R 4.2.2, Biobase 2.58.0, BiocGenerics 0.44.0
write.csv(local({
m <- matrix(1:12 + 0.5, 4, dimnames = list(paste0("G", 1:4), paste0("S", 1:3)))
        saveRDS(m, "m.rds", compress = FALSE)
        about <- data.frame(stage = factor(c("I", "IV", NA)), seen = as.Date("2020-01-31"), row.names = colnames(m))
        set <- Biobase::ExpressionSet(m, Biobase::AnnotatedDataFrame(about))
        save(set, file = "m.rda", compress = FALSE)
        m
}), "result.csv")
