import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets_tests.sources.remote import real_records
from ov_assets_tests.sources.remote.projects import Trial
from ov_assets_tests.sources.remote.services import noise, real_table, serve_series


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
    with pytest.raises(InputError, match=problem):
        Trial(folder, f'[cohorts.c]\nccle = "{site}"').cohort()
