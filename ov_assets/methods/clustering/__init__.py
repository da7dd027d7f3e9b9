"""Groups of samples that are found without labels."""
