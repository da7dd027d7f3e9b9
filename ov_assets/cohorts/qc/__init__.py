"""Checks of an assembled cohort, which change nothing."""
