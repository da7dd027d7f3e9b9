"""Subtypes with any number of groups, by consensus clustering: what differs from the search for two-way splits."""
