import tomllib

import pandas as pd
import pytest

from ov_assets_tests.advice import advised_lines
from ov_assets_tests.formats import write
from ov_assets_tests.release.manual import examples
from ov_assets_tests.sources.remote import real_records
from ov_assets_tests.sources.remote.projects import Trial
from ov_assets_tests.sources.remote.services import CCLE_DRUGS, noise, real_table, serve_annotation, serve_series


def test_the_real_ovarian_lines_with_their_genes_and_drug_response(mirror, folder, reference_data):
    real_records.serve_ccle(mirror, reference_data, genes=60)
    real_records.serve_hgnc(mirror, reference_data)
    study = '[studies.s]\nkind = "response"\ntrain = "c"\ndrug_response = "ccle"\ndrug = "paclitaxel"'
    trial = Trial(folder, f'[cohorts.c]\nccle = "Ovary"\n{study}')
    cohort, response = trial.cohort(), trial.table("drug_response").set_index(["sample_id", "drug"])
    lines = real_table(reference_data / "cell-lines/ccle_sample_info_2012-04-06.tsv.gz", index_col=0)
    published = pd.read_csv(reference_data / "cell-lines/CCLE_NP24.2009_Drug_data_2015.02.24.csv.gz", index_col=[0, 2])

    assert set(cohort.samples.index) == set(
        lines.index[(lines["Site.Primary"] == "ovary") & (lines["Expression.arrays"] != "")]
    )
    assert cohort.expression.loc["OC316_OVARY", "PNKD"] == pytest.approx(8.098706)
    assert cohort.samples.loc["OVTOKO_OVARY", "histology"] == "clear_cell_carcinoma"
    published = published[published.index.get_level_values(0).isin(cohort.samples.index)]
    assert response.activity_area.to_dict() == published["ActArea"].to_dict()
    assert ("NIHOVCAR3_OVARY", "Paclitaxel") in response.index

    asked = len(mirror.requests)
    groups = trial.make("s", "cell_lines").table("response_groups").set_index("sample_id")
    assert groups.value.to_dict() == response.activity_area.xs("Paclitaxel", level="drug").to_dict()
    assert len(mirror.requests) == asked


@pytest.mark.parametrize(
    ("site", "problem"), [("ovarian", 'Did you mean "ovary"'), ("all", "T.T, TT would share a name")]
)
def test_an_unknown_site_and_colliding_names_are_refused(mirror, folder, site, problem):
    lines = pd.DataFrame({"title": ["T.T", "TT"], "characteristics_ch1": "primary site: ovary"}, ["GSM1", "GSM2"])
    lines[["characteristics_ch1.1", "characteristics_ch1.2"]] = "histology: carcinoma", "histology subtype1: NS"
    serve_series(mirror, "GSE36133", "GPL15308", lines, noise(["1_at"], lines.index))
    refusal = Trial(folder, f'[cohorts.c]\nccle = "{site}"').refusal(problem)
    if site == "all":
        serve_annotation(mirror, "GPL15308", {"1_at": "A1BG"})
        assert Trial(folder, f"[cohorts.c]\n{advised_lines(refusal)[0]}").cohort().samples.index.tolist() == [
            "GSM1",
            "GSM2",
        ]


def test_the_manuals_example_of_depmap(mirror, folder, reference_data):
    (example,) = [code for code in examples("toml").values() if "[cohorts.depmap]" in code]
    declared = tomllib.loads(example)["cohorts"]["depmap"]
    models = real_table(reference_data / "formats/sheets/depmap_Model.csv.gz", sep=",", index_col=0)
    write(folder.root, declared["samples"], models)
    values = noise([f"GENE{number} ({900_000_000 + number})" for number in range(30)], models.index).T
    runs = {"SequencingID": [f"CDS-{at}" for at in range(len(models))], "ModelID": models.index}
    runs = pd.DataFrame(runs | {"IsDefaultEntryForModel": "Yes"}).join(values.reset_index(drop=True))
    write(folder.root, declared["expression"], runs)
    mirror.serve(
        CCLE_DRUGS, (drugs := reference_data / "cell-lines/CCLE_NP24.2009_Drug_data_2015.02.24.csv.gz").read_bytes()
    )

    trial = Trial(folder, example)
    ovarian = models[models.OncotreeLineage == "Ovary/Fallopian Tube"]
    assert trial.cohort("depmap").samples.index.tolist() == ovarian.index.tolist()
    published = pd.read_csv(drugs, index_col=0).query("Compound == 'Paclitaxel'").ActArea
    groups = trial.make("paclitaxel", "cell_lines").table("response_groups").set_index("sample_id")
    assert groups.value.to_dict() == ovarian.CCLEName.map(published).dropna().to_dict()
    assert len(groups) > 20
