"""The file formats of the Gene Expression Omnibus."""
