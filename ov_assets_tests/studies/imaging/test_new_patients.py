import pytest

from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.studies.imaging.names import wide
from ov_assets.studies.imaging.new_patients import score_sheet
from ov_assets.studies.shared.scoring.model import UNKNOWN_ORIGIN
from ov_assets_tests.studies.imaging.patients import run, simulate

EVALUATION = ("nested_validation", "scanner_left_out", "as_published", "feature_pca")


def test_a_model_of_ready_features_takes_a_table_of_them_and_no_scans(tmp_path):
    sheet, rows = simulate(n=40, width=6)
    rows = rows[rows.region == "tumour"]
    trained = run(tmp_path, (sheet, rows), without=EVALUATION)["model"]

    def scores(table, **form):
        table.rename(columns={"batch": "Scanner", "HE4": "he 4"}).to_csv(tmp_path / "new.csv", index=False, **form)
        cohort = CohortSettings(samples="lab.csv", fields={"batch": "Scanner", "diagnosis": "Target"})
        return score_sheet(trained, tmp_path, str(tmp_path / "new.csv"), cohort, UNKNOWN_ORIGIN)[0]

    table = sheet.join(wide(rows).droplevel("cohort"), on="sample_id")
    expected = list(trained.table("predictions", model="final").score)
    assert list(scores(table).score) == pytest.approx(expected)
    assert list(scores(table, sep=";", decimal=",").score) == pytest.approx(expected)
    assert scores(sheet).note.str.contains("markers alone").all()
    with pytest.raises(InputError, match="learned from ready features"):
        scores(sheet.assign(image="a.nii", mask="b.nii"))
    with pytest.raises(InputError, match=r'rows with data but without an id: lines 3 \("NA"\)'):
        scores(table.assign(sample_id=table.sample_id.mask(table.index == table.index[1], "NA")))
