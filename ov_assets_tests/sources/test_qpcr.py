import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.assays.meaning import as_expression
from ov_assets.cohorts.assays.measurements import read_measurements
from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.sources.matrices import read_assay
from ov_assets.sources.tables.workbooks import read_worksheets
from ov_assets_tests.advice import advised
from ov_assets_tests.formats import load, write

WELLS = [
    ("P1", "GAPDH", 18.0),
    ("P1", "GAPDH", 18.5),
    ("P1", "CP", 25.25),
    ("P1", "CP", None),
    ("P2", "GAPDH", 20.0),
    ("P2", "CP", None),
    ("P3", "GAPDH", 19.0),
    ("P3", "CP", 22.5),
]
EXPECTED = {"P1": -7.0, "P2": np.nan, "P3": -3.5}
EXPORTS = {
    "quantstudio": (
        "* Block Type = 96-Well\n\n[Sample Setup]\nWell\tSample Name\n1\tP1\n\n[Results]\n"
        "Well\tWell Position\tOmit\tSample Name\tTarget Name\tTask\tCT\tCt Mean\n",
        "{0}\tA{0}\tfalse\t{1}\t{2}\tUNKNOWN\t{3}\t1\n",
        "Undetermined",
        "20\tB8\ttrue\tP3\tCP\tUNKNOWN\t30\t1\n21\tB9\tfalse\tP3\tCP\tSTANDARD\t30\t1\n\n[Melt]\nWell\tCT\n1\tx\n",
    ),
    "stepone": (
        "Block Type,96well,,,\n,,,,\nWell,Sample Name,Target Name,Task,Cт\n",
        "A{0},{1},{2},UNKNOWN,{3}\n",
        "Undetermined",
        ",,,,\nEndogenous Control,GAPDH,,,\nReference Sample,P1,,,\n",
    ),
    "cfx": (
        ",Well,Fluor,Target,Content,Sample,Cq,Cq Mean\n",
        ",A0{0},SYBR,{2},Unkn-01,{1},{3},0\n",
        "NaN",
        ",B01,SYBR,CP,NTC-1,P3,38,0\n",
    ),
    "lightcycler 96": (
        "Color\tPosition\tSample Name\tGene Name\tCq\tExcluded\tSample Type\n",
        "\tA{0}\t{1}\t{2}\t{3}\tUnchecked\tUnknown\n",
        "-",
        "\tB1\tP3\tCP\t30\tChecked\tUnknown\n",
    ),
    "plain": ("sample;gene;Ct\n", "{1};{2};{3}\n", "0", "water;CP;n.d.\n"),
    "late": ("sample,gene,Ct\n", "{1},{2},{3}\n", "40", ""),
}


def read(folder, files, **keys):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    path, settings = "." if len(files) > 1 else next(iter(files)), MatrixSettings(**keys)
    return as_expression(path, read_assay(folder, path, settings=settings), settings, None)


def plain(*rows):
    return "sample,target,ct\n" + "".join(f"{row}\n" for row in rows)


def warnings(assay):
    return " ".join(each.message for each in assay.findings if each.severity == "warning")


@pytest.mark.parametrize("instrument", EXPORTS)
def test_every_export_gives_the_same_values(tmp_path, instrument):
    head, row, undetermined, foot = EXPORTS[instrument]
    body = "".join(row.format(n, *names, ct or undetermined) for n, (*names, ct) in enumerate(WELLS, 1))
    assay = read(tmp_path, {"plate.txt": head + (body.replace(".", ",") if ";" in head else body) + foot})
    assert assay.matrix.CP.to_dict() == pytest.approx(EXPECTED, nan_ok=True)
    assert (assay.scale, warnings(assay)) == ("relative", "")


def test_a_lightcycler_480_takes_its_names_from_a_layout_or_from_the_file(tmp_path):
    head = "Experiment: run  Filter: SYBR\nInclude\tColor\tPos\tName\tCp\tConcentration\tStandard\tStatus\n"

    def export(wells, name):
        rows = (
            f"True\t255\tA{n}\t{name(n, sample)}\t{ct or ''}\t\t0\t\n" for n, (sample, _, ct) in enumerate(wells, 1)
        )
        return head + "".join(rows) + "False\t255\tA1\tP1\t30\t\t0\t\n"

    by_gene = {
        f"{gene}.txt": export([it for it in WELLS if gene in it], lambda _, name: name) for gene in ("CP", "GAPDH")
    }
    layout = "well,sample,target\n" + "".join(f"A{n:02},{it[0]},{it[1]}\n" for n, it in enumerate(WELLS, 1))
    for name, files in {
        "a": by_gene,
        "b": {"run.txt": export(WELLS, lambda n, _: f"Sample {n}"), "layout.csv": layout},
    }.items():
        (tmp_path / name).mkdir()
        assert read(tmp_path / name, files).matrix.CP.to_dict() == pytest.approx(EXPECTED, nan_ok=True)


