import gzip
import re

import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets_tests.advice import advised
from ov_assets_tests.formats import write
from ov_assets_tests.release.manual import examples
from ov_assets_tests.sources.remote import real_records, services
from ov_assets_tests.sources.remote.projects import Trial, place_by_hand
from ov_assets_tests.sources.remote.server import HUMAN_CHECK, Reply
from ov_assets_tests.sources.remote.services import GEO_WEB, noise, packed, serve_annotation, serve_series

SAMPLES = pd.DataFrame(
    {"title": list("abcd"), "characteristics_ch1": ["tissue: tumor"] * 3 + ["tissue: healthy"]},
    index=["GSM1", "GSM2", "GSM3", "GSM4"],
)
GENES = {f"p{number}": f"GENE{number}" for number in range(60)}
VALUES = noise(GENES, SAMPLES.index)
CONFIG = '[cohorts.c]\ngeo = "gse9001"\nfields.diagnosis = "tissue"\n'
FOLDER = "https://ftp.ncbi.nlm.nih.gov/geo/series/GSE9nnn/GSE9001"
COUNTS = (
    f"{GEO_WEB}/download/?type=rnaseq_counts&acc=GSE9001&format=file&file=GSE9001_raw_counts_GRCh38.p13_NCBI.tsv.gz"
)


@pytest.fixture
def series(mirror):
    serve_series(mirror, "GSE9001", "GPL96", SAMPLES, VALUES)
    serve_annotation(mirror, "GPL96", GENES)


def test_one_line_gives_genes_fields_and_provenance(mirror, series, folder):
    trial = Trial(folder, CONFIG)
    cohort = trial.cohort()
    assert cohort.expression.loc["GSM2", "GENE7"] == pytest.approx(VALUES.loc["p7", "GSM2"])
    assert cohort.samples.diagnosis.tolist() == ["tumor", "tumor", "tumor", "healthy"]
    assert [request.path for request in mirror.requests] == [
        "/ftp.ncbi.nlm.nih.gov/geo/series/GSE9nnn/GSE9001/matrix/GSE9001_series_matrix.txt.gz",
        "/ftp.ncbi.nlm.nih.gov/geo/platforms/GPLnnn/GPL96/annot/GPL96.annot.gz",
    ]
    file = trial.make("c", "expression_file")
    said = f"Downloaded {mirror.url}{mirror.requests[0].path} on {file.origins[0].retrieved[:10]} "
    (message,) = [row for row in trial.table("findings").message if row.startswith(said)]
    assert file.sha256 in message
    page = trial.make("c", "report").html
    assert all(part in page for part in (file.origins[0].address, file.origins[0].retrieved[:10], file.sha256[:16]))


def test_a_rebuilt_matrix_with_the_same_content_leaves_the_cohort_as_it_was(mirror, series, folder):
    serve_series(mirror, "GSE9001", "GPL96", SAMPLES.assign(last_update_date="Jan 20 2011"), VALUES)
    trial = Trial(folder, CONFIG)
    trial.cohort()
    before = trial.version("cohort"), trial.version("expression_file")
    serve_series(mirror, "GSE9001", "GPL96", SAMPLES.assign(last_update_date="Jan 20 2031"), VALUES)
    trial.recheck()
    trial.cohort()
    assert (trial.version("cohort") == before[0], trial.version("expression_file") == before[1]) == (True, False)


def test_the_real_files_of_gse19161_with_the_submitters_platform_table(mirror, folder, reference_data):
    real_records.serve_gse19161(mirror, reference_data)
    served = Trial(folder, '[cohorts.c]\ngeo = "GSE19161"').cohort()
    assert len(served.samples) == 61
    assert "PAX8" in served.expression

    mirror.files.clear()
    family = (reference_data / "cohorts/GSE19161/GSE19161_family.soft.gz").read_bytes()
    place_by_hand(folder, "GSE19161_family.soft.gz", family)
    pd.testing.assert_frame_equal(Trial(folder).cohort().expression, served.expression, check_like=True)


def test_the_family_file_serves_where_there_is_no_matrix(mirror, folder, reference_data):
    family = (reference_data / "cohorts/GSE19161/GSE19161_family.soft.gz").read_bytes()
    mirror.serve(f"{services.series_folder('GSE19161')}/soft/GSE19161_family.soft.gz", family)
    assert "PAX8" in Trial(folder, '[cohorts.c]\ngeo = "GSE19161"').cohort().expression


