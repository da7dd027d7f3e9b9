import numpy as np
import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.warehouse.catalogue import build_catalogue
from ov_assets.warehouse.manifests import Manifest, StudyOutputs, commit
from ov_assets.warehouse.store import Store
from ov_assets_tests.projects import refreshed

GENES = ["MUC16", "WFDC2", "CCNE1", "TP53", *(f"G{number}" for number in range(30))]
COHORT = '[cohorts.{0}]\nexpression = "{0}.csv"\nsamples = "{0}_sheet.csv"\ncolumns = ["site", "HRD", "TP53"]\n'


def simulated(name, n, seed):
    """Tumours whose risk rises with MUC16. The last sample is a normal, and the one before it a replicate."""
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"{name}{number:02}" for number in range(n)], name="sample_id")
    values = pd.DataFrame(rng.normal(8, 1 + seed, (n, len(GENES))), ids, GENES).round(2)
    fields = {
        "patient_id": "HOSPITAL-" + ids,
        "diagnosis": ["tumor"] * (n - 1) + ["healthy"],
        "os_days": np.ceil(rng.exponential(20 * np.exp(-0.6 * (values.MUC16 - 8) / (1 + seed)))) * 30,
        "os_event": (rng.random(n) < 0.8) * 1,
        "age": np.where(np.arange(n) % 9 == 4, np.nan, rng.integers(35, 85, n)),
        "stage": rng.integers(2, 5, n),
        "site": rng.choice(["ovary", "tube", "<b>=peritoneum"], n, p=[0.55, 0.3, 0.15]),
        "HRD": rng.integers(30, 55, n),
        "TP53": rng.choice(["yes", "no"], n),
        "HE4": rng.integers(20, 900, n),
        "centre": rng.choice(["north", "south"], n),
    }
    sheet = pd.DataFrame(fields, ids)
    sheet.iloc[-2] = sheet.iloc[0]
    return values, sheet


def publish(folder, tables):
    store = Store(folder)
    stored = {name: store.put_frame(rows.reset_index(drop=True)) for name, rows in tables.items()}
    commit(folder, Manifest("risk", stored, StudyOutputs("prognostic", "", store.put_text("", ".txt"), None, "")))
    build_catalogue(folder)


@pytest.fixture(scope="package")
def lab(tmp_path_factory):
    """A project of two cohorts that share five patients, and all its samples with their genes."""
    root, parts = tmp_path_factory.mktemp("lookup"), []
    for seed, (name, n) in enumerate({"big": 80, "small": 50}.items()):
        values, sheet = simulated(name, n, seed)
        if name == "small":
            sheet.iloc[1:6, 0] = [f"HOSPITAL-big{number}" for number in range(20, 25)]
        values.T.to_csv(root / f"{name}.csv")
        sheet.to_csv(root / f"{name}_sheet.csv")
        parts.append(sheet.join(values.drop(columns="TP53")).assign(cohort=name))
    samples = pd.concat(parts).reset_index()
    samples["BRCA1"] = pd.Series(np.arange(70) % 3 == 0, dtype=float)
    samples[:70].set_index("sample_id")[["BRCA1"]].assign(NF1=1).astype(int).T.to_csv(root / "somatic.csv")
    assay = 'assays.somatic = { path = "somatic.csv", assay = "mutations" }\n'
    (root / "ov.toml").write_text(COHORT.format("big") + assay + COHORT.format("small"))
    (root / "signature.csv").write_text("gene,weight\nHE4,1\nCCNE1,-0.5\nABSENT1,3\n")
    refreshed(root)
    project, keys = open_project(root), samples[["cohort", "sample_id"]]
    calls = keys.assign(study="risk", model="final", score=samples.G1 - 8, call=np.where(samples.G1 > 8, "a", "b"))
    scores = keys.assign(model="verhaak", output="MES", value=samples.G2)
    tables = {
        "predictions": calls.assign(protocol=np.where(samples.cohort == "big", "training", "external")),
        "scores": pd.concat([scores, scores.assign(output="verhaak", call=np.where(samples.G3 > 8, "DIF", "PRO"))]),
    }
    publish(project.folder, tables)
    return project, samples
