"""The steps that assemble the lines."""

from dataclasses import dataclass

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.studies.cell_lines.lines import line_samples, require_enough
from ov_assets.studies.cell_lines.settings import CellLineSettings
from ov_assets.studies.core import Dataset
from ov_assets.studies.core.samples import Training, validation_samples
from ov_assets.studies.results import Genes
from ov_assets.studies.shared.candidates import narrowed, shared_genes
from ov_assets.studies.shared.samples import labels_of
from ov_assets.studies.shared.scoring.rank_scaler import MIN_GENES


@dataclass(frozen=True, kw_only=True)
class Lines(Training):
    """``samples`` is as `line_samples` gives it."""

    @property
    def has_controls(self) -> bool:
        return not self.samples.is_positive.all()


def training_set(train: list[Cohort], settings: CellLineSettings) -> Lines:
    """The cohorts' samples on the genes that they all measure, with replicates, declared or found, as one line."""
    genes = shared_genes(train, MIN_GENES)
    data = line_samples(train, settings)
    samples, findings = data.samples, data.findings
    require_enough(samples, settings)
    if samples.is_positive.all():
        findings.append(_no_controls(train, settings))
    else:
        for stratum, rows in samples[~labels_of(samples).is_comparable].groupby("stratum", sort=False):
            message = f"{stratum} holds only {rows.truth.iloc[0]} lines. They are in the networks, but train nothing."
            findings.append(Finding("one_class_batch", "warning", message, rows.cohort.iloc[0]))
    return Lines.of(train, data, genes)


def _no_controls(train: list[Cohort], settings: CellLineSettings) -> Finding:
    """A warning only where `negative` may be misspelled."""
    diagnoses = pd.concat([cohort.samples.diagnosis for cohort in train]).dropna()
    others = diagnoses[
        ~diagnoses.str.casefold().isin([name.casefold() for name in settings.positive + settings.negative])
    ]
    reason = f'No line is "{settings.class_names[1]}"' if len(diagnoses) else "No sample has a diagnosis"
    message = f"{reason}, so there is no panel and no classifier."
    if others.empty:
        return Finding("no_controls", "info", message)
    return Finding(
        "no_controls", "warning", f"{message} If {listed(others.unique())} are controls, say so in `negative`."
    )


def candidate_genes(training_set: Lines, validation: list[Cohort]) -> Genes:
    """The genes that the panel may hold: those that the validation cohorts measure too, as long as enough remain."""
    genes, findings = narrowed(training_set.expression.columns, validation)
    return Genes(genes=list(genes), findings=findings)


def validation_set(train: list[Cohort], validation: list[Cohort], settings: CellLineSettings) -> Dataset:
    """The validation cohorts' samples of either class, less the lines that are in training too."""
    return validation_samples(line_samples([*train, *validation], settings), train)