def test_a_platform_by_name_maps_a_local_matrix(mirror, folder, reference_data):
    real = (reference_data / "reference/GPL97.annot.gz").read_bytes()
    mirror.serve("https://ftp.ncbi.nlm.nih.gov/geo/platforms/GPLnnn/GPL97/annot/GPL97.annot.gz", real)
    noise(["200000_s_at", "200001_at"], "abc").rename_axis("probe").to_csv(folder.root / "m.csv")
    cohort = Trial(folder, '[cohorts.c]\nexpression = "m.csv"\nprobes = "GPL97"').cohort()
    assert set(cohort.expression) == {"PRPF8", "CAPNS1"}


def test_several_platforms_must_be_chosen_from(mirror, folder):
    halves = {"GPL570": SAMPLES[:2], "GPL15308": SAMPLES[2:]}
    names = [serve_series(mirror, "GSE9001", gpl, half, VALUES, is_one_of_several=True) for gpl, half in halves.items()]
    mirror.serve(f"{FOLDER}/matrix/", "<html>" + "".join(f'<a href="{name}">{name}</a>' for name in names))
    serve_annotation(mirror, "GPL15308", GENES)
    for choice in ("", 'platform = "GPL1"'):
        refusal = Trial(folder, CONFIG + choice).refusal(r"GSE9001 is on GPL15308, GPL570\. Choose one")
    assert Trial(folder, CONFIG).pasted(refusal).cohort().samples.index.tolist() == ["GSM3", "GSM4"]
    assert Trial(folder, CONFIG + 'platform = "gpl15308"').cohort().samples.index.tolist() == ["GSM3", "GSM4"]


def test_a_platform_that_the_series_is_not_on_is_refused(series, folder):
    assert len(Trial(folder, CONFIG + 'platform = "GPL96"').cohort().samples) == 4
    with pytest.raises(InputError, match="GSE9001 is on GPL96"):
        Trial(folder, CONFIG + 'platform = "GPL570"').cohort()


def test_a_two_channel_series_is_relative_and_described_by_its_specimens(mirror, series, folder):
    samples = SAMPLES.rename(columns={"characteristics_ch1": "characteristics_ch2"})
    samples = samples.assign(channel_count="2", characteristics_ch1="tissue: reference pool")
    serve_series(mirror, "GSE9001", "GPL96", samples, VALUES.sub(VALUES.mean(axis=1), axis=0))
    cohort = Trial(folder, CONFIG).cohort()
    assert (cohort.scale, set(cohort.samples.diagnosis)) == ("relative", {"tumor", "healthy"})


def serve_counts(mirror, samples):
    counts = (2 ** noise(range(1, 201), samples)).astype(int).rename_axis("GeneID")
    counts["GSM2"] = counts["GSM1"] * 5
    mirror.serve(COUNTS, packed(counts.to_csv(sep="\t")))
    genes = "".join(f'{gene}\tGENE{gene}\t"5 prime\tprotein-coding\tENSG{gene}\n' for gene in counts.index)
    mirror.serve(
        f"{GEO_WEB}/download/?format=file&type=rnaseq_counts&file=Human.GRCh38.p13.annot.tsv.gz",
        packed("GeneID\tSymbol\tDescription\tGeneType\tEnsemblGeneID\n" + genes),
    )
    return counts


@pytest.fixture
def two_sequencers(mirror):
    """The second platform's samples have a further characteristic, and spell the first in another case."""
    second = SAMPLES[2:].replace("tissue", "Tissue", regex=True).assign(**{"characteristics_ch1.1": "stage: III"})
    parts = {"GPL11154": SAMPLES[:2], "GPL16791": second}
    names = [f"GSE9001-{gpl}_series_matrix.txt.gz" for gpl in parts]
    for name, (gpl, part) in zip(names, parts.items(), strict=True):
        mirror.serve(f"{FOLDER}/matrix/{name}", services.series_matrix("GSE9001", gpl, part, others=parts))
    mirror.serve(f"{FOLDER}/matrix/", "<html>" + "".join(f'<a href="{name}">{name}</a>' for name in names))


def test_a_platform_has_only_its_own_samples_counts(mirror, two_sequencers, folder):
    counts = serve_counts(mirror, SAMPLES.index)
    cohort = Trial(folder, CONFIG + 'platform = "GPL16791"').cohort()
    assert cohort.samples.diagnosis.to_dict() == {"GSM3": "tumor", "GSM4": "healthy"}
    counts[["GSM3", "GSM4"]].rename(index="GENE{}".format).rename_axis("gene").to_csv(folder.root / "m.csv")
    local = Trial(folder, '[cohorts.c]\nexpression = "m.csv"').cohort()
    pd.testing.assert_frame_equal(cohort.expression, local.expression, check_like=True, check_names=False)


