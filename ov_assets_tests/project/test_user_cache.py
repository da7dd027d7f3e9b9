import os

import pytest

from ov_assets.project import user_cache


@pytest.mark.parametrize("share", [0, 0.5, 0.95])
def test_a_cut_off_file_is_not_recalled_and_is_written_again(tmp_path, monkeypatch, share):
    monkeypatch.setattr(user_cache, "user_cache_path", lambda *_, **__: tmp_path)
    user_cache.remember("blank", b"tables" * 100)
    os.truncate(path := tmp_path / "blank.gz", int(path.stat().st_size * share))
    assert user_cache.recall("blank") is None
    user_cache.remember("blank", b"tables" * 100)
    assert user_cache.recall("blank") == b"tables" * 100
