import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.sources.formats.drug_response import read_drug_response
from ov_assets.studies.references import StudyFile
from ov_assets.studies.response.lines import read_screen
from ov_assets.studies.response.settings import ResponseSettings
from ov_assets_tests.advice import advised, pasted

GDSC = """DATASET,COSMIC_ID,CELL_LINE_NAME,DRUG_ID,DRUG_NAME,MAX_CONC,LN_IC50,AUC
GDSC2,1,ES-2,1080,Paclitaxel,0.01,-4.5,0.7
GDSC2,2,OV-90,1080,Paclitaxel,0.01,-1.25,0.9
GDSC1,1,ES-2,11,Paclitaxel,0.1,-3,0.6
GDSC2,1,ES-2,1005,Cisplatin,8,2.5,0.8
"""


def read(folder, text, drug="paclitaxel", **keys):
    (folder / "screen.csv").write_text(text)
    return read_drug_response(folder, "screen.csv", drug, **keys)


def warnings(screen):
    return " ".join(each.message for each in screen.findings if each.severity == "warning")


def test_gdsc_gives_its_largest_screen_or_the_one_named(tmp_path):
    screen = read(tmp_path, GDSC)
    assert (screen.drug, screen.column, screen.measure) == ("Paclitaxel", "LN_IC50", ("lower", False))
    assert screen.values.tolist() == [-4.5, -1.25]
    assert "GDSC1 11 (n = 1)" in warnings(screen)
    assert read(tmp_path, GDSC, "11").values.tolist() == [-3]
    assert not warnings(read(tmp_path, GDSC, "Cisplatin", measure="auc"))


@pytest.mark.parametrize(
    ("header", "keys", "sensitive", "is_concentration"),
    [
        ("IC50 (µM)", {}, "lower", True),
        ("Paclitaxel GI50 nM", {}, "lower", True),
        ("pIC50", {}, "higher", False),
        ("-log10(IC50)", {}, "higher", False),
        ("–log10(IC50)", {}, "higher", False),
        ("- log IC50", {}, "higher", False),
        ("GI50 (-log10 M)", {}, "higher", False),
        ("Paclitaxel_-logIC50", {}, "higher", False),
        ("Paclitaxel - log IC50", {}, "lower", False),
        ("Paclitaxel-logIC50", {}, "lower", False),
        ("Viability loss", {"measure": "Viability loss", "sensitive": "higher"}, "higher", False),
        ("NLOGGI50", {}, "higher", False),
        ("IC50 MTT", {"drug": "olaparib"}, "lower", True),
        ("Absolute IC50 (72 h)", {"drug": "olaparib"}, "lower", True),
        ("log10(IC50)", {}, "lower", False),
        ("AUC", {"sensitive": "higher"}, "higher", False),
        ("Paclitaxel", {"measure": "IC50"}, "lower", True),
        ("Paclitaxel", {"sensitive": "higher"}, "higher", False),
        ("colonies", {"measure": "colonies", "sensitive": "lower"}, "lower", False),
    ],
)
def test_a_labs_table_says_which_way_is_sensitive(tmp_path, header, keys, sensitive, is_concentration):
    screen = read(
        tmp_path, f"Cell line;{header};Cisplatin IC50\nES-2;0,5;1\nOV-90;>10;2\nHEY;not tested;3\nMean;5;2\n", **keys
    )
    assert (screen.column, screen.measure) == (header, (sensitive, is_concentration))
    assert screen.values.tolist() == [0.5, 10]
    assert not warnings(screen)


def test_a_labs_auc_could_go_either_way(tmp_path):
    for text in ("line,AUC\nES-2,0.4\nHEY,0.6\n", "line,drug_id,AUC\nES-2,7,0.4\nHEY,7,0.6\n"):
        with pytest.raises(InputError, match='sensitive = "lower"'):
            read(tmp_path, text)


