"""Statistics on arrays and frames, samples by features, in subpackages by subject. No files, no network."""
