import pandas as pd

from ov_assets.project.folder import Folder
from ov_assets.warehouse import catalogue
from ov_assets.warehouse.manifests import Manifest, commit
from ov_assets.warehouse.query import reading
from ov_assets.warehouse.store import Store


def test_the_catalogue_is_built_again_only_after_a_change(tmp_path, monkeypatch):
    folder, opened, connect = Folder(tmp_path), [], catalogue.offline_connection
    monkeypatch.setattr(catalogue, "offline_connection", lambda: opened.append(None) or connect())

    def publish(sample):
        table = Store(folder).put_frame(pd.DataFrame({"cohort": ["lab"], "sample_id": [sample]}))
        commit(folder, Manifest("lab", {"samples": table}))

    def builds_and_samples(table="samples"):
        catalogue.build_catalogue(folder)
        with reading(folder) as warehouse:
            return len(opened), warehouse.execute(f"SELECT list(sample_id) FROM {table}").fetchone()[0]

    publish("S1")
    assert builds_and_samples() == (1, ["S1"])
    publish("S1")
    assert builds_and_samples() == (1, ["S1"])
    publish("S2")
    assert builds_and_samples() == (2, ["S2"])

    (tmp_path / "sql").mkdir()
    (tmp_path / "sql" / "mine.sql").write_text("FROM samples")
    assert builds_and_samples("mine") == (3, ["S2"])
    folder.catalogue.unlink()
    assert builds_and_samples() == (4, ["S2"])
    assert folder.catalogue.exists()
