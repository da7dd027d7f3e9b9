"""SQL models over the warehouse: one SELECT a file, named after the view that it defines."""
