"""Statistics on arrays and frames, samples by features. No files, no network."""