@pytest.mark.parametrize(
    "text",
    [
        "sample,GAPDH,CP\nP1,18,25.25\nP1,18.5,\nP2,20,\nP3,19,22.5\nTotal,75.5,47.75\n",
        "gene,P1,P2,P3\nGAPDH,18.25,20,19\nCP,25.25,Undetermined,22.5\n",
        "gene,P1,P2,P3\nGAPDH,18.25,20,19\nCP,25.25,>40,22.5\n",
        "sample,GAPDH Ct,CP (Ct)\nP1,18.25,25.25\nP2,20,999\nP3,19,22.5\n",
        "#1.2\n2\t3\nName\tDescription\tP1\tP2\tP3\nGAPDH\t\t18.25\t20\t19\nCP\t\t25.25\t\t22.5\n",
    ],
)
def test_a_grid_of_cycles_is_not_taken_for_log_expression(tmp_path, text):
    assert read(tmp_path, {"ct.csv": text}).matrix.CP.to_dict() == pytest.approx(EXPECTED, nan_ok=True)


def test_a_grid_of_many_patients_is_one_of_cycles_too(tmp_path):
    text = "sample,GAPDH,CP\n" + "".join(f"P{n},18.5,25\n" for n in range(500))
    assert read(tmp_path, {"ct.csv": text}).matrix.CP.tolist() == [-6.5] * 500


@pytest.mark.parametrize(("gene", "values"), [("YWHAZ", (18.5, 19.5)), ("GAPDH", (33.5, 34.5))])
def test_values_that_may_be_cycles_or_logs_are_refused_until_it_is_said_which(tmp_path, gene, values):
    files = {"ct.csv": f"sample,{gene},CP\nP1,{values[0]},25.5\nP2,{values[1]},28.5\n"}
    with pytest.raises(InputError, match=rf'(?s)ct\.csv.*{gene}, CP.*reference_genes = .*scale = "log2"'):
        read(tmp_path, files)
    assert read(tmp_path, files, reference_genes=gene).matrix.CP.tolist() == [values[0] - 25.5, values[1] - 28.5]
    declared = CohortSettings(expression="ct.csv", scale="log2")
    assert read_measurements(tmp_path, "lab", declared).expression.CP.tolist() == [25.5, 28.5]


@pytest.mark.parametrize("rows", ["P1,13.5,7.5\nP2,13,5\nP3,12.5,\nP4,,6\nP5,,6\n", "P1,0,-6.5\nP2,0,1.5\n"])
def test_reference_genes_do_not_turn_normalised_values_round(tmp_path, rows):
    with pytest.raises(InputError, match="too low for Ct values"):
        read(tmp_path, {"m.csv": "sample,GAPDH,CP\n" + rows}, reference_genes="GAPDH")


def test_controls_are_told_from_patients_by_name(tmp_path):
    names = ["NAC 1", "P1-RT", "P1 -RT", "P2 (RT-)", "-RT", "NAC", "NTC 2"]
    assay = read(tmp_path, {"plate.csv": plain(*(f"{name},ACTB,20" for name in names))})
    assert assay.matrix.index.tolist() == names[:2]


def test_a_matrix_with_the_gene_cp_is_no_export(tmp_path):
    assert read(tmp_path, {"m.csv": "sample,GAPDH,CP\nP1,13.5,7.5\nP2,13,8\n"}).matrix.CP.tolist() == [7.5, 8]


def test_each_plate_is_normalised_by_its_own_wells(tmp_path):
    first = plain("cal,A,20", "cal,B,22", "cal,G,25", "P1,A,21", "P1,B,23", "P1,G,24")
    # Its references run a cycle later, and G three cycles.
    second = plain("cal,A,21", "cal,B,23", "cal,G,28", "P2,a,21", "P2,B,23", "P2,G,26")
    assay = read(tmp_path, {"1.csv": first, "2.csv": second}, reference_genes=["A", "B"], calibrator="cal")
    assert assay.matrix.G.to_dict() == {"cal": 0, "P1": 2, "P2": 2}


def test_qc_flags_are_warnings(tmp_path):
    rows = ["P1,ACTB,20", "P1,G,25", "P1,G,27", "P2,ACTB,", "P2,G,32", "P3,ACTB,20", "P3,G,24", "NTC,G,35"]
    assay = read(tmp_path, {"plate.csv": plain(*rows)})
    assert assay.matrix.loc["P2"].isna().all()
    for expected in ("over a cycle for G in P1.", "cycle 35.0. The signal of P2 is", "P2 has no values"):
        assert expected in warnings(assay)


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (plain("P1,A,20", "P1,G,25"), {}, "no reference gene is named. The targets are A, G.*`reference_genes`"),
        (plain("P1,A,20", "P1,G,25"), {"reference_genes": "TBP"}, "no sample was run for the reference gene TBP"),
        (plain("P1,ACTB,20", "P1,G,25"), {"calibrator": "P 1"}, 'no sample "P 1".*"P1"'),
        (plain("P1,ACTB,20", "P1,G,2O.5"), {}, 'line 3, column "ct": "2O.5" is not a number'),
        ("well,sample,target,ct,note\nA1,P1,ACTB,20,\nA2,P1", {}, "ends in the middle of line 3"),
        (plain(), {}, "no well below its header"),
        ("well,target,ct\nA1,ACTB,20\n", {}, "no well has a sample's name"),
    ],
)
def test_faults_are_named(tmp_path, text, keys, message):
    with pytest.raises(InputError, match=rf"plate\.csv.*{message}"):
        read(tmp_path, {"plate.csv": text}, **keys)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [({}, [-5, -3, 0]), ({"reference_genes": ["a", "R\\2", "TBP"]}, [-4, -5, -3, 0])],
    ids=["none", "one absent"],
)
def test_each_advised_reference_normalises(tmp_path, keys, expected):
    files = {"plate.csv": plain("P1,A,20", "P1,R\\2,22", "P1,G,25")}
    with pytest.raises(InputError, match="reference gene") as refusal:
        read(tmp_path, files, **keys)
    assert [read(tmp_path, files, **line).matrix.G.item() for line in advised(refusal.value)] == expected