def test_a_platform_whose_samples_were_not_counted(mirror, two_sequencers, folder):
    serve_counts(mirror, SAMPLES.index[:2])
    Trial(folder, CONFIG + 'platform = "GPL16791"').refusal("no counts for its samples on GPL16791")


def test_without_a_choice_the_sequencers_samples_are_joined(mirror, two_sequencers, folder):
    serve_counts(mirror, SAMPLES.index)
    trial = Trial(folder, CONFIG)
    samples = trial.cohort().samples
    assert samples.diagnosis.tolist() == ["tumor", "tumor", "tumor", "healthy"]
    assert samples.stage.tolist() == [pd.NA, pd.NA, 3, 3]
    (note,) = [it.message for it in trial.make("c", "samples_file").findings]
    assert trial.pasted(note).cohort().samples.batch.tolist() == ["GPL11154"] * 2 + ["GPL16791"] * 2

    mirror.requests.clear()
    assert Trial(folder, CONFIG).pasted(note, 1).cohort().samples.index.tolist() == ["GSM1", "GSM2"]
    assert len(Trial(folder, CONFIG).cohort().samples) == 4
    assert mirror.requests == []


def test_a_family_file_of_two_sequencers_is_joined_or_parted(mirror, folder):
    serve_counts(mirror, SAMPLES.index)
    family = "^DATABASE = GeoMiame\n" + "".join(
        f"^SAMPLE = {sample}\n!Sample_characteristics_ch1 = {tissue}\n!Sample_platform_id = GPL{1 + at // 2}\n"
        for at, (sample, tissue) in enumerate(SAMPLES.characteristics_ch1.items())
    )
    place_by_hand(folder, "GSE9001_family.soft.gz", packed(family))
    assert Trial(folder, CONFIG).cohort().samples.diagnosis.tolist() == ["tumor", "tumor", "tumor", "healthy"]
    assert Trial(folder, CONFIG + 'platform = "GPL2"').cohort().samples.index.tolist() == ["GSM3", "GSM4"]


def test_patterns_match_titles_to_a_supplementary_matrix(mirror, folder):
    titles = [f"Ovary, patient {number} [RNA-seq]" for number in (4, 3, 2, 1)]
    serve_series(mirror, "GSE9001", "GPL11154", SAMPLES.assign(title=titles))
    VALUES.rename(index=GENES).set_axis(["P1", "P2", "P3", "P4"], axis=1).to_csv(folder.root / "m.csv")
    (example,) = re.findall(r"(?m)^fields\.sample_id = .*$", "".join(examples("toml").values()))
    samples = Trial(folder, f'{CONFIG}expression = "m.csv"\n{example}').cohort().samples
    assert samples.diagnosis.to_dict() == {"P1": "healthy", "P2": "tumor", "P3": "tumor", "P4": "tumor"}


def serve_platform(mirror, header, rows):
    body = "".join(f"{probe}\t{cell}\t\n" for probe, cell in rows.items())
    table = f"^PLATFORM = GPL96\n!platform_table_begin\nID\t{header}\tSPOT_ID\n{body}!platform_table_end\n"
    mirror.serve(f"{GEO_WEB}/query/acc.cgi?targ=self&acc=GPL96&form=text&view=data", table)


def test_a_passing_403_does_not_swap_the_annotation(mirror, series, folder):
    serve_platform(mirror, "Gene Symbol", {probe: f"OLD{probe}" for probe in GENES})
    address, body = f"{services.GEO}/platforms/GPLnnn/GPL96/annot/GPL96.annot.gz", services.annotation("GPL96", GENES)
    mirror.serve(address, body, usually=Reply(403))
    trial = Trial(folder, CONFIG)
    trial.refusal("GPL96.annot.gz could not be downloaded: the server answered 403")
    mirror.serve(address, body, *[Reply(403)] * 3)
    assert set(trial.cohort().expression) == set(GENES.values())
    assert not any("acc.cgi" in name for name in mirror.asked())


def test_a_403_is_not_taken_for_the_absence_of_counts(mirror, folder):
    serve_series(mirror, "GSE9001", "GPL11154", SAMPLES)
    mirror.serve(COUNTS, b"", usually=Reply(403))
    assert "no counts" not in str(Trial(folder, CONFIG).refusal("403 Forbidden"))


