"""The demo of each kind of study: a module whose ``write(root)`` writes simulated files and returns its TOML."""
