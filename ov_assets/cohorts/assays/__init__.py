"""What a matrix's values mean, and their way to log2."""
