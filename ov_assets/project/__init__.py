"""A project folder: its `ov.toml`, its layout and its template."""
