"""Networks and correlations."""
