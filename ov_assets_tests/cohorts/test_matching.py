import pandas as pd
import pytest

from ov_assets_tests.formats import load, log_matrix, messages, series_matrix, write


def cohort_of(folder, samples, sheet=None):
    matrix = write(folder, "m.tsv", log_matrix(3, samples))
    return load(folder, expression=matrix, samples=sheet and write(folder, "s.csv", sheet))


@pytest.mark.parametrize(
    ("in_matrix", "in_sheet"),
    [
        ("OV.1", "ov-1"),
        ("X007", "7"),
        ("7", "7.0"),
        ("GSM12_tumour.CEL.gz", "GSM12"),
        ("bam/OV1.bam", "OV1"),
        ("star/OV1/Aligned.sortedByCoord.out.bam", "OV1"),
        ("OV1_Aligned.sortedByCoord.out.bam", "OV1"),
        ("OV1.markdup.sorted.bam", "OV1"),
        ("OV1.AVG_Signal", "OV1"),
        ("Zoe\u0308", "Zoë"),
        ("TCGA.ZZ.0001.01A.01R.1001.13", "TCGA-ZZ-0001"),
        ("TCGA-ZZ-0001-01A", "tcga.zz.0001.01"),
        ("TCGA_TCGA.ZZ.0001", "TCGA-ZZ-0001-01A-01R-1001-13"),
    ],
)
def test_ids_match_as_programs_change_them(tmp_path, in_matrix, in_sheet):
    cohort = cohort_of(tmp_path, [in_matrix, "other"], f"age,code\n30,other\n60,{in_sheet}\n")
    assert cohort.samples["age"].to_dict() == {in_matrix: 60, "other": 30}


def test_a_doubtful_match_is_not_made_and_both_sides_are_listed(tmp_path):
    cohort = cohort_of(tmp_path, ["A-1", "A_1", "B"], "id,age\nA.1,50\nB,60\n")
    assert cohort.samples["age"].tolist() == [pd.NA, pd.NA, 60]
    listed = [(it.sample_id, it.severity) for it in cohort.findings if it.kind == "unmatched_samples"]
    assert listed == [("A-1", "warning"), ("A_1", "warning"), ("A.1", "info")]


@pytest.mark.parametrize("word", ["missing", "nan", "NA", "#N/A", "-", ""])
def test_a_row_with_data_and_no_id_is_named_in_a_warning(tmp_path, word):
    sheet = write(tmp_path, "s.csv", f"id,age\nA,50\n{word},60\nB,70\n")
    plain = write(tmp_path, "plain.csv", "id,age\nA,50\nB,70\n")
    for cohort in (
        load(tmp_path, samples=sheet),
        load(tmp_path, samples=sheet, expression=write(tmp_path, "m.tsv", log_matrix(3, ["A", "B"]))),
        load(tmp_path, samples=plain, radiomics=sheet),
    ):
        assert cohort.samples["age"].to_dict() == {"A": 50, "B": 70}
        [warning] = messages(cohort, "unmatched_samples", "warning")
        assert warning.startswith("s.csv")
        assert (f'lines 3 ("{word}").' if word else "lines 3.") in warning


def test_rows_of_totals_or_of_nothing_give_no_warning(tmp_path):
    cohort = load(
        tmp_path, samples=write(tmp_path, "s.csv", "site,id,age\nx,A,50\nx,B,70\nNA,NA,NA\n,Mean,60\nTotal,,120\n")
    )
    assert list(cohort.samples.index) == ["A", "B"]
    assert messages(cohort, "unmatched_samples", "warning") == []
    assert "lines 5, 6." in messages(cohort, "unmatched_samples", "info")[0]


@pytest.mark.parametrize("word", ["missing", "nan", "NA"])
def test_a_matrix_keeps_a_sample_named_like_a_missing_value(tmp_path, word):
    matrix = log_matrix(3, ["A", word, "B"])
    for layout in (matrix, matrix.T.rename_axis("sample_id")):
        assert (
            load(tmp_path, expression=write(tmp_path, "m.tsv", layout)).expression.loc[word].tolist()
            == matrix[word].tolist()
        )
    described = series_matrix(matrix, ("characteristics_ch1", "age: 50", "age: 60", "age: 70"))
    cohort = load(tmp_path, expression=write(tmp_path, "series.txt", described))
    assert f'("{word}")' in messages(cohort, "unmatched_samples", "warning")[0]


ALIQUOTS = [
    "TCGA-YY-0011-01A-01R-2001-13",
    "TCGA-YY-0011-01A-01R-2400-13",
    "TCGA-YY-0011-02A-01R-2600-13",
    "TCGA.YY.0012.01A.01R.2001.13",
    "TCGA-YY-0012-11A-01R-2001-13",
    "TCGA-YY-0013-01A-01T-2900-13",
    "TCGA-YY-0013-01A-01R-2001-13",
]


@pytest.mark.parametrize("sheet", [None, "patient,diagnosis\n" + "".join(f"TCGA-YY-001{n},tumor\n" for n in "123")])
def test_each_tcga_patient_keeps_one_primary_aliquot(tmp_path, sheet):
    cohort = cohort_of(tmp_path, ALIQUOTS, sheet)
    assert cohort.samples["patient_id"].to_dict() == {
        ALIQUOTS[1]: "TCGA-YY-0011",
        ALIQUOTS[3]: "TCGA-YY-0012",
        ALIQUOTS[6]: "TCGA-YY-0013",
    }
    pd.testing.assert_frame_equal(cohort.expression, log_matrix(3, ALIQUOTS).T.iloc[[1, 3, 6]], check_names=False)
    reasons = ["another aliquot", "a recurrence", "normal tissue", "another aliquot"]
    assert all(reason in it for reason, it in zip(reasons, messages(cohort, "tcga_samples"), strict=True))


def test_a_tcga_normal_stays_where_the_sheet_calls_it_one(tmp_path):
    samples = cohort_of(
        tmp_path, ALIQUOTS[3:5], "id,diagnosis\nTCGA-YY-0012-11,normal\nTCGA-YY-0012-01,tumor\n"
    ).samples
    assert samples[["patient_id", "diagnosis"]].to_numpy().tolist() == [
        ["TCGA-YY-0012", "tumor"],
        ["TCGA-YY-0012", "normal"],
    ]


def test_one_workbook_can_hold_the_matrix_and_the_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "lab.xlsx") as book:
        log_matrix(20, 3).T.rename_axis("sample").to_excel(book, sheet_name="values")
        pd.DataFrame({"sample": ["S2", "S1", "S0"], "stage": [1, 2, 3]}).to_excel(book, sheet_name="clinical")
    cohort = load(tmp_path, expression="lab.xlsx", samples="lab.xlsx")
    assert (cohort.expression.shape, cohort.samples["stage"].tolist()) == ((3, 20), [3, 2, 1])