@pytest.mark.parametrize(
    ("name", "calibrator", "options"),
    [
        ("quantstudio5_relative.csv", "AiW002-2-D0", {"sep": ","}),
        ("quantstudio7_comparative_ct.txt", "Liver", {"sep": "\t"}),
    ],
)
def test_relative_quantities_equal_the_instruments(reference_data, name, calibrator, options):
    path = reference_data / "lab/qpcr" / name
    header = next(at for at, line in enumerate(path.read_text().splitlines()) if "RQ Min" in line)
    written = (
        pd.read_csv(path, skiprows=header, **options).dropna(subset="RQ").set_index(["Sample Name", "Target Name"]).RQ
    )
    ours = (
        2 ** read_assay(path.parent, name, settings=MatrixSettings(calibrator=calibrator)).matrix.stack()[written.index]
    )
    assert written.nunique() > 3
    # The export rounds both its cycles and its quantities to three decimals.
    np.testing.assert_allclose(ours, written, rtol=1e-3, atol=5e-4)


def test_delta_ct_equals_a_stepones(reference_data):
    path = reference_data / "lab/qpcr/steponeplus.xls"
    header, *rows = read_worksheets(path.parent, path.name)["Results"][7:]
    written = pd.DataFrame(rows, columns=header).set_index(["Sample Name", "Target Name"])["ΔCт Mean"]
    written, assay = written[written != ""].astype(float), read_assay(path.parent, path.name)
    assert assay.matrix.drop(columns="IIM8").count().sum() == len(written) == 6
    np.testing.assert_allclose(-assay.matrix.stack()[written.index], written, atol=1e-5)
    assert "negative control of IIM19V" in warnings(assay)


def test_a_real_duplex_cfx_plate_without_targets_goes_by_its_dyes(reference_data):
    path = reference_data / "lab/qpcr/biorad_cfx_cq_results.csv"
    cycles = pd.read_csv(path).pivot_table("Cq", "Sample", "Fluor")
    ours = read_assay(path.parent, path.name, settings=MatrixSettings(reference_genes="VIC")).matrix
    assert ours.FAM.to_dict() == pytest.approx(dict(cycles.VIC - cycles.FAM))


def test_a_layout_names_each_dye_of_a_well(tmp_path):
    export, layout = "Well,Fluor,Sample,Cq\nA01,FAM,P1,25\nA01,VIC,P1,18\n", "well,dye,gene\nA1,FAM,IL6\nA1,VIC,ACTB\n"
    assert read(tmp_path, {"run.csv": export, "layout.csv": layout}).matrix.IL6.to_dict() == {"P1": -7}


@pytest.mark.parametrize(
    ("name", "header", "last"),
    [
        ("grid.csv", "sample_id,TP53,MYC,GAPDH", 0),
        ("lab_dCt.csv", "sample_id,TP53,MYC,DCT", 3),
        ("grid.csv", "sample_id,ΔCt TP53,MYC (ddCt),delta Ct DCT", 3),
    ],
)
def test_a_grid_of_delta_ct_is_refused_until_it_is_declared(tmp_path, name, header, last):
    write(tmp_path, name, f"{header}\nS1,5.5,7,{last}\nS2,6.5,4,{last}\n")
    with pytest.raises(InputError, match=r"(?s)may be ΔCt.*delta_ct = true"):
        load(tmp_path, expression=name)
    cohort = load(tmp_path, expression=name, delta_ct=True)
    assert cohort.expression.loc["S1"].to_dict() == {"TP53": -5.5, "MYC": -7, "DCT" if last else "GAPDH": -last}
    assert cohort.scale == "relative"


@pytest.mark.parametrize("name", ["grid.csv", "neg_dCt.csv", "lab -ΔCt.csv"])
def test_a_grid_whose_sign_is_changed_already_is_read_as_it_is(tmp_path, name):
    write(tmp_path, name, "sample_id,TP53,DCT,GAPDH\nS1,-5.5,-7,0\nS2,-6.5,-4,0\n")
    assert load(tmp_path, expression=name).expression.TP53.tolist() == [-5.5, -6.5]
