import pytest

from ov_assets.errors import InputError
from ov_assets.sources.formats.interactions import read_interactions

LINKS = """protein1 protein2 combined_score
9606.ENSP1 9606.ENSP2 900
9606.ENSP2 9606.ENSP1 900
9606.ENSP3 9606.ENSP1 450
"""
EXPECTED = [["E2F1", "TP53", 0.45], ["MDM2", "TP53", 0.9]]


@pytest.mark.parametrize(
    "text",
    [
        "#node1\tnode2\tnode1_string_id\tcombined_score\nTP53\tMDM2\t9606.ENSP1\t0.9\nE2F1\tTP53\t9606.ENSP3\t0.45\n",
        "stringId_A,stringId_B,preferredName_A,preferredName_B,score\n1,2,TP53,MDM2,0.9\n3,1,E2F1,TP53,0.45\n",
        "symbol_a;symbol_b;combined_score\nTP53;MDM2;900\nMDM2;TP53;700\nTP53;TP53;999\nNA;TP53;500\nE2F1;TP53;450\n",
    ],
)
def test_each_layout_gives_each_pair_once(tmp_path, text):
    (tmp_path / "edges.txt").write_text(text)
    assert read_interactions(tmp_path, "edges.txt")[0].to_numpy().tolist() == EXPECTED


def test_strings_ids_need_its_file_of_names(tmp_path):
    (tmp_path / "9606.protein.links.txt").write_text(LINKS)
    with pytest.raises(InputError, match=r"protein\.info"):
        read_interactions(tmp_path, "9606.protein.links.txt")
    names = "".join(f"9606.ENSP{n}\t{gene}\t393\tA protein\n" for n, gene in enumerate(["TP53", "MDM2", "E2F1"], 1))
    (tmp_path / "9606.protein.info.txt").write_text(
        f"#string_protein_id\tpreferred_name\tprotein_size\tannotation\n{names}"
    )
    assert read_interactions(tmp_path, ".")[0].to_numpy().tolist() == EXPECTED


@pytest.mark.parametrize("score", ["85", "4.5", "412.5"])
def test_scores_on_another_scale_are_not_taken_for_thousandths(tmp_path, score):
    (tmp_path / "edges.csv").write_text(f"gene_a,gene_b,score\nTP53,MDM2,{score}\n")
    with pytest.raises(InputError, match="Scale them"):
        read_interactions(tmp_path, "edges.csv")
