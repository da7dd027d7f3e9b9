"""The published models on public cohorts: agreement with their packages, limits on genes, and speed."""

import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Bench
from ov_assets.cohorts.assays.measurements import read_measurements
from ov_assets.cohorts.assembly import assemble_cohort
from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES
from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature
from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.score_entries import ScoreEntry
from ov_assets.studies.shared.published.catalogue import SHIPPED, VOTE, VOTERS, PublishedModel
from ov_assets.studies.shared.published.own_copies import find_model
from ov_assets.studies.shared.published.reference import require_transfer
from ov_assets.studies.shared.published.rules import Profiles
from ov_assets.studies.shared.published.scoring import score_cohort

CHECKED = ("E-MTAB-386", "GSE14764", "GSE51088")
TCGA, MULTISITE = "assays/TCGA-OV", "outcomes/GSE146965-multisite"
SUBTYPES = {"C4": "DIF", "C2": "IMR", "C1": "MES", "C5": "PRO"}
SUBTYPES |= {"C2_diffL": "DIF", "C1_immL": "IMR", "C4_mescL": "MES", "C3_profL": "PRO"}
OWN_COPIES = (
    "classifiers/ESTIMATE",
    "otta_spot=classifiers/OTTA-SPOT/coefficients.tsv",
    "riester=classifiers/Riester2014/survival.tsv",
    "hallmark=reference/gene-sets/hallmark_v7.1.gmt",
)
SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


def run(bench: Bench) -> None:
    _show("All models", _speed(bench))
    if not bench.data:
        print("\nThe rest is left out: it needs the public data.")
        return
    _show("Agreement with consensusOV", agreement(bench.data))
    _show("Agreement with TCGA's published subtypes", _in_tcga(bench.data))
    _show("Spearman's correlation with the purity from DNA", purities(bench.data))
    _show("Single patients against 30 others", _single_patients(bench.data, bench.sized(100, 2)))
    _show("With a random share of the model's genes", _dropping(bench.data, bench.sized(3, 1)))


def _show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


@cache
def cohort(data: Path, folder: str) -> Cohort:
    """As a project reads it."""
    files = {"expression": "expression", "samples": "clinical", "probes": "features"}
    paths = {key: str(path) for key, stem in files.items() for path in (data / folder).glob(f"{stem}.tsv*")}
    settings = CohortSettings.model_validate(paths)
    return assemble_cohort(data, folder, settings, read_measurements(data, folder, settings, packaged_nomenclature()))


def listed_samples(data: Path, name: str) -> tuple[Cohort, pd.DataFrame]:
    """A cohort's samples that consensusOV called, and its calls and margins."""
    calls = pd.read_csv(data / f"classifiers/consensusOV/reference_calls_{name}.tsv", sep="\t", index_col=0)
    calls = calls.rename(index=lambda it: it.removeprefix("GSE51088_"), columns=str.lower).replace(SUBTYPES)
    whole = cohort(data, f"cohorts/{name}")
    return replace(whole, expression=whole.expression.loc[calls.index], samples=whole.samples.loc[calls.index]), calls


def with_its_input(data: Path, name: str, samples: Cohort) -> Cohort:
    """Nearer to what consensusOV read: the probe that it chose for each gene, or the genes that this matrix lacks."""
    ids = samples.samples.index
    if (features := data / f"cohorts/{name}/features.tsv.gz").exists():
        chosen = pd.read_csv(features, sep="\t", index_col=0).query("best_probe")["EntrezGene.ID"]
        values = pd.read_csv(features.with_name("expression.tsv.gz"), sep="\t", index_col=0).loc[chosen.index, ids]
        return replace(samples, expression=values.set_axis(chosen.astype("str")).T)
    theirs = cohort(data, f"subtype-cohorts/{name}").expression.rename(index=lambda it: it.removeprefix(f"{name}_"))
    return replace(samples, expression=samples.expression.combine_first(theirs.loc[ids]).loc[ids])


def agreement(data: Path) -> pd.DataFrame:
    """The margins are consensusOV's own medians, where the calls differ and where they are the same."""
    rows = {}
    for name in CHECKED:
        samples, theirs = listed_samples(data, name)
        alike = with_its_input(data, name, samples)
        for model in VOTERS:
            is_same, again = (
                score_cohort(SHIPPED[model], it).main.call == theirs[f"{model}.subtypes"] for it in (samples, alike)
            )
            margins, genes = theirs[f"{model}.margins"], SHIPPED[model].weights.index.isin(samples.expression.columns)
            medians = margins[~is_same].median(), margins[is_same].median()
            rows[name, model] = genes.mean(), is_same.mean(), *medians, again.mean()
    return pd.DataFrame(rows, ["genes", "agreement", "margin if different", "margin if the same", "on its input"]).T


def _sheet(data: Path, folder: str) -> pd.DataFrame:
    return pd.read_csv(data / folder / "clinical.tsv", sep="\t", index_col=0)


