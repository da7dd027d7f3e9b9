"""A planted truth, in many layouts, scales and codings. Only the truth will do, or a refusal that leads to it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ov_assets.cohorts.assays.measurements import read_measurements
from ov_assets.cohorts.genes.abundance import direction, usual_abundance
from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature
from ov_assets.errors import InputError
from ov_assets.methods.preprocessing.counts import log_cpm, tmm_factors
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.formats.qpcr.exports import usual_references
from ov_assets.sources.matrices import read_matrix
from ov_assets_tests.advice import advised, pasted
from ov_assets_tests.formats import load, write
from ov_assets_tests.rscript import run_r

SAMPLES = [f"OV{at}" for at in range(12)]
DEPTHS = np.resize([3, 1], len(SAMPLES))


def planted(rng, size):
    """Simulated log2 expression of real genes, around levels that follow their usual ones as another platform's do."""
    usual = usual_abundance().drop(usual_references(usual_abundance().index), errors="ignore")
    usual = usual[usual > 1].sample(size, random_state=rng)
    levels = usual + 3 + rng.normal(0, 1, size)
    return pd.DataFrame(levels.to_numpy()[:, None] + rng.normal(0, 0.6, (size, len(SAMPLES))), usual.index, SAMPLES)


def as_log_cpm(counts):
    values = counts.T.to_numpy(dtype=float)
    return pd.DataFrame(log_cpm(values, values.sum(axis=1) * tmm_factors(values)).T, counts.index, counts.columns)


def coded(logs, rng, coding):
    """What stands in the file, and the truth."""
    gaps = rng.random(logs.shape) < 0.03
    counts = logs * 0 + rng.poisson(2**logs * DEPTHS)
    estimated = counts + (rng.random(logs.shape) < 0.5) * rng.random(logs.shape).round(3)
    scaled = (counts + 1) * rng.uniform(0.9, 1.1, logs.shape)
    intensities = (2 ** (logs + 16)).round()
    is_faint = logs + rng.normal(0, 1, logs.shape) < logs.stack().quantile(0.15)
    cycles = pd.concat([36 - logs, pd.DataFrame(17.0, ["ACTB"], SAMPLES)])
    return {
        "log2": (logs, logs),
        "linear": (2**logs, logs),
        "z-scores": (z := logs.sub(logs.mean(axis=1), axis=0), z),
        "999": (logs.mask(gaps, 999), logs.mask(gaps)),
        "65535": (logs.mask(gaps, 65535), logs.mask(gaps)),
        "-99": (logs.mask(gaps, -99), logs.mask(gaps)),
        "linear, -9999": ((2**logs).mask(gaps, -9999), logs.mask(gaps)),
        "counts": (counts, as_log_cpm(counts)),
        "estimated counts": (estimated, as_log_cpm(estimated)),
        "scaled counts": (scaled, as_log_cpm(scaled)),
        "intensities": (intensities.mask(is_faint, 0), np.log2(intensities).mask(is_faint)),
        "log2 intensities": ((logs + 16).mask(is_faint, 0), (logs + 16).mask(is_faint)),
        "Ct": (cycles, 17 - cycles),
        "ΔCt": (15 - logs, logs - 15),
        "−ΔCt": (logs - 15, logs - 15),
        "2^−ΔCt": (2 ** (logs - 13), logs - 13),
    }[coding]


CODINGS = ["log2", "linear", "z-scores", "999", "-99", "linear, -9999", "counts", "estimated counts", "scaled counts"]
CODINGS += ["65535", "intensities", "log2 intensities", "Ct", "ΔCt", "−ΔCt", "2^−ΔCt"]
AMBIGUOUS = {"ΔCt", "scaled counts", "log2 intensities"}


def laid_out(values, layout):
    values = values.rename_axis(index="gene", columns="sample")
    return {
        "genes in rows": values,
        "no corner": values.rename_axis(index=None),
        "samples in rows": values.T.rename_axis(index=None),
        "fields first": values.T.assign(site="ovary", age=61)[["age", "site", *values.index]],
        "long": values.stack().rename("value").to_frame(),
        "annotated": values.assign(Description="a gene", Average=values.mean(axis=1), padj=0.5),
    }[layout]


LAYOUTS = ["genes in rows", "no corner", "samples in rows", "fields first", "long", "annotated"]


