import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.methods.clustering.mixtures import Mixture
from ov_assets.sources.formats.gene_weights import read_mixture, read_weights
from ov_assets.studies.prognostic.settings import PrognosticSettings
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets_tests.advice import advised, pasted

MIXTURE = "component,proportion,mean,variance\nrare,0.2,-0.7,0.1\ncommon,0.8,0.4,0.1\n"


def read(reader, folder, text):
    (folder / "file.csv").write_text(text)
    return reader(folder, "file.csv")


@pytest.mark.parametrize(
    "text",
    [
        "gene,weight\nFAP,0.5\nLUM,-1.25\n",
        "Table S1\n\n Gene Symbol ;COEFFICIENT\n FAP ;0,5\n;\nLUM;-1,25\nDCN;0\nTotal;-0,75\n",
    ],
)
def test_weights_as_people_save_them(tmp_path, text):
    rows = read(read_weights, tmp_path, text)
    assert dict(zip(rows.gene, rows.weight, strict=True)) == {"FAP": 0.5, "LUM": -1.25}


@pytest.mark.parametrize("text", ["FAP\nLUM\n", "Gene Symbol\nFAP\n\nLUM\n", "rank,gene\n1,FAP\n2,LUM\n"])
def test_a_plain_list_keeps_its_first_gene(tmp_path, text):
    rows = read(lambda *place: read_weights(*place, needs_weights=False), tmp_path, text)
    assert list(rows.gene) == ["FAP", "LUM"]
    assert rows.weight.isna().all()


def test_the_larger_component_comes_first(tmp_path):
    assert read(read_mixture, tmp_path, MIXTURE) == (["common", "rare"], Mixture([0.8, 0.2], [0.4, -0.7], 0.1))


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_weights, "gene,rank\nFAP,1\n", 'needs the columns "gene" and "weight"'),
        (read_weights, "gene,weight\nFAP,1\nLUM,\n", "line 3.*there is no weight"),
        (read_weights, "gene,weight\nFAP,1\nLUM,up\n", '"up" is not a number'),
        (read_weights, "gene,coef\nFAP,(0.5)\nLUM,0.2-\n", r'"\(0.5\)" is not a number'),
        (read_mixture, MIXTURE + "third,0.1,2,0.1\n", "needs two rows"),
        (read_mixture, MIXTURE.replace("0.4,0.1", "0.4,0.3"), "same positive variance"),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, reader, text, message):
    with pytest.raises(InputError, match=message):
        read(reader, tmp_path, text)


@pytest.mark.parametrize(
    ("text", "genes"), [("MUC16", ["MUC16"]), ("# ours\r\nMUC16\r\n\r\n", ["MUC16"]), ("TP53, MYC\n", ["TP53", "MYC"])]
)
def test_a_list_may_have_one_line(tmp_path, text, genes):
    (tmp_path / "list.txt").write_text(text)
    assert list(read_weights(tmp_path, "list.txt", needs_weights=False).gene) == genes


@pytest.mark.parametrize("text", ["", "gene\n", "Gene symbol,weight\n", "TP53,0.5\n"])
def test_a_header_or_a_weight_is_no_gene(tmp_path, text):
    (tmp_path / "list.txt").write_text(text)
    with pytest.raises(InputError, match="holds no table"):
        read_weights(tmp_path, "list.txt", needs_weights=False)


def weights_in(folder, text, **keys):
    rows = read(lambda *place: read_weights(*place, needs_weights=False, **keys), folder, text)
    return rows.weight.fillna(0).groupby(rows.gene).sum().to_dict()


@pytest.mark.parametrize(
    "text",
    [
        "gene,direction\nFAP,up\nLUM,Down\n",
        "gene,role\nFAP,Risk\nLUM,protective\n",
        "gene,sign\nFAP,+\nLUM,-\n",
        "gene,sign\nFAP,1\nLUM,-1\n",
        "gene,Up or down\nFAP,up\nLUM,down\n",
        "gene,coef,note,\nFAP,1,,\nLUM,-1,,\n",
        "gene,direction\nFAP,up in tumor\nLUM,down in tumor\n",
        "gene,direction\nFAP,U\nLUM,D\n",
        "gene,Association\nFAP,poor survival\nLUM,good survival\n",
        "gene,effect\nFAP,Risk factor\nLUM,Protective factor\n",
        "gene,Estimated beta,HR\nFAP,1,2.72\nLUM,-1,0.37\n",
        "up,down\nFAP,LUM\n",
        "FAP,up\nLUM,down\n",
        "term,estimate\n(Intercept),4\nFAP,1\nDCN,.\nLUM,-1\n",
    ],
)
def test_directions_are_signs(tmp_path, text):
    assert weights_in(tmp_path, text) == {"FAP": 1, "LUM": -1}


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("gene,logFC\nA,2\nB,-3\n", [{"A": 2, "B": -3}, {"A": 0, "B": 0}]),
        ("gene,prognostic index\nA,2\nB,-0.5\n", [{"A": 2, "B": -0.5}, {"A": 0, "B": 0}]),
        ("gene,HR high vs low\nA,2\nB,1\n", [{"A": np.log(2)}, {"A": 0, "B": 0}]),
        ("gene,logFC,P.Value,B\nA,2,0.1,5\n", [{"A": 2}, {"A": 5}, {"A": 0}]),
        ("A,2.5\nB,-3\n", [{"A": 2.5, "B": -3}, {"A": 0, "B": 0}]),
        ("gene,OS coef,PFS coef\nA,2,1\nB,-3,4\n", [{"A": 2, "B": -3}, {"A": 1, "B": 4}]),
        ("gene,weight,direction\nA,2,up\nB,3,down\n", [{"A": 2, "B": -3}, {"A": 2, "B": 3}]),
        ("gene,mean beta value,HR\nA,0.3,2\n", [{"A": 0.3}, {"A": np.log(2)}]),
        ("gene,Higher in\nA,resistant\nB,sensitive\n", [{"A": 0}, {"B": 0}, {"A": 0, "B": 0}]),
        ("gene,weight,note\nA,2,up in tumor\nB,3,up in normal\n", [{"A": 2}, {"B": 3}, {"A": 2, "B": 3}]),
        ("gene,pathway,weight\nA,p53,2\nA,WNT,3\n", [{"A": 2}, {"A": 3}, {"A": 5}]),
    ],
)
def test_each_advised_line_gives_its_reading(tmp_path, text, readings):
    with pytest.raises(InputError) as refusal:
        weights_in(tmp_path, text, name="Lee 2020")
    assert len(advised(refusal.value)) == len(readings)
    study = PrognosticSettings(kind="prognostic", train=["lab"], signatures={"Lee 2020": "file.csv"})
    for choice, expected in enumerate(readings):
        told = pasted(study, refusal.value, choice)
        keys = {"weights": told.signature_weights.get("Lee 2020"), "rows": told.signature_rows.get("Lee 2020")}
        assert weights_in(tmp_path, text, **keys) == expected


