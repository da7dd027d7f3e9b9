"""The values of genes in samples and groups."""
