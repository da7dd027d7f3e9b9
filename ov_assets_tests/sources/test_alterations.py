import gzip

import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.sources.formats.alterations import read_alterations
from ov_assets.sources.formats.variants import kinds_in
from ov_assets.studies.cell_lines.names import lines_named

MAF = (
    "Hugo_Symbol\tTumor_Sample_Barcode\tVariant_Classification\tHGVSp_Short\n"
    "TP53\ta\tMissense_Mutation\tp.R273H\nTP53\tb\tSilent\tp.P72=\nPTEN\tz\tNonsense_Mutation\tp.R130*\n"
)


def match(names, _):
    return {name: name.upper() for name in names if name in "abcd" and len(name) == 1}


def states(folder, text, name="table.txt"):
    """Each known line and gene, with its kinds of alteration."""
    if text is not None:
        (folder / name).write_text(text)
    found = {}
    for profile in read_alterations(folder, name, match):
        for known in profile.known.values():
            found = {f"{line} {gene}": "" for (gene, line), it in known.stack().items() if it} | found
        found |= profile.events.groupby(profile.events.line + " " + profile.events.gene).kind.agg("+".join).to_dict()
    return found


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("R273H", "missense"),
        ("p.Arg273His (driver)", "missense"),
        ("Q264* A1429T", "truncating+missense"),
        ("N1218Sfs*6", "truncating"),
        ("M1?", "truncating"),
        ("R213X", "truncating"),
        ("X224_splice", "splice"),
        ("E746_A750del", "in frame"),
        ("In_Frame_Del", "in frame"),
        ("Frame Shift Del", "truncating"),
        ("MUT: G12D; AMP", "missense+amplification"),
        ("Missense R273H", "missense"),
        ("missense_variant&splice_region_variant", "missense"),
        ("deep deletion", "deletion"),
        *[(text, "wild type") for text in ("WT", "Wild-type", "none", "5'UTR", "P72P", "p.P72=", "shallow deletion")],
        *[(text, "unknown") for text in ("NP", "NA", "", "not profiled")],
    ],
)
def test_what_a_cell_means(text, kinds):
    assert "+".join(kinds_in(text)) == kinds


def test_a_maf_knows_only_the_lines_that_it_names_or_lists(tmp_path):
    expected = {"A TP53": "missense", "B TP53": "", "A PTEN": "", "B PTEN": ""}
    assert states(tmp_path, "#version 2.4\n" + MAF) == expected
    assert states(tmp_path, "#sequenced_samples: a b c\n" + MAF) == expected | {"C TP53": "", "C PTEN": ""}


def test_the_folder_of_a_cbioportal_study(tmp_path):
    (tmp_path / "study" / "case_lists").mkdir(parents=True)
    files = {
        "data_mutations.txt": MAF,
        "data_cna.txt": "Hugo_Symbol\tEntrez_Gene_Id\ta\td\nMYC\t4609\t2\t1\n",
        "meta_study.txt": "name: x\n",
        "case_lists/cases_sequenced.txt": "stable_id: x\ncase_list_ids: a\tb\tc\n",
    }
    for name, text in files.items():
        (tmp_path / "study" / name).write_text(text)
    found = states(tmp_path, None, "study")
    assert (found["A MYC"], found["D MYC"], found["C TP53"], "D TP53" in found) == ("amplification", "", "", False)


@pytest.mark.parametrize(
    "text",
    [
        "STUDY_ID\tSAMPLE_ID\tTP53\tPTEN\nx\ta\tR273H\tWT\nx\tb\tWT\tNP\nx\tc\tNP\tNP\n",
        "STUDY_ID\tx\tx\tx\nSAMPLE_ID\ta\tb\tc\nTP53\tR273H\tWT\tNP\nPTEN\tWT\tNP\tNP\n",
        "TP53,PTEN,Cell line,Remarks\nR273H,WT,a,checked\nWT,NP,b,\n",
        "a,b,Alteration\nR273H,WT,TP53\nWT,NP,PTEN\n",
        "Gene;a;b;c\nTP53;missense;WT;\nPTEN;wt;;\n",
        "Gene,a,b,c\nTP53,R273H,,\nPTEN,,NA,\n",
    ],
)
def test_grids_either_way_round_keep_unknown_apart_from_wild_type(tmp_path, text):
    assert states(tmp_path, text) == {"A TP53": "missense", "A PTEN": "", "B TP53": ""}