def test_ccles_amax_is_a_change_in_growth(tmp_path):
    assert read(tmp_path, "line,Amax\nES-2,-90\nHEY,3\n").measure.sensitive == "lower"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GDSC.replace("Paclitaxel", "Docetaxel"), 'no drug "paclitaxel".*Cisplatin, Docetaxel'),
        ("line,Cisplatin IC50,Olaparib IC50\nES-2,1,2\n", "no drug .*Cisplatin IC50, Olaparib IC50"),
        ("line,drug,effect\nES-2,Paclitaxel,1\n", "not clear which values are sensitive"),
        ("line,name,IC50\nES-2,Cisplatin,1\nHEY,Cisplatin,2\n", 'no drug "paclitaxel".*Cisplatin'),
        ("line,name,IC50\nES-2,Cisplatin,1\nES-2,Olaparib,2\n", 'no drug "paclitaxel".*Cisplatin, Olaparib'),
        ("line,Nab-paclitaxel IC50,Paclitaxel + Olaparib IC50\nES-2,1,2\n", "no drug"),
        (",ES-2,HEY\nCisplatin,1,2\nOlaparib,3,4\n", "no drug .*Cisplatin, Olaparib"),
        ("line,drug,IC50 SEM\nES-2,Paclitaxel,1\n", "no column of responses"),
        ("line,drug,IC50\nES-2,Paclitaxel,1\nHEY,,2\n", 'line 3, column "drug" is empty'),
        ("line,IC50 5-FU\nES-2,1\n", 'no drug "paclitaxel"'),
        ("line,drug,Mean IC50 SEM\nES-2,Paclitaxel,1\n", "no column of responses"),
        ("line,drug,X.log10.IC50.\nES-2,Paclitaxel,6\n", "not clear which values are sensitive"),
        ("line,drug,nlog IC50\nES-2,Paclitaxel,6\n", "not clear which values are sensitive"),
        ("line,IC50\nES-2,150\nHEY,-0.3\n", "-0.3 is no concentration"),
        ("line,IC50\nES-2,1.5\nHEY,-99\n", "-99 is no concentration"),
        ("line,IC50 (µM)\nES-2,1.5\nHEY,9 nM\n", "is not a number"),
        ("line,IC50\nES-2,1\n,2\nHEY,3\n", 'line 3, column "line" is empty'),
        ("line,drug,IC50,,\nES-2,Paclitaxel,1,2,3\n", "have no header"),
        ("line,IC50\nES-2,1\nHEY,12 nM\n", 'line 3, column "IC50": "12 nM" is not a number'),
        ("line,drug,IC50\nES-2,Paclitaxel,NA\n", "no value for Paclitaxel"),
        ("line,drug,Viability loss (%)\nES-2,Paclitaxel,80\n", "not clear which values are sensitive"),
        ("line,drug,Inhibition (IC50)\nES-2,Paclitaxel,80\n", "not clear which values are sensitive"),
        ("line,drug,Inhibition concentration\nES-2,Paclitaxel,80\n", "not clear which values are sensitive"),
        ("line,Max activity\nES-2,90\nHEY,20\n", "not clear which values are sensitive"),
        ("line,IC50,unit\nES-2,900,nM\nHEY,2,µM\nOV-90,3,uM\n", "is given in nM, uM"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"screen\.csv.*{message}"):
        read(tmp_path, text)


def test_ccle_as_published(reference_data):
    path = "cell-lines/CCLE_NP24.2009_Drug_data_2015.02.24.csv.gz"
    expected = pd.read_csv(reference_data / path).query("Compound == '17-AAG'")
    screen = read_drug_response(reference_data, path, "17 aag")
    assert screen.measure.sensitive == "higher"
    assert screen.values.tolist() == pytest.approx(expected.ActArea.tolist())
    assert screen.names.to_numpy().tolist() == expected.iloc[:, :2].to_numpy().tolist()
    assert (
        len(read_drug_response(reference_data, path, "17-AAG", "EC50", missing_response="untested").values)
        == expected["EC50 (uM)"].count()
    )


def by_line(screen):
    """As the study averages them."""
    if screen.measure.is_concentration:
        return np.exp(np.log(screen.values).groupby(screen.names.iloc[:, 0]).mean()).to_dict()
    return screen.values.groupby(screen.names.iloc[:, 0]).mean().to_dict()


def study(**keys):
    return ResponseSettings(kind="response", train=["lab"], drug_response="screen.csv", drug="paclitaxel", **keys)


def test_gdscs_screens_are_never_averaged(reference_data):
    path = "outcomes/GDSC/response.tsv.gz"
    expected = pd.read_csv(reference_data / path, sep="\t").query("DRUG_NAME == 'Paclitaxel'")
    largest = read_drug_response(reference_data, path, "paclitaxel")
    assert largest.values.tolist() == pytest.approx(expected.query("screen == 'GDSC2'").LN_IC50.tolist())
    other = read_drug_response(reference_data, path, "paclitaxel", **advised(warnings(largest))[1])
    assert other.values.tolist() == pytest.approx(expected.query("screen == 'GDSC1'").LN_IC50.tolist())
    assert not warnings(other)


