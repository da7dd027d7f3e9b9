"""Sample sheets: their rows, their columns, and what their values mean."""