def test_numbers_are_levels_of_copy_number_or_flags_of_mutation(tmp_path):
    levels = states(tmp_path, "a\tb\nMYC\t2\t-1\nPTEN\t-2\tNA\n")
    assert levels == {"A MYC": "amplification", "B MYC": "", "A PTEN": "deletion"}
    assert states(tmp_path, "gene,a,b\nMYC,1,0\n") == {"A MYC": "mutation", "B MYC": ""}
    assert states(tmp_path, "gene,a,b\nMYC,1,0\n", "cna.csv") == {"A MYC": "", "B MYC": ""}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene,a,b\nTP53,WT,WT\nPTEN,WT,pending\n", r'line 3, column "b": "pending" is no alteration'),
        ("line,MYC,PTEN\na,0,2\nb,0.37,1\n", r'line 3, column "MYC": "0.37" is no level of copy number'),
        ("gene,a,b\nMYC,2,2\nPTEN,2,0\n", "most values are 2"),
        ("gene,sample,effect\nTP53,a,strong\n", r'line 2, column "effect": "strong" is no alteration'),
        ("a,b\n0,2\n1,0\n", "names no gene"),
        ("gene,x,y\nTP53,WT,WT\n", "names none of the study's lines: it has x, y"),
        ("Hugo_Symbol,Tumor_Sample_Barcode\nTP53,a\n", "does not say what each variant is"),
        ("Tumor_Sample_Barcode,Chromosome,Variant_Classification\na,17,Silent\n", "which gene each variant is in"),
    ],
)
def test_bad_tables_are_refused_with_their_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        states(tmp_path, text)


def everyone(names, _):
    return {name: name for name in names if name.startswith("TCGA") or "_" in name.removesuffix("_ID")}


def test_a_real_maf_equals_a_plain_count(reference_data):
    path = reference_data / "alterations" / "tcga_ov_mc3.maf.gz"
    (profile,) = read_alterations(reference_data, str(path), everyone)
    rows = pd.read_csv(path, sep="\t")
    classes = rows.Variant_Classification[~rows.FILTER.str.contains("oxog|StrandBias|common_in_exac")]
    assert len(profile.events) == classes.str.contains("Mutation|Frame|Site").sum()


def test_every_change_in_a_real_cbioportal_download_is_understood(reference_data):
    path = reference_data / "alterations" / "cbioportal_mutations_ccle_2019.txt.gz"
    (profile,) = read_alterations(reference_data, str(path), everyone)
    with gzip.open(path, "rt") as lines:
        altered = sum(cell != "WT" for line in list(lines)[1:] for cell in line.rstrip("\n").split("\t")[2:])
    assert len(profile.events.drop_duplicates(["line", "gene"])) == altered


def test_a_variant_that_fails_its_filter_is_unknown(tmp_path):
    flags = {"a": "PASS", "b": "germline;weak_evidence", "c": "wga", "d": ""}
    text = "Hugo_Symbol,Tumor_Sample_Barcode,HGVSp_Short,FILTER\n" + "".join(
        f"TP53,{it},R273H,{flag}\n" for it, flag in flags.items()
    )
    assert states(tmp_path, text) == dict.fromkeys(["A TP53", "C TP53", "D TP53"], "missense")


CONSEQUENCES = {
    "truncating": "transcript_ablation stop_gained frameshift_variant stop_lost start_lost stoploss",
    "splice": "splice_acceptor_variant splice_donor_variant splicing splice_donor_variant&coding_sequence_variant",
    "in frame": "inframe_insertion inframe_deletion disruptive_inframe_deletion nonframeshift_deletion",
    "missense": "missense_variant nonsynonymous_SNV missense_variant,a_future_variant",
    "mutation": "protein_altering_variant transcript_amplification feature_elongation feature_truncation",
    "unknown": "coding_sequence_variant sequence_variant Targeted_Region",
    "wild type": "splice_donor_5th_base_variant splice_region_variant splice_donor_region_variant "
    "splice_polypyrimidine_tract_variant splice_polypyrimidine_tract_variant&intron_variant start_retained_variant "
    "incomplete_terminal_codon_variant stop_retained_variant synonymous_variant mature_miRNA_variant "
    "5_prime_UTR_variant 3_prime_UTR_variant non_coding_transcript_exon_variant NMD_transcript_variant "
    "non_coding_transcript_variant coding_transcript_variant upstream_gene_variant downstream_gene_variant "
    "TFBS_ablation TFBS_amplification TF_binding_site_variant regulatory_region_ablation intergenic_variant "
    "regulatory_region_amplification regulatory_region_variant 5_prime_UTR_premature_start_codon_gain_variant",
}


@pytest.mark.parametrize("kind", CONSEQUENCES)
def test_every_consequence_of_ensembls_has_its_kind(kind):
    terms = CONSEQUENCES[kind].split()
    assert {term: kinds_in(term) for term in terms} == {term: [kind] for term in terms}


def test_a_variant_is_told_by_the_first_column_that_can(tmp_path):
    rows = [
        "Hugo_Symbol,Tumor_Sample_Barcode,Variant_Classification,Consequence,HGVSp_Short",
        "TP53,a,Targeted_Region,splice_polypyrimidine_tract_variant,",
        "PTEN,a,A_New_Class,,p.R130Q",
        "TP53,b,A_New_Class,,",
    ]
    assert states(tmp_path, "\n".join(rows)) == {"A TP53": "", "A PTEN": "missense", "B PTEN": ""}


def test_aliquots_belong_to_their_samples():
    ids = ["TCGA-AA-0001-01A", "TCGA-AA-0002"]
    samples = pd.DataFrame({"sample_id": ids, "alias": ids, "line": ["one", "two"]})
    names = [f"TCGA-AA-000{patient}-0{kind}A-11D-A001-10" for patient in (1, 2) for kind in (1, 2)]
    assert lines_named(samples, names, "cohort.maf") == {names[0]: "one", names[2]: "two"}
