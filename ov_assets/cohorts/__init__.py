"""From tables as they were read to cohorts: identifiers, scales, clinical fields and quality checks."""
