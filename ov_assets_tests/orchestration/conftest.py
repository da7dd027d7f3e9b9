import pytest

from ov_assets_tests.orchestration.trivial import Trivial


@pytest.fixture
def trivial(tmp_path):
    return Trivial(tmp_path)
