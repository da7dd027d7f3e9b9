"""The formats of other programs, each known by its signature."""
