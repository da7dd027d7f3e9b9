import gzip

import pytest

from ov_assets.errors import InputError
from ov_assets.sources.formats.gene_sets import read_gene_sets

PLAIN = {"cycle, mitotic": ["CDK1", "TOP2A"], "repair": ["BRCA1", "TOP2A", "RAD51"]}


def read(folder, content, name="sets.gmt"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    rows, findings = read_gene_sets(folder, name)
    return {name: list(genes) for name, genes in rows.groupby("gene_set", sort=False).gene}, findings


@pytest.mark.parametrize(
    "text",
    [
        "cycle, mitotic\tna\tCDK1\tTOP2A\nrepair\tna\tBRCA1\tTOP2A\tRAD51",
        "\n# mine\ncycle, mitotic\t\tCDK1\tTOP2A\n\n\t\t\t\nrepair\t\tBRCA1\t\t TOP2A \tRAD51\tNA\n\n",
        '\ufeff"cycle, mitotic"\tx\tCDK1\tTOP2A\t\r\nrepair\tx\tBRCA1\tTOP2A\tRAD51\r\n',
        'cycle, mitotic\t"open\tCDK1\tTOP2A\rrepair\t5" end\tBRCA1\tTOP2A\tRAD51\r',
        "cycle, mitotic\t\tCDK1,1.0\tTOP2A,0.5\nrepair\t\tBRCA1,1.0\tTOP2A,1.0\tRAD51,1.0\n",
        "name\tdescription\tgenes\ncycle, mitotic\tx\tCDK1\tTOP2A\nrepair\tx\tBRCA1\tTOP2A\tRAD51\n",
        "cycle, mitotic\tx\tCDK1\tTOP2A\nrepair\tx\tBRCA1\tTOP2A\tRAD51\nrepair\tx\tRAD51\tBRCA1\tTOP2A\n",
    ],
    ids=["plain", "blanks", "spreadsheet", "stray quotes", "weights", "header", "repeated line"],
)
def test_ways_of_writing_the_same_sets(tmp_path, text):
    assert read(tmp_path, text)[0] == PLAIN
    assert read(tmp_path, gzip.compress(text.encode()), "sets.gmt.gz")[0] == PLAIN


def test_repeated_genes_count_once_and_entrez_ids_stay_text(tmp_path):
    sets, findings = read(tmp_path, "a\tx\t7157\t672\t7157.0\t100\nnothing\tx\n")
    assert sets == {"a": ["7157", "672", "100"]}
    assert [finding.message for finding in findings] == [
        "sets.gmt: 1 repeats of a gene in a set count once.",
        "sets.gmt: lines without genes were skipped: nothing.",
    ]


def test_sets_of_one_name_are_told_apart_by_their_descriptions(tmp_path):
    assert read(tmp_path, "a\tWP1\tA\na\tWP2\tB\nb\tWP3\tC\n")[0] == {"a (WP1)": ["A"], "a (WP2)": ["B"], "b": ["C"]}


def test_a_file_without_descriptions_keeps_each_first_gene(tmp_path):
    assert read(tmp_path, "a\tA\tB\tC\nb\tB\tA\tD\n")[0] == {"a": ["A", "B", "C"], "b": ["B", "A", "D"]}
    assert read(tmp_path, "A_targets\tA\tB\nB_targets\tB\tA\n")[0] == {"A_targets": ["B"], "B_targets": ["A"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no gene set"),
        ("a,x,A,B\n", "with tabs between them"),
        ("<html><body>Sign in</body></html>", "is a web page"),
        ("a\tx\tA\n\tx\tB\n", "line 2: the set has no name"),
        ("a\tx\tA\n\na\tx\tB\n", 'lines 1 and 3: two sets are named "a"'),
        ("β\tx\tA\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_cut_off_download_is_refused(tmp_path):
    whole = gzip.compress("".join(f"set{number}\tx\tG{number}\n" for number in range(999)).encode())
    with pytest.raises(InputError, match="download it again"):
        read(tmp_path, whole[:-300], "sets.gmt.gz")


def test_the_hallmarks(reference_data):
    rows, findings = read_gene_sets(reference_data, "reference/gene-sets/hallmark_v7.1.gmt")
    assert (rows.gene_set.nunique(), rows.gene.nunique(), findings) == (50, 4383, [])


def test_ids_and_old_symbols_become_one_approved_symbol(tmp_path):
    (tmp_path / "sets.gmt").write_text("a\tx\t7157.0\tNA\tP53\tCDK1\t0\n")
    known = {"7157": "TP53", "P53": "TP53"}
    rows, findings = read_gene_sets(tmp_path, "sets.gmt", lambda names: [known.get(name, name) for name in names])
    assert rows.gene.tolist() == ["TP53", "CDK1", "0"]
    assert findings[0].message == "sets.gmt: given their approved symbols (2): 7157 → TP53, P53 → TP53."