def test_prism_is_read_by_its_auc(tmp_path):
    rows = ["B1,ACH-1,S,0.3,0.1,0.2,paclitaxel", "B1,ACH-2,S,0.9,4,NA,paclitaxel", "B2,ACH-1,S,0.5,1,2,olaparib"]
    screen = read(tmp_path, "\n".join(["broad_id,depmap_id,screen_id,auc,ec50,ic50,name", *rows]))
    assert (by_line(screen), screen.measure) == ({"ACH-1": 0.3, "ACH-2": 0.9}, ("lower", False))


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("line,IC50\nA,1\nB,NA\nC,3\n", [{"A": 1, "B": 6, "C": 3}, {"A": 1, "C": 3}]),
        ("line,IC50\nA,1\nB,ND\nC,>10\n", [{"A": 1, "B": 10, "C": 10}, {"A": 1, "C": 10}]),
        ("line,pIC50\nA,8\nB,\nC,6\n", [{"A": 8, "B": 5, "C": 6}, {"A": 8, "C": 6}]),
        ("line,IC50 48h,IC50 72h\nA,4,1\n", [{"A": 4}, {"A": 1}]),
        ("line,IC50_24,IC50_48\nA,4,1\n", [{"A": 4}, {"A": 1}]),
        ("line,IC50 (µM),IC50 (ng/mL)\nA,4,1\n", [{"A": 4}, {"A": 1}]),
        ("line,IC50 48h rep1,IC50 48h rep2,IC50 72h rep1,IC50 72h rep2\nA,1,4,3,27\n", [{"A": 2}, {"A": 9}]),
        (
            "line,time (h),IC50\nA,48,1\nA,72,4\nB,48,2\nB,72,8\n",
            [{"A": 1, "B": 2}, {"A": 4, "B": 8}, {"A": 2, "B": 4}],
        ),
        ("line,what,IC50\nA,x,1\nA,y,4\n", [{"A": 1}, {"A": 4}, {"A": 2}]),
        ("line,ln IC50\nA,1\nB,NA\nC,3\n", [{"A": 1, "B": 4, "C": 3}, {"A": 1, "C": 3}]),
        ("line,IC50 48 h,IC50 72 h\nA,4,1\n", [{"A": 4}, {"A": 1}]),
        ("line,IC50\nA,1\nB,0\nC,3\n", [{"A": 1, "B": 6, "C": 3}, {"A": 1, "C": 3}, {"A": 1, "B": 0, "C": 3}]),
        ("line,IC50\nA,2\nB,-1\nC,-99\n", [{"A": 2, "B": 4, "C": 4}, {"A": 2}]),
        ("line,pIC50\nA,8\nB,-999\nC,6\n", [{"A": 8, "B": 5, "C": 6}, {"A": 8, "C": 6}]),
        ("line,IC50 rep1,IC50 rep2\nA,3,-0.5\n", [{"A": 1.25}]),
        ("line,chemo,IC50\nA,PTX,1\nB,PTX,2\n", [{"A": 1, "B": 2}]),
        ("line,IC50 PTX\nA,1\n", [{"A": 1}]),
        (
            "broad_id,depmap_id,screen_id,auc,ec50,ic50,name\n"
            "B1,A,S1,0.3,1,1,paclitaxel\nB1,B,S1,0.4,1,1,paclitaxel\nB1,A,S2,0.9,1,1,paclitaxel\n",
            [{"A": 0.3, "B": 0.4}, {"A": 0.9}],
        ),
        ("line,AUC\nA,0.5\n", [{"A": 0.5}, {"A": 0.5}]),
    ],
)
def test_each_advised_line_gives_its_reading(tmp_path, text, readings):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, text)
    assert len(advised(refusal.value)) == len(readings)
    for choice, expected in enumerate(readings):
        screen = read_screen(StudyFile(tmp_path, "screen.csv"), pasted(study(), refusal.value, choice))
        assert by_line(screen) == pytest.approx(expected)


@pytest.mark.parametrize("word", ["NR", "not reached", "Inf", "> max dose"])
def test_a_line_that_is_said_to_resist_stays(tmp_path, word):
    assert by_line(read(tmp_path, f"line,IC50\nA,1\nB,{word}\n")) == pytest.approx({"A": 1, "B": 2})


