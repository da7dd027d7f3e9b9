import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.genes.nomenclature import PACKAGED_RELEASE, packaged_nomenclature
from ov_assets.cohorts.genes.symbols import approved_names, as_measured
from ov_assets.errors import InputError
from ov_assets.sources.formats.gene_weights import read_weights
from ov_assets.studies.shared.signatures import signature_weights
from ov_assets_tests.formats import load, log_matrix, messages, write

TP53, PAX8, SEPTIN9, NAMELESS = "ENSG00000141510", "ENSG00000125618", "ENSG00000184640", "ENSG99900000001"


def loaded(folder, features, genes=True, **keys):
    return load(folder, genes, expression=write(folder, "m.tsv", log_matrix(features, 4)), **keys)


def warnings(cohort):
    return [it.message for it in cohort.findings if it.severity == "warning"]


def test_the_table_is_the_release_that_reports_cite():
    nomenclature = packaged_nomenclature()
    assert nomenclature.names.attrs["released"] == PACKAGED_RELEASE
    assert {"SEPTIN9", "MARCHF1", "H2AC6", "C1orf21"} < set(symbols := nomenclature.symbols())
    assert approved_names(symbols, nomenclature, distinct=True) == symbols


@pytest.mark.parametrize(
    "features",
    [
        ["TP53", "PAX8", "SEPT9"],
        ["tp53", "pax8", "septin9"],
        ["p53", "PAX8", "9-Sep"],
        [f"{TP53}.18", f"{PAX8}.2", SEPTIN9],
        [f"{TP53}|TP53", f"{NAMELESS}|PAX8", f"{SEPTIN9}|SEPT9"],
        ["7157", "7849", "10801"],
        ["TP53 (7157)", "PAX8 (7849)", "SEPT9 (10801)"],
    ],
)
def test_every_naming_gives_one_matrix(tmp_path, features):
    cohort = loaded(tmp_path, features)
    pd.testing.assert_frame_equal(cohort.expression, loaded(tmp_path, ["TP53", "PAX8", "SEPTIN9"], False).expression)
    assert not warnings(cohort)


@pytest.mark.parametrize(
    "features",
    [
        pytest.param([f"G{at}" for at in range(1, 21)], id="simulated"),
        pytest.param([f"F{at}" for at in range(1, 11)], id="a series of mostly symbols"),
        pytest.param(["p1", "p4", "p7"], id="probes"),
        pytest.param(["1", "2", "3"], id="row numbers"),
        pytest.param([str(at) for at in range(1, 3000, 3)], id="some of the row numbers"),
        pytest.param([f"Peak ({at})" for at in range(1, 13)], id="numbered peaks"),
        pytest.param(["Trp53", "Pax8", "Sept9", "C3", "F2", "H19", "C1qa"], id="mouse"),
        pytest.param(["GAPDH", "Gapdh", "PAX8", "Wt1", "TP53"], id="xenograft"),
        pytest.param(["CA125", "HE4", "CEA", "AFP"], id="serum"),
        pytest.param(["HER2", "p53", "Akt", "Akt_pS473", "EGFR", "Bcl-2", "PTEN"], id="antibodies"),
        pytest.param(["hsa-mir-21", "hsa-let-7b", "hsa-miR-100"], id="miRNAs"),
        pytest.param(["original_shape_Sphericity", "MAD", "IQR", "RMS", "SD"], id="radiomics"),
    ],
)
def test_features_that_are_no_human_genes_stay_as_written(tmp_path, features):
    cohort = loaded(tmp_path, features)
    assert (list(cohort.expression), warnings(cohort)) == (features, [])


def test_other_features_among_genes_stay_too(tmp_path):
    others = [NAMELESS, "AC008453.2", "hsa-miR-100", "LOC999999999"]
    assert list(loaded(tmp_path, ["SEPT9", TP53, *others]).expression) == ["SEPTIN9", "TP53", *others]
    assert list(loaded(tmp_path, ["7157", "7849", "10801", "44448"]).expression) == ["TP53", "PAX8", "SEPTIN9", "44448"]


def test_harmonising_changes_no_value_of_counts(tmp_path):
    features = ["SEPT9", "SEPTIN9", TP53, NAMELESS, "MLL2", *packaged_nomenclature().symbols()[:80]]
    counts = np.exp2(log_matrix(features, 4)).mul([1, 2, 3, 4]).round().astype(int)
    on, off = (load(tmp_path, genes, expression=write(tmp_path, "m.tsv", counts)) for genes in (True, False))
    assert list(on.expression)[:5] == ["SEPT9", "SEPTIN9", "TP53", NAMELESS, "KMT2D"]
    np.testing.assert_array_equal(on.expression, off.expression)


