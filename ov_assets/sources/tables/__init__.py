"""From bytes to cells of text, and the structure of a table of no known format."""
