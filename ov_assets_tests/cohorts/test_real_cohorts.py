from functools import cache
from itertools import combinations_with_replacement

import pandas as pd
import pytest

from ov_assets.cohorts.qc.repeats import same_patients
from ov_assets_tests.formats import load, messages

KEYS = {
    "cohorts/GSE38666": {"probes": "reference/GPL570_probe_to_gene.tsv.gz"},
    "cohorts/E-MTAB-386": {"probes": "cohorts/E-MTAB-386/features.tsv.gz"},
    "cohorts/GSE14764": {"probes": "cohorts/GSE14764/features.tsv.gz"},
    "cohorts/TCGA-881-genes": {"fields": {"os_time": {"column": "OS", "unit": "days"}}},
    "cohorts/four-cohorts-rfs": {"fields": {"rfs_time": {"column": "t.event", "unit": "days"}, "rfs_event": "event"}},
}
HGNC = "reference/hgnc_complete_set.txt.gz"


@pytest.fixture(scope="module")
def real(reference_data):
    @cache
    def cohort(name):
        files = {"expression": f"{name}/expression.tsv.gz", "samples": f"{name}/clinical.tsv.gz"}
        return load(reference_data, **files, **KEYS.get(name, {}))

    return cohort


@pytest.fixture(scope="module")
def subtype_cohorts(reference_data):
    return sorted(f"subtype-cohorts/{folder.name}" for folder in (reference_data / "subtype-cohorts").iterdir())


@pytest.mark.parametrize(
    ("name", "features", "samples", "scale", "counts"),
    [
        ("GSE38666", 54_675, 30, "log2", {"tumor": 18, "healthy": 12}),
        ("GSE12470", 16_889, 53, "log2", {"tumor": 43, "healthy": 10}),
        ("GSE51088", 8_211, 172, "relative", {"tumor": 123, "healthy": 15}),
        ("E-MTAB-386", 12_449, 129, "log2", {"deaths": 73}),
        ("GSE14764", 12_752, 41, "log2", {"followed": 41}),
        ("GSE8842", 6_536, 83, "relative", {"followed": 83}),
        ("TCGA-881-genes", 881, 511, "log2", {"followed": 511}),
        ("four-cohorts-rfs", 158, 912, "relative", {"recurrence times": 912}),
    ],
)
def test_each_cohort_has_its_published_counts(real, name, features, samples, scale, counts):
    cohort = real(f"cohorts/{name}")
    sheet = cohort.samples
    found = sheet["diagnosis"].value_counts().to_dict() | {
        "deaths": sheet["os_event"].sum(),
        "followed": len(sheet.dropna(subset=["os_days", "os_event"])),
        "recurrence times": len(sheet.dropna(subset=["rfs_days", "rfs_event"])),
    }
    assert f"{features:,} features of {samples} samples" in messages(cohort, "source")[0]
    assert (len(sheet), cohort.scale, {key: found[key] for key in counts}) == (samples, scale, counts)


def test_ten_of_the_twelve_subtype_cohorts_have_survival(real, subtype_cohorts):
    assert [real(name).samples["os_days"].notna().any() for name in subtype_cohorts].count(True) == 10
    assert len(subtype_cohorts) == 12


def test_the_expression_set_equals_its_exported_tables(real, reference_data):
    saved, exported = load(reference_data, expression="cohorts/GSE8842/GSE8842_eset.rda"), real("cohorts/GSE8842")
    pd.testing.assert_frame_equal(saved.expression, exported.expression, atol=1e-4)
    pd.testing.assert_frame_equal(saved.samples, exported.samples)


def test_a_series_matrix_equals_its_family_file(reference_data):
    soft, matrix = (f"cohorts/GSE19161/GSE19161_{it}.gz" for it in ("family.soft", "series_matrix.txt"))
    family, series = load(reference_data, expression=soft), load(reference_data, expression=matrix, probes=soft)
    pd.testing.assert_frame_equal(family.expression, series.expression)
    pd.testing.assert_frame_equal(family.samples, series.samples)
    assert "658 features of 61 samples" in messages(series, "source")[0]
    assert (series.samples["os_event"].sum(), series.samples["os_days"].iloc[0]) == (32, 66 * 30.4375)


def test_entrez_ids_give_the_genes_that_the_curators_gave(real, reference_data):
    by_id = load(reference_data, HGNC, expression="cohorts/GSE14764/expression.tsv.gz").expression
    curated = real("cohorts/GSE14764").expression
    shared = by_id.columns.intersection(curated.columns)
    assert len(shared) > 0.9 * curated.shape[1]
    assert (by_id[shared] == curated[shared]).all().mean() > 0.999


def test_tcgas_own_sheet_needs_no_mapping(reference_data):
    first = load(reference_data, samples="clinical/tcga/clinical_patient_ov.txt.gz").samples.loc["TCGA-24-1470"]
    assert first[["patient_id", "stage", "grade", "debulking", "age", "os_days", "os_event"]].tolist() == [
        *("TCGA-24-1470", 3, 3, "optimal", 54, 104, False)
    ]


@pytest.mark.parametrize(
    ("name", "samples", "deaths"), [("GSE9891", 285, 113), ("GSE26712", 195, 129), ("GSE17260", 110, 46)]
)
def test_curated_sheets_need_no_mapping(reference_data, name, samples, deaths):
    sheet = load(reference_data, samples=f"clinical/curated/{name}_eset_pdata.txt.gz").samples
    assert (len(sheet), sheet["os_event"].sum()) == (samples, deaths)


def test_profiles_repeat_only_where_the_curators_found_duplicates(real, reference_data, subtype_cohorts):
    found = set()
    for first, second in combinations_with_replacement(subtype_cohorts, 2):
        found |= set(same_patients(real(first), real(second)).iloc[:, :2].itertuples(index=False, name=None))
    sheets = (pd.read_csv(reference_data / it / "clinical.tsv.gz", sep="\t", index_col=0) for it in subtype_cohorts)
    duplicates = pd.concat(sheet["duplicates"] for sheet in sheets).fillna("")
    assert len(found) > 20
    assert all(second in duplicates[first] for first, second in found)


def test_no_patient_of_the_diagnostic_cohorts_is_in_another_and_no_normal_repeats(real):
    for first, second in combinations_with_replacement(["GSE38666", "GSE12470", "GSE51088"], 2):
        pairs = same_patients(real(f"cohorts/{first}"), real(f"cohorts/{second}")).iloc[:, :2].to_numpy().tolist()
        # These two tumours correlate at 0.996; no other pair of their cohort passes 0.980.
        assert pairs == ([["GSM312145", "GSM312146"]] if first == second == "GSE12470" else [])