@pytest.mark.parametrize(
    "text",
    [
        "line,IC50 rep 1,rep 2,SD\nA,1,4,9\n",
        "line,IC50 A,IC50 B,IC50 C,IC50 D\nA,1,1,1,16\n",
        "line,IC50 1st,IC50 2nd\nA,1,4\n",
        "line,treatment,Paclitaxel IC50\nA,none,2\nB,Paclitaxel,NT\n",
        "line,IC50,IC50 SE of mean\nA,2,0.1\n",
        "line,Mean IC50 SEM,Mean IC50\nA,0.1,2\n",
        "line,IC50_mean,IC50_mean_sd,IC50 mean lower CI,IC50 median absolute deviation\nA,2,0.1,1,0.3\n",
        "line,Mean IC50 (SD)\nA,2 ± 0.5\n",
        "line,tissue,readout,IC50\nA,ovary,MTT,2\n",
        "line,IC50\nA,-0.5\nA,-1.5\nA,8\n",
        "line,IC50,IC50\nA,1,4\n",
        "line,IC50,IC50 R2,R2\nA,2,0.9,0.9\n",
        "line,IC50 (µM)\nA,>2 uM\n",
        "line,IC50 (mean ± SD)\nA,2 ± 0.5\n",
        "ENTITY_STABLE_ID,NAME,URL,A\nx1,Paclitaxel IC50,here,2\nx2,Olaparib IC50,there,3\n",
    ],
)
def test_ways_of_writing_one_value(tmp_path, text):
    assert by_line(read(tmp_path, text)) == pytest.approx({"A": 2})


def test_a_workbook_gives_the_drugs_own_worksheet(tmp_path):
    sheets = {"Cisplatin": [["line", "IC50"], ["A", 5], ["B", 6]], "Paclitaxel": [["line", "IC50"], ["A", 1]]}
    with pd.ExcelWriter(tmp_path / "screen.xlsx") as workbook:
        for name, (header, *rows) in sheets.items():
            pd.DataFrame(rows, columns=header).to_excel(workbook, sheet_name=name, index=False)
    assert by_line(read_drug_response(tmp_path, "screen.xlsx", "paclitaxel")) == {"A": 1}
    with pytest.raises(InputError, match="several worksheets") as refusal:
        read_drug_response(tmp_path, "screen.xlsx", "Taxol")
    assert by_line(read_drug_response(tmp_path, "screen.xlsx", "Taxol", **advised(refusal.value)[1])) == {"A": 1}


def laid_out(rng, truth):
    """A planted screen as some lab might write it, and the keys that its layout calls for."""

    def one(*options):
        return options[rng.integers(len(options))]

    name = one("IC50", "IC50 (µM)", "ic50_nM", "GI50", "EC50 [uM]")
    label = one(" rep{}", "_{}", ".{}", " Replicate {}", " (exp {})", "_R{}")
    mean, error = one("Mean {}", "{} mean", "{}_avg", "{}"), one("{} SEM", "SD {}", "{}_sd", "{} lower 95% CI", "{} n")
    values = one(
        {name: truth},
        {error.format(name): truth[::-1].to_numpy(), mean.format(name): truth},
        {name + label.format(1): truth * 3, name + label.format(2): truth / 3},
        {name + label.format(1): truth * 2, name + label.format(2): truth * 5, f"Mean {name}": truth},
    )
    table = pd.DataFrame(values, truth.index)
    lines, layout = one("cell_line", "Cell Line", "sample", "Model ID"), one("long", "repeated", "wide", "turned")
    if layout in ("long", "repeated"):
        if layout == "repeated":
            table = pd.concat([(table * 2).assign(replicate=1), (table / 2).assign(replicate=2)])
        drugs = one("drug", "name", "Compound", "Inhibitor", "tested", "cpd_name")
        table = table.rename_axis([lines, drugs]).assign(tissue="ovary").reset_index()
        return table.iloc[rng.permutation(len(table))][list(rng.permutation(table.columns))]
    table = table.unstack()
    table.columns = [one("{1} {0}", "{1}_{0}", "{0} - {1}").format(*it) for it in table.columns]
    return (table.rename_axis(lines) if layout == "wide" else table.T.rename_axis(one("", "drug"))).reset_index()


def test_a_planted_response_survives_any_layout(tmp_path):
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([["A2780", "ES-2", "OV-90", "59M"], ["Docetaxel", "Paclitaxel", "AZD1775"]])
    for _ in range(80):
        truth = pd.Series(rng.lognormal(size=len(index)), index)
        delimiter = rng.choice(list(",\t;"))
        text = laid_out(rng, truth).to_csv(index=False, sep=delimiter, decimal="," if delimiter == ";" else ".")
        for drug in ("Paclitaxel", "AZD1775"):
            screen = read(tmp_path, text, drug.lower())
            assert by_line(screen) == pytest.approx(truth[:, drug].to_dict()), text
            assert screen.measure == ("lower", True)
        with pytest.raises(InputError):
            read(tmp_path, text, "Olaparib")
