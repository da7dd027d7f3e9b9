import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The `data` folder of real public cohorts. OV_REFERENCE_DATA names it, or the folder above it."""
    if "OV_REFERENCE_DATA" not in os.environ:
        pytest.skip("OV_REFERENCE_DATA is not set")
    folder = Path(os.environ["OV_REFERENCE_DATA"]).resolve()
    return folder / "data" if (folder / "data").is_dir() else folder
