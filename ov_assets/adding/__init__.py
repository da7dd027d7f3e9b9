"""``ov add``: from files to a cohort's table in ``ov.toml``."""
