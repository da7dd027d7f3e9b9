"""Values made comparable between samples and batches."""