def test_a_subtypes_study_takes_its_advised_line(tmp_path):
    with pytest.raises(InputError) as refusal:
        read(read_weights, tmp_path, "gene,C1,C2\nA,1,2\nB,-3,4\n")
    told = pasted(SubtypeSettings(kind="subtypes", train=["lab"], signature="file.csv"), refusal.value, 1)
    assert read_weights(tmp_path, "file.csv", weights=told.signature_weights).weight.tolist() == [2, 4]


def test_a_workbook_of_several_signatures_needs_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "s.xlsx") as workbook:
        for gene in ("FAP", "LUM"):
            pd.DataFrame({"gene": [gene], "weight": 2}).to_excel(workbook, sheet_name=f"of {gene}", index=False)
    with pytest.raises(InputError, match="several worksheets") as refusal:
        read_weights(tmp_path, "s.xlsx")
    told = pasted(SubtypeSettings(kind="subtypes", train=["lab"], signature="s.xlsx"), refusal.value, 1)
    assert read_weights(tmp_path, "s.xlsx", rows=told.signature_rows).gene.tolist() == ["LUM"]


def test_planted_weights_survive_any_layout(tmp_path):
    rng, genes = np.random.default_rng(0), ["HR", "FAP", "SET", "LUM", "NRAS"]
    for _ in range(80):
        truth = rng.permutation(rng.uniform(0.1, 1, 5) * [1, -1, 1, -1, 1])
        ratios, noise = np.exp(truth), rng.uniform(size=5)
        telling = [
            *[(name, truth) for name in ("Cox coefficient", "coef", "β", "LASSO.Coefficients", "log(HR)", "lnHR")],
            *[(name, ratios) for name in ("HR", "Hazard ratio", "exp(coef)", "Odds Ratio", "Exp(B)")],
            *[(name, ratios) for name in ("HR estimate", "Hazard ratio (weight)", "OR_Estimate", "expcoef", "e^coef")],
            ("HR (95% CI)", [f"{ratio} (0.1-9.0)" for ratio in ratios]),
        ]
        others = [(name, noise) for name in ("se(coef)", "HR.95L", "P value", "FDR", "lower .95", "Pr(>|z|)", "z")]
        others += [("SEcoef", noise), ("coefficient of variation", noise)]
        others += [("rank", range(5)), ("strand", list("+-+-+")), ("effect", np.where(truth > 0, "risk", "protective"))]
        columns = [telling[rng.integers(len(telling))], *(others[at] for at in rng.choice(len(others), 3, False))]
        table = pd.DataFrame(dict(columns[at] for at in rng.permutation(4)), genes)
        text = table.rename_axis(rng.choice(["gene", "", "id", "Symbol", "Variable"])).to_csv(
            sep=rng.choice([",", "\t"])
        )
        assert weights_in(tmp_path, text) == pytest.approx(dict(zip(genes, truth, strict=True))), text


@pytest.mark.parametrize(
    ("path", "column"),
    [
        ("signatures/sigOvcTCGA.tsv", "beta"),
        ("signatures/bentink2012_angiogenic.csv", "weights"),
        ("classifiers/Riester2014/final_signature.csv", "Pooled.Cox.Coefficient"),
        ("classifiers/Riester2014/final_signature_debulking.csv", "Pooled.LogIt.Coefficient"),
    ],
)
def test_published_tables(reference_data, path, column):
    expected = pd.read_csv(reference_data / path, sep="," if path.endswith("csv") else "\t")[column]
    assert read_weights(reference_data, path, needs_weights=False).weight.tolist() == pytest.approx(expected.tolist())