@pytest.mark.parametrize("coding", CODINGS)
@settings(max_examples=8)
@given(
    seed=st.integers(0, 999),
    size=st.sampled_from([24, 60, 400]),
    layout=st.sampled_from(LAYOUTS),
    style=st.sampled_from([(",", "."), ("\t", "."), (";", ",")]),
)
def test_a_planted_truth_is_read_or_refused_with_a_line_that_reads_it(
    tmp_path_factory, coding, seed, size, layout, style
):
    folder, rng = tmp_path_factory.mktemp("planted"), np.random.default_rng(seed)
    written, truth = coded(planted(rng, size), rng, coding)
    text = laid_out(written, layout).to_csv(sep=style[0], decimal=style[1])
    declared = CohortSettings(expression=write(folder, "m.txt", text))

    def is_true(keys):
        found = read_measurements(folder, "lab", keys, packaged_nomenclature()).expression.T
        expected = truth.dropna(how="all")
        return found.shape == expected.shape and np.allclose(
            found.loc[expected.index, SAMPLES], expected, equal_nan=True
        )

    try:
        readings, is_right = [declared], [is_true(declared)]
    except InputError as refusal:
        if coding not in AMBIGUOUS:
            raise
        readings = [pasted(declared, refusal, at) for at in range(len(advised(refusal)))]
        is_right = list(map(is_true, readings))
    assert sum(is_right) == 1, readings


@pytest.mark.parametrize("name", ["tumor_normal", "unnormalized", "signaling_genes", "ribosomal_proteins"])
def test_a_word_in_a_files_name_does_not_outweigh_its_values(tmp_path, name):
    rng = np.random.default_rng(0)
    written, truth = coded(planted(rng, 400) - 4, rng, "estimated counts")
    found = load(tmp_path, expression=write(tmp_path, f"{name}.tsv", written)).expression
    np.testing.assert_allclose(found.T, truth)


def test_a_panel_of_counts_gives_a_null_gene_no_signal_from_depth(tmp_path):
    rng = np.random.default_rng(1)
    means = 2 ** rng.uniform(5, 11, (20, 1)) * np.repeat([3, 1], 30)
    counts = pd.DataFrame(rng.poisson(means * 2 ** rng.normal(0, 0.4, means.shape))).rename(index="g{}".format)
    values = load(tmp_path, expression=write(tmp_path, "m.tsv", counts.add_prefix("S").rename_axis("gene"))).expression
    assert (values[:30].mean() - values[30:].mean()).abs().max() < 0.35


@pytest.mark.parametrize("name", ["GSE165897-pseudobulk", "GSE158508-platelets"])
def test_real_counts_equal_edgers_log_cpm(reference_data, tmp_path, name):
    path = reference_data / "outcomes" / name / "expression.tsv.gz"
    code = f"""counts <- as.matrix(read.delim("{path}", row.names = 1, check.names = FALSE))
               values <- edgeR::cpm(edgeR::calcNormFactors(edgeR::DGEList(counts)), log = TRUE)
               data.frame(values[seq(1, nrow(counts), 40), ])"""
    expected = run_r(tmp_path, code)
    found = read_measurements(tmp_path, "lab", CohortSettings(expression=str(path)), packaged_nomenclature())
    symbols = expected.rename(dict(zip(found.probes.probe, found.probes.gene, strict=True))).index
    np.testing.assert_allclose(found.expression[symbols].T, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("cohort", "runs"),
    [("outcomes/GSE30009", 1), ("outcomes/GSE6822", 1), ("assays/TCGA-OV", 1), ("cohorts/GSE8842", 0)],
)
def test_real_profiles_run_with_the_usual_abundances_and_their_negatives_against(reference_data, cohort, runs):
    matrix = read_matrix(reference_data / cohort, "expression.tsv.gz")
    assert (direction(matrix), direction(-matrix)) == (runs, -runs)


@pytest.mark.parametrize(("ids", "kind"), [("P{:05}-2", "protein"), ("P{:05}_at", "rna")])
def test_uniprot_ids_say_that_proteins_were_measured(tmp_path, ids, kind):
    values = planted(np.random.default_rng(0), 20).set_axis(map(ids.format, range(20)))
    assert load(tmp_path, expression=write(tmp_path, "m.tsv", values)).type == kind