def _in_tcga(data: Path) -> pd.DataFrame:
    theirs, rows = _sheet(data, TCGA).verhaak_subtype.dropna().str[:3].str.upper().replace("IMM", "IMR"), {}
    for model in (*VOTERS, VOTE):
        ours = score_cohort(SHIPPED[model], cohort(data, TCGA)).main.call.filter(theirs.index)
        rows[model] = len(ours), (ours == theirs[ours.index]).mean(), (ours == "unclear").mean()
    return pd.DataFrame(rows, ["patients", "agreement", "unclear"]).T


def purities(data: Path) -> pd.DataFrame:
    """ESTIMATE's score falls as purity rises, so its sign is turned."""
    rows = {}
    for folder, column in ((MULTISITE, "TumourCellularity_WES"), (TCGA, "purity")):
        from_dna, samples = _sheet(data, folder)[column], cohort(data, folder)
        ours, theirs = (score_cohort(it, samples).main.score for it in (SHIPPED["purity"], _own(data, OWN_COPIES[0])))
        count = from_dna.filter(ours.index).count()
        rows[folder] = count, ours.corr(from_dna, "spearman"), -theirs.corr(from_dna, "spearman")
    return pd.DataFrame(rows, ["samples", "purity", "estimate"]).T


def _own(data: Path, entry: str) -> PublishedModel:
    return find_model(ScoreEntry.of(entry), data, None, "")


def _single_patients(data: Path, draws: int) -> pd.DataFrame:
    """No result depends on another new sample, so all are scored at once. One of them tries the test of transfer."""
    rng, rows = np.random.default_rng(0), []
    for each in (*(listed_samples(data, name)[0] for name in CHECKED), cohort(data, TCGA)):
        values, count = each.expression, len(each.expression)
        for model in (SHIPPED[name] for name in VOTERS):
            assert model.rule
            whole = score_cohort(model, each).main.call
            for _ in range(draws):
                order = rng.permutation(count)
                profiles = Profiles(values, order < 30)
                is_same = (model.rule(profiles, model.weights).call == whole)[order >= 30]
                try:
                    require_transfer(model, values[order == 30], values[order < 30], each.name)
                    rows.append((each.name, model.name, is_same.mean(), 0))
                except InputError:
                    rows.append((each.name, model.name, is_same.mean(), 1))
    return pd.DataFrame(rows, columns=["cohort", "model", "same call", "refused"]).groupby(["model", "cohort"]).mean()


def _dropping(data: Path, draws: int) -> pd.DataFrame:
    """The share of calls that stay, or else the mean rank correlation of the outputs with those from all genes."""
    rng, rows = np.random.default_rng(0), []
    models = [it for it in SHIPPED.values() if it.rule and it.top in (None, 100)] + [
        _own(data, it) for it in OWN_COPIES
    ]
    for values in (listed_samples(data, "GSE14764")[0].expression, cohort(data, MULTISITE).expression):
        for model in models:
            assert model.rule
            genes, everyone = model.weights.dropna(how="all").index, np.ones(len(values), bool)
            measured, whole = genes.intersection(values.columns), model.rule(Profiles(values, everyone), model.weights)
            for share in (share for share in SHARES for _ in range(draws) if share * len(genes) < len(measured)):
                dropped = rng.permutation(measured)[round(share * len(genes)) :]
                part = model.rule(Profiles(values.drop(columns=dropped), everyone), model.weights)
                rows.append(
                    (model.name, share, _likeness(part, whole.filter([model.name]) if model.name in whole else whole))
                )
    return pd.DataFrame(rows, columns=["model", "share", "kept"]).pivot_table("kept", "model", "share", sort=False)


def _likeness(part: pd.DataFrame, whole: pd.DataFrame) -> float:
    if "call" in whole:
        return float((part.call == whole.call).mean())
    return float(part.loc[:, part.nunique() > 1].rank().corrwith(whole.rank()).mean())


def _speed(bench: Bench) -> pd.DataFrame:
    """Each as its asset scores a cohort: of simulated values, with the genes at their usual abundance."""
    from ov_assets.cohorts.genes.abundance import usual_abundance

    samples, genes = bench.sized(500, 30), bench.sized(20_000, 3000)
    levels = usual_abundance().nlargest(genes)
    noise = np.random.default_rng(0).normal(size=(samples, genes))
    values = pd.DataFrame(noise + levels.to_numpy(), columns=levels.index).rename(index=str)
    sheet = pd.DataFrame(index=values.index, columns=list(SAMPLE_DTYPES)).astype(SAMPLE_DTYPES)
    probes = pd.DataFrame({"probe": [], "gene": []}, dtype="str")
    simulated, times = Cohort("simulated", values, sheet.assign(patient_id=values.index), "log2", probes, []), {}
    for model in SHIPPED.values():
        start = time.process_time()
        assert score_cohort(model, simulated).rows().sample_id.nunique() == samples
        times[model.name] = time.process_time() - start
    return pd.DataFrame({f"CPU seconds, {samples:,} × {genes:,}": times | {"all": sum(times.values())}})
