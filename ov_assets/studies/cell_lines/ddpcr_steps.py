"""Droplet digital PCR of some genes, and its agreement with the lines' expression."""

import re

import numpy as np
import pandas as pd

from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.cohorts.genes.symbols import as_measured
from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.sources.formats.ddpcr import read_ddpcr
from ov_assets.studies.cell_lines.data_steps import Lines
from ov_assets.studies.cell_lines.names import lines_named
from ov_assets.studies.cell_lines.settings import CellLineSettings
from ov_assets.studies.references import StudyFile
from ov_assets.studies.results import Results

_NANOLITRES = (0.85, 0.91)
"""A droplet's volume in Bio-Rad's software: now, and in early QuantaSoft."""
_PLAUSIBLE_NANOLITRES = (0.6, 1.1)
_FEW_DROPLETS, _STRAY_DROPLETS = 10_000, 2
_FEWEST_LINES, _MOST_DRAWN = 3, 12
_DYE = re.compile(r"[\W_]+(FAM|HEX|VIC|ROX|Cy5(\.5)?|EvaGreen)\)?$", re.IGNORECASE)


def ddpcr(
    training_set: Lines, ddpcr_file: StudyFile, settings: CellLineSettings, gene_names: Nomenclature | None = None
) -> Results:
    """Each well's concentration with its Poisson interval, from the droplet counts."""
    from ov_assets.methods.preprocessing.droplets import concentrations

    wells, genes = read_ddpcr(ddpcr_file.root, ddpcr_file.path), training_set.expression.columns
    volumes = {plate: settings.droplet_volume or _volume(rows) for plate, rows in wells.groupby("plate")}
    wells["nanolitres"] = wells.plate.map(volumes)
    wells = wells.join(concentrations(*(wells[each].to_numpy() for each in ("positives", "droplets", "nanolitres"))))
    lines = lines_named(training_set.samples, list(wells["sample"][~wells.is_blank].unique()), ddpcr_file.path)
    targets = [_DYE.sub("", target) for target in wells.target]
    named = pd.Index(as_measured(targets, [genes], gene_names))
    wells = wells.assign(line=wells["sample"].map(lines.get).astype("str"), gene=named.where(named.isin(genes)))

    names, is_sample = wells.plate + " " + wells.well, ~wells.is_blank
    faults = {
        ("ddpcr_wells", f"have under {_FEW_DROPLETS:,} droplets"): names[wells.droplets < _FEW_DROPLETS],
        ("ddpcr_wells", "have no empty droplet, and so only a lower limit"): names[wells.positives == wells.droplets],
        ("ddpcr_wells", "have no template, yet positive droplets"): names[
            ~is_sample & (wells.positives > _STRAY_DROPLETS)
        ],
        ("ddpcr_wells", "differ by over 2% from the instrument's concentration"): names[
            (wells.concentration - wells.reported).abs() > 0.02 * wells.reported + 0.05
        ],
        ("ddpcr_names", "are of no line or sample of the study"): wells["sample"][is_sample & wells.line.isna()],
        ("ddpcr_names", "are of no measured gene"): wells.target[wells.gene.isna() & ~wells.is_reference],
    }
    findings = [
        Finding(kind, "warning", f"Some ddPCR wells {fault}: {listed(these.unique())}.")
        for (kind, fault), these in faults.items()
        if len(these)
    ]
    return Results(tables={"ddpcr": wells}, findings=findings)


def _volume(wells: pd.DataFrame) -> float:
    """No export states it, but it follows from the counts and the concentrations, which may be rounded."""
    usable = wells[(wells.reported > 0) & (wells.positives < wells.droplets)]
    implied = (-1000 * np.log1p(-usable.positives / usable.droplets) / usable.reported).median()
    if not _PLAUSIBLE_NANOLITRES[0] < implied < _PLAUSIBLE_NANOLITRES[1]:
        return _NANOLITRES[0]
    return next((volume for volume in _NANOLITRES if abs(implied / volume - 1) < 0.01), round(implied, 4))