def test_of_two_ensembl_ids_of_a_symbol_hgncs_takes_it(tmp_path):
    names = {NAMELESS: "TP53", TP53: "TP53", "ENSG99900000002": "Y_RNA", "ENSG99900000003": "Y_RNA", PAX8: ""}
    probes = write(tmp_path, "map.csv", pd.Series(names, name="symbol").rename_axis("gene_id").to_frame())
    cohort = loaded(tmp_path, list(names), probes=probes)
    assert list(cohort.expression) == [NAMELESS, "TP53", "ENSG99900000002", "ENSG99900000003", "PAX8"]
    assert any("kept apart under their own names (3)" in it for it in messages(cohort, "gene_names"))


def test_the_maps_own_symbol_goes_before_an_id_that_ensembl_has_since_moved(tmp_path):
    text = f"gene_id,symbol\n{NAMELESS},TP53\n{TP53},RP11-1.2\n{PAX8},PAX8///WT1\n"
    cohort = loaded(tmp_path, [NAMELESS, TP53, PAX8], probes=write(tmp_path, "map.csv", text))
    assert list(cohort.expression) == ["TP53", TP53, "PAX8"]


def test_a_genes_copy_on_the_y_leaves_no_gene_under_its_old_name(tmp_path):
    text = f"gene_id,symbol\n{TP53}.7,AL1.1\n{TP53}.7_PAR_Y,AL1.1\n{PAX8}.2,PAX8\n"
    cohort = loaded(tmp_path, [f"{TP53}.7", f"{TP53}.7_PAR_Y", f"{PAX8}.2"], probes=write(tmp_path, "map.csv", text))
    assert list(cohort.expression) == ["TP53", "PAX8"]


def test_a_symbol_on_two_rows_with_two_ids_is_not_lost(tmp_path):
    text = "Hugo_Symbol\tEntrez_Gene_Id\tA\tB\nTP53\t7157\t5.5\t6\nTP53\t1\t7.5\t4\nSEPT9\t10801\t3.5\t8\n"
    cohort = load(tmp_path, expression=write(tmp_path, "m.tsv", text))
    assert cohort.expression.to_dict("list") == {"TP53": [7.5, 6], "SEPTIN9": [3.5, 8]}


@pytest.mark.parametrize(("target", "named"), [("GAPD", "GAPDH"), ("GAPDH", "gapd"), ("GAPD", "ENSG00000111640")])
def test_a_reference_gene_is_found_under_another_name(tmp_path, target, named):
    cycles = write(tmp_path, "ct.csv", f"gene,A,B\n{target},18,19\nPAX8,25.5,24\nWT1,28,30\n")
    assert load(tmp_path, expression=cycles, reference_genes=[named]).expression.PAX8.tolist() == [-7.5, -5]
    with pytest.raises(InputError, match="no sample was run for the reference gene ACTB"):
        load(tmp_path, expression=cycles, reference_genes=[named, "ACTB"])


def test_a_named_gene_is_found_as_written_or_by_its_symbol():
    genes, antibodies = pd.Index(["ERBB2", "SEPTIN9", "MIR21", "C1orf21"]), pd.Index(["HER2", "p53"])
    names = ["her2", SEPTIN9, "hsa-mir-21", "C1ORF21", "p53"]
    nomenclature = packaged_nomenclature()
    assert as_measured(names, [genes], nomenclature) == ["ERBB2", "SEPTIN9", "hsa-mir-21", "C1orf21", "p53"]
    assert as_measured(names[::4], [antibodies], nomenclature) == ["HER2", "p53"]
    assert as_measured(names[:1], [genes], None) == ["her2"]


@pytest.mark.parametrize("header", ["gene", "feature"])
@pytest.mark.parametrize(
    "features", [["SEPT9", "PAX8", "p53"], ["SEPT9", "SEPTIN9", "PAX8"], [TP53, NAMELESS, PAX8], ["G3", "G4", "G10"]]
)
def test_a_signature_keeps_its_scores(tmp_path, features, header):
    weights = pd.DataFrame({"weight": [1.5, -0.5, 2]}, pd.Index(features, name=header))
    rows, scores = read_weights(tmp_path, write(tmp_path, "weights.csv", weights)), []
    for nomenclature in (None, packaged_nomenclature()):
        cohort = loaded(tmp_path, features, bool(nomenclature))
        found = signature_weights(rows, "weights.csv", [cohort], nomenclature)[0]
        scores.append(cohort.expression[found.index] @ found)
    pd.testing.assert_series_equal(*scores)