@pytest.fixture
def accessions(mirror):
    serve_series(mirror, "GSE9001", "GPL96", SAMPLES, VALUES[:6])
    transcripts = [("TP53", "NM_001126112"), ("PAX8", "NM_003466"), ("PAX8", "NM_003466"), ("WT1", "NM_024426")]
    rows = "".join(f"{gene}\t{name}\tchr1\t+\t1\t9\t2\t8\t2\t1,5,\t3,9,\n" for gene, name in transcripts)
    mirror.serve("https://hgdownload.soe.ucsc.edu/goldenPath/hg38/database/refFlat.txt.gz", packed(rows))
    mirror.serve(services.HGNC, "symbol\tena\trefseq_accession\nMUC16\tAF414442\tNM_024690\nTP53\t\tNM_000546\n")


def test_a_platform_of_accessions_gets_genes(mirror, accessions, folder):
    cells = ["NM_001126112.2", "NM_003466", "AF414442", "NM_024426,NM_000546", "AA000001", ""]
    serve_platform(mirror, "GB_ACC", dict(zip(VALUES.index, cells, strict=False)))
    trial = Trial(folder, CONFIG)
    expected = VALUES[:3].set_axis(["TP53", "PAX8", "MUC16"]).T
    pd.testing.assert_frame_equal(trial.cohort().expression, expected, check_like=True, check_names=False, atol=1e-5)
    said = " ".join(it.message for it in trial.make("c", "probes_file").findings)
    assert ("its submitter's table" in said, "a gene for 4 of its 6 probes" in said) == (True, True)


def test_a_platform_of_unknown_accessions_asks_for_a_map(mirror, accessions, folder):
    serve_platform(mirror, "GB_ACC", dict.fromkeys(VALUES.index[:6], "AA000001"))
    trial = Trial(folder, CONFIG)
    refusal = trial.refusal("GPL96 names no genes")
    write(folder.root, advised(refusal)[0]["probes"], "probe,gene\np0,WT1\np1,PAX8\n")
    assert set(trial.pasted(refusal).cohort().expression) == {"WT1", "PAX8"}


def test_a_series_without_values_takes_ncbis_counts(mirror, folder):
    serve_series(mirror, "GSE9001", "GPL11154", SAMPLES)
    counts = serve_counts(mirror, SAMPLES.index[:3])
    cohort = Trial(folder, CONFIG).cohort()
    assert set(cohort.expression) == {f"GENE{gene}" for gene in counts.index}
    np.testing.assert_allclose(cohort.expression.loc["GSM1"], cohort.expression.loc["GSM2"], atol=0.05)
    assert cohort.samples.diagnosis.tolist() == ["tumor"] * 3
    assert any("GSM4" in finding.message for finding in cohort.findings)


def test_without_counts_the_supplementary_files_are_pointed_to_and_can_be_used(mirror, folder):
    serve_series(mirror, "GSE9001", "GPL11154", SAMPLES)
    with pytest.raises(InputError, match=r"NCBI has made no counts.*GSE9001/suppl/"):
        Trial(folder, CONFIG).cohort()
    table = VALUES.rename(index=GENES, columns=SAMPLES.title).rename_axis("gene").to_csv()
    mirror.serve(address := f"{FOLDER}/suppl/GSE9001_tpm.csv.gz", packed(table))
    cohort = Trial(folder, f'{CONFIG}expression = "{address.replace("https", "ftp")}"').cohort()
    assert cohort.samples.diagnosis["d"] == "healthy"

    mirror.serve(f"{FOLDER}/suppl/", '<html><a href="/geo/">Up</a><a href="GSE9001_tpm.csv.gz">GSE9001_tpm.csv.gz</a>')
    trial = Trial(folder, CONFIG)
    pd.testing.assert_frame_equal(trial.pasted(trial.refusal("no counts")).cohort().expression, cohort.expression)


def test_a_web_page_in_place_of_counts_is_not_taken_for_their_absence(mirror, folder):
    serve_series(mirror, "GSE9001", "GPL11154", SAMPLES)
    mirror.serve(COUNTS, HUMAN_CHECK)
    with pytest.raises(InputError, match="sent a web page instead of data") as error:
        Trial(folder, CONFIG).cohort()
    assert "no counts" not in str(error.value)
    assert "accession" not in str(error.value)
    assert not list(folder.root.rglob("*raw_counts*"))


