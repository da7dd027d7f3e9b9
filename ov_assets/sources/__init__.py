"""File readers. They know formats, and nothing of genes or patients."""