def ddpcr_agreement(training_set: Lines, ddpcr: Results) -> Results:
    """Each gene's correlation between ddPCR and expression over the lines, and its fold change by both."""
    from scipy.stats import pearsonr, spearmanr

    from ov_assets.reports.figures.expression.agreement import agreement_plot

    wells, samples = ddpcr.table("ddpcr").dropna(subset=["line", "concentration"]), training_set.samples
    classes = samples.groupby("line")[["truth", "is_positive"]].first()
    rows, panels = [], {}
    for gene, own in wells[~wells.is_reference].groupby("gene", sort=False):
        lines = _by_line(own, wells[wells.is_reference]).join(classes)
        lines = lines.assign(x=training_set.expression[gene].groupby(samples.line).mean(), kind=lines.truth).dropna()
        means = lines.groupby("is_positive")[["y", "x"]].mean().reindex([True, False])
        row = {"gene": gene, "n": len(lines), "reference": lines.reference.max()}
        row |= dict(zip(("ddpcr_log2_fc", "expression_log2_fc"), means.iloc[0] - means.iloc[1], strict=True))
        if len(lines) >= _FEWEST_LINES and lines[["x", "y"]].std().min() > 1e-9:
            test = pearsonr(lines.x, lines.y)
            row |= dict(zip(("ci_low", "ci_high"), test.confidence_interval(), strict=True))
            row |= {"r": test.statistic, "p_value": test.pvalue, "rho": spearmanr(lines.x, lines.y).statistic}
            ylabel = "ddPCR, log2 of ratio" if row["reference"] else "ddPCR, log2 copies/µL"
            panels[f"{gene}: r = {test.statistic:.2f} (n = {len(lines)})"] = lines.assign(ylabel=ylabel)
        rows.append(row)
    columns = [
        "gene",
        "n",
        "reference",
        "r",
        "ci_low",
        "ci_high",
        "p_value",
        "rho",
        "ddpcr_log2_fc",
        "expression_log2_fc",
    ]
    shown = dict(list(panels.items())[:_MOST_DRAWN])
    return Results(
        tables={"ddpcr_agreement": pd.DataFrame(rows, columns=columns)},
        pictures={"ddpcr": agreement_plot(shown, "Expression, log2")} if shown else {},
    )


def _by_line(wells: pd.DataFrame, references: pd.DataFrame) -> pd.DataFrame:
    """``y``, ``low`` and ``high`` on log2: one gene's pooled droplets, over those of the lines' reference targets."""
    own, shared = _pooled(wells), references.groupby("target").filter(lambda rows: wells.line.isin(rows.line).all())
    pooled = [_pooled(rows).loc[own.index] for _, rows in shared.groupby("target")]
    if not pooled:
        return own.assign(reference="")
    y = own.y - np.mean([each.y for each in pooled], axis=0)
    noise = np.linalg.norm([(each.high - each.low) / 2 for each in pooled], axis=0) / len(pooled)
    ends = {"low": y - np.hypot(own.y - own.low, noise), "high": y + np.hypot(own.high - own.y, noise)}
    return pd.DataFrame({"y": y, **ends, "reference": ", ".join(sorted(shared.target.unique()))})


def _pooled(wells: pd.DataFrame) -> pd.DataFrame:
    """A line without a positive droplet is given half of one, so that it has a logarithm."""
    from ov_assets.methods.preprocessing.droplets import concentrations

    sums = wells.groupby("line").agg({"positives": "sum", "droplets": "sum", "nanolitres": "mean"})
    pooled = concentrations(
        sums.positives.to_numpy(float).clip(0.5), sums.droplets.to_numpy(), sums.nanolitres.to_numpy()
    )
    return np.log2(pooled).set_axis(["y", "low", "high"], axis=1).set_axis(sums.index)