def test_a_cut_matrix_and_then_the_whole_one(mirror, series, folder):
    whole = services.series_matrix("GSE9001", "GPL96", SAMPLES, VALUES)
    at_a_line_end = gzip.decompress(whole).partition(b"p25\t")[0]
    mirror.serve(
        f"{FOLDER}/matrix/GSE9001_series_matrix.txt.gz", whole, Reply(body=whole[:400]), Reply(body=at_a_line_end)
    )
    assert Trial(folder, CONFIG).cohort().expression.shape == (4, 60)


def test_a_platform_table_that_is_compressed_on_the_wire(mirror, folder):
    genes = {f"p{number}": f"GENE{number}" for number in range(28)} | {"p28": "GENE1 /// GENE2", "p29": ""}
    rows = "".join(f"{probe}\t{gene}\n" for probe, gene in genes.items())
    table = packed(f"^PLATFORM = GPL7\n!platform_table_begin\nID\tGene Symbol\n{rows}!platform_table_end\n")
    address = f"{GEO_WEB}/query/acc.cgi?targ=self&acc=GPL7&form=text&view=data"
    mirror.serve(address, table, usually=Reply(headers={"Content-Encoding": "gzip"}))
    serve_series(mirror, "GSE9001", "GPL7", SAMPLES, VALUES[:30])
    assert set(Trial(folder, CONFIG).cohort().expression) == {f"GENE{number}" for number in range(28)}


def test_an_unknown_accession(mirror, folder):
    with pytest.raises(InputError, match="GEO has no public series GSE9001"):
        Trial(folder, CONFIG).cohort()


def test_offline_each_error_names_the_next_file_to_place_by_hand(folder):
    trial = Trial(folder, CONFIG)
    files = {
        "GSE9001_series_matrix.txt.gz": services.series_matrix("GSE9001", "GPL96", SAMPLES, VALUES),
        "GPL96.annot.gz": services.annotation("GPL96", GENES),
    }
    for name, content in files.items():
        with pytest.raises(InputError, match=f"/{name} by hand, and save it in the project as downloads/{name}"):
            trial.cohort()
        assert trial.state() == "blocked"
        place_by_hand(folder, name, content)
        assert trial.state() == "stale"
    assert trial.cohort().expression.shape == (4, 60)
    assert trial.table("findings").message.str.startswith("Read downloads/GPL96.annot.gz in place of https://").any()


def test_local_keys_stand_beside_a_source_and_never_reach_it(mirror, series, folder):
    (folder.root / "map.csv").write_text("probe,gene\n" + "".join(f"{probe},OWN{probe}\n" for probe in GENES))
    (folder.root / "sheet.csv").write_text("id,stage\na,IIIc\nb,I\nc,IV\nd,\n")
    cohort = Trial(folder, CONFIG + 'probes = "map.csv"\nsamples = "sheet.csv"\nwhere = "stage >= 3"').cohort()
    assert (cohort.samples.index.tolist(), cohort.expression.columns[0][:3]) == (["GSM1", "GSM3"], "OWN")
    assert cohort.samples.diagnosis.tolist() == ["tumor", "tumor"]
    assert mirror.asked() == ["GSE9001_series_matrix.txt.gz"]


@pytest.mark.parametrize(
    ("expect", "problem"),
    [
        ("samples = 5", "4 samples, not 5"),
        ("deaths = 1", "0 deaths, not 1"),
        ("diagnosis = { tumor = 3 }", '1 samples with diagnosis "healthy", not 0'),
    ],
)
def test_a_cohort_that_is_not_as_expected_stops(series, folder, expect, problem):
    with pytest.raises(InputError, match=problem):
        Trial(folder, f"{CONFIG}expect = {{ {expect} }}").cohort()


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ('geo = "GSE1/../x"', "geo: this is not the name of a series"),
        ('geo = "GSM1"', "such as GSE26712"),
        ('arrayexpress = "E-MTAB-1?x"', "such as E-MTAB-386"),
        ('tcga = "OV\\"]}"', "such as TCGA-OV"),
        ('geo = "GSE1"\ntcga = "OV"', "a cohort has one source"),
        ('tcga = "OV"\nplatform = "GPL570"', "rnaseq, affymetrix or agilent"),
        ('expression = "m.csv"\nplatform = "GPL570"', "`platform` goes with"),
        ('geo = "GSE1"\nexpect.sample = 1', 'Did you mean "samples"'),
    ],
)
def test_mistaken_keys_are_refused_before_any_request(folder, keys, problem):
    with pytest.raises(InputError, match=problem):
        Trial(folder, f"[cohorts.c]\n{keys}")
