"""Tests of features between groups of samples."""
