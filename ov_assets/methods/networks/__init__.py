"""Networks of correlated genes or samples."""
