"""Stored files, the DuckDB catalogue and the SQL models."""
