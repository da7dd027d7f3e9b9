from ov_assets.project.folder import Folder
from ov_assets.warehouse.store import Store


def test_storing_again_mends_a_file_that_was_cut_short(tmp_path):
    store = Store(Folder(tmp_path))
    name = store.put_text("a whole result", ".txt")
    store.path(name).write_text("a who")
    assert store.text(store.put_text("a whole result", ".txt")) == "a whole result"
