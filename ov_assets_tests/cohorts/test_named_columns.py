import pytest

from ov_assets.cohorts.clinical.histotypes import histotype
from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets_tests.advice import pasted
from ov_assets_tests.formats import load, messages, write

SHEET = "id,Biopsy site,CA125 (U/mL),treated,note\nA,Ovary,900,TRUE,secret\nB,omentum,35,FALSE,\nC,ovary,,TRUE,\n"


@pytest.mark.parametrize(
    ("where", "kept"),
    [("\"Biopsy site\" = 'ovary'", "AC"), ("biopsy_site <> 'ovary'", "B"), ("ca125 > 100", "A"), ("treated", "AC")],
)
def test_where_takes_any_column(tmp_path, where, kept):
    cohort = load(tmp_path, samples=write(tmp_path, "s.csv", SHEET), where=where)
    assert "".join(cohort.samples.index) == kept
    assert "secret" not in cohort.samples.to_csv() + repr(cohort.findings)


def test_a_misspelt_column_gets_its_header(tmp_path):
    with pytest.raises(InputError, match=r'no column of a sheet.*"treated"'):
        load(tmp_path, samples=write(tmp_path, "s.csv", SHEET), where="traeted")


@pytest.mark.parametrize("name", ["os_days", "os_time"])
def test_a_time_has_the_name_that_it_has_in_sql(tmp_path, name):
    path = write(tmp_path, "s.csv", "id,span,dead\nA,2,1\nB,1,0\n")
    cohort = load(tmp_path, samples=path, fields={name: {"column": "span", "unit": "years"}}, where="os_days > 400")
    assert cohort.samples.os_days.to_dict() == {"A": 730.5}


def test_the_six_month_rule_leaves_a_short_follow_up_unknown(tmp_path):
    rows = "A,-1,yes\nB,5.9,yes\nC,6,yes\nD,3,no\nE,30,no\nF,,yes\n"
    cohort = load(tmp_path, samples=write(tmp_path, "s.csv", "id,Platinum-free interval (months),recurrence\n" + rows))
    assert cohort.samples.platinum_status.fillna("").tolist() == ["resistant"] * 2 + ["sensitive", ""] * 2
    assert any("under six months" in it for it in messages(cohort, "source"))


def test_a_stated_status_holds_against_the_interval(tmp_path):
    rows = "A,Platinum-refractory,10\nB,SENSITIVE,90\nC,Tooearly,\nD,,700\nE,partially sensitive,250\n"
    cohort = load(tmp_path, samples=write(tmp_path, "s.csv", "id,PlatinumStatus,platinum_free_days\n" + rows))
    assert cohort.samples.platinum_status.fillna("").tolist() == ["refractory", "sensitive", "", *["sensitive"] * 2]
    assert ["of B is not" in it for it in messages(cohort, "clinical_values", "warning")] == [True]


def test_pfi_is_never_guessed(tmp_path):
    settings = CohortSettings(samples=write(tmp_path, "s.csv", "id,PFI_days\nA,65\nB,460\nC,210\n"))
    cohort = load(tmp_path, samples=settings.samples)
    assert cohort.samples[["platinum_status", "pfs_days"]].isna().all(axis=None)
    (note,) = [it for it in messages(cohort, "source") if "platinum-free" in it]
    chosen = load(tmp_path, **pasted(settings, note).model_dump(exclude_unset=True))
    assert chosen.samples.platinum_status.tolist() == ["resistant", "sensitive", "sensitive"]


@pytest.mark.parametrize(
    ("meant", "texts"),
    [
        ("serous", ["ser", "Ser/PapSer", "Serous cystadenocarcinoma, NOS", "papillary serous"]),
        ("high-grade serous", ["HGSOC", "HGSC", "High-grade serous carcinoma", "serous, high grade"]),
        ("low-grade serous", ["LGSOC", "low grade serous"]),
        ("clear cell", ["clearcell", "Clear Cell", "OCCC", "clear-cell adenocarcinoma"]),
        ("endometrioid", ["endo", "high-grade endometrioid"]),
        ("mixed", ["mix", "serous/endometrioid"]),
        ("carcinosarcoma", ["MMMT", "malignant mixed Müllerian tumour"]),
        (None, ["non-serous", "adenocarcinoma", "endometriosis", "serous or endometrioid", "3"]),
    ],
)
def test_histotypes_have_one_vocabulary(meant, texts):
    assert set(map(histotype, texts)) == {meant}


def test_histology_stays_as_written(tmp_path):
    path = write(tmp_path, "s.csv", "id,histology\nA,ser\nB,HGSOC\nC,clearcell\n")
    assert load(tmp_path, samples=path, where="histology = 'ser'").samples.histotype.to_dict() == {"A": "serous"}
    assert load(tmp_path, samples=path, where="histotype LIKE '%serous'").samples.histology.tolist() == ["ser", "HGSOC"]


@pytest.mark.parametrize(
    ("where", "kept"), [("ascites = 'none'", "AC"), ("residue = 'none'", "A"), ("he4 IS NULL", "A"), ("he4 > 50", "C")]
)
def test_none_is_a_class_among_classes_and_missing_among_numbers(tmp_path, where, kept):
    rows = "id,ascites,residue,HE4\nA,none,none,None\nB,massive,<1,35\nC,None,>1,90\nD,NA,,20\n"
    assert "".join(load(tmp_path, samples=write(tmp_path, "s.csv", rows), where=where).samples.index) == kept
