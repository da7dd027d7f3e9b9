"""Which samples are one cell line, and what it is called."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.cell_line_names import match_lines
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.studies.cell_lines.settings import CellLineSettings
from ov_assets.studies.core import Dataset
from ov_assets.studies.core.samples import labelled_samples
from ov_assets.studies.shared.patients import joined
from ov_assets.studies.shared.samples import MIN_PATIENTS, can_train, class_counts, labels_of

_GAP = r"(?:\s*[_.:#/-]\s*|\s+)"
_REPLICATE_NUMBER = re.compile(rf"(?:{_GAP}?rep(?:licate)?{_GAP}?|{_GAP}r?)(?:\d{{1,2}}|[a-h])$", re.IGNORECASE)
_SERIAL_NAME = re.compile(r"(s|x|p|c|l|n|t|sample|line|cancer|tumou?r|control|ctrl|normal)?[\W_]*\d+(\W|_|$).*", re.I)
"""Names that two laboratories give to different lines."""
_ENOUGH_TO_CENTRE = 3


def line_samples(cohorts: Sequence[Cohort], settings: CellLineSettings) -> Dataset:
    """`labelled_samples` whose ``patient`` is the cell line, with three more columns.

    ``alias`` is what the sample's line may be called in other files. ``line`` is one name for all of a line's samples,
    and ``node`` is the sample id, after its cohort if two cohorts have it.
    """
    if not any(cohort.samples.diagnosis.notna().any() for cohort in cohorts):
        cohorts = [replace(each, samples=each.samples.assign(diagnosis=settings.positive[0])) for each in cohorts]
    data = labelled_samples(cohorts, settings)
    samples = data.samples.assign(alias="", is_declared=False)
    for cohort in cohorts:
        rows = samples[samples.cohort == cohort.name]
        declared = cohort.samples.patient_id[rows.sample_id].astype("str").set_axis(rows.index)
        samples.loc[rows.index, ["alias", "is_declared"]] = rows.assign(
            alias=declared, is_declared=declared != rows.sample_id
        )
        if settings.find_replicates and len(cohort.expression.columns):
            samples["patient"] = joined(samples.patient, _by_profile(samples.loc[rows.index], cohort))
    samples["alias"] = _aliases(samples)
    samples["patient"] = joined(samples.patient, _by_name(samples))

    is_shared = samples.sample_id.duplicated(keep=False)
    samples["node"] = samples.sample_id.mask(is_shared, samples.cohort + "/" + samples.sample_id)
    by_line = samples.groupby(["patient", "is_positive"], sort=False)
    others = by_line.alias.transform(lambda names: names.str.casefold().nunique()).astype(int) - 1
    names = by_line.alias.transform("first") + (" (+" + others.astype("str") + ")").where(others > 0, "")
    is_taken = by_line.ngroup().groupby(names).transform("nunique") > 1
    samples["line"] = names.mask(is_taken, names + " (" + by_line.node.transform("first") + ")")
    for line, rows in samples.groupby("line", sort=False):
        if len(rows) > 1 and not (rows.is_declared.all() and rows.alias.str.casefold().nunique() == 1):
            message = f"{listed(rows.node, 8)} were found to be replicates, and count as one line, {line}."
            data.findings.append(Finding("replicates", "info", message, rows.cohort.iloc[0], rows.sample_id.iloc[0]))
    return replace(data, samples=samples.drop(columns="is_declared"))


def _by_profile(samples: pd.DataFrame, cohort: Cohort) -> list[pd.Index]:
    """Sets of replicates among a cohort's samples for which the sheet names no line."""
    from ov_assets.methods.preprocessing.replicates import replicate_sets

    if samples.is_declared.all():
        return []
    values = cohort.expression.loc[samples.sample_id].set_axis(samples.index)
    codes = replicate_sets(centred(values, samples, np.full(len(samples), True)).to_numpy(), samples.truth.to_numpy())
    # A sample that others name as their line is declared too, though its two ids are the same.
    is_open = ~samples.alias.isin(samples.alias[samples.is_declared]).to_numpy()
    return list(samples[is_open].groupby(codes[is_open]).groups.values())


def _by_name(samples: pd.DataFrame) -> list[pd.Index]:
    """Sets of samples whose line is in two cohorts, under any spelling."""
    named = samples[[not _SERIAL_NAME.fullmatch(alias) for alias in samples.alias]]
    sets = []
    for (first, ours), (second, theirs) in combinations(named.groupby("cohort"), 2):
        for one, other in match_lines(ours.alias, theirs.alias, f'cohort "{first}"', f'cohort "{second}"').items():
            sets.append(ours.index[ours.alias == one].append(theirs.index[theirs.alias == other]))
    return sets


def _aliases(samples: pd.DataFrame) -> pd.Series:
    """Replicates that were found lose their numbers, if what remains is theirs alone: SKOV3_1 and SKOV3_2 are SKOV3."""
    stems = samples.alias.map(lambda alias: _REPLICATE_NUMBER.sub("", alias))
    of_line, of_stem = (
        stems.groupby([samples.cohort, samples.patient]),
        samples.patient.groupby([samples.cohort, stems]),
    )
    is_own = (of_line.transform("nunique") == 1) & (of_stem.transform("nunique") == 1) & (of_line.transform("size") > 1)
    return stems.where(is_own & ~samples.is_declared & (stems != ""), samples.alias)


def centred(values: pd.DataFrame, samples: pd.DataFrame, is_reference: np.ndarray) -> pd.DataFrame:
    """Each gene less its mean in the reference lines of the sample's batch, or of all if the batch has too few.

    A missing value becomes zero.
    """

    def mean(rows: np.ndarray) -> np.ndarray:
        return np.asarray(values[rows].groupby(samples.patient[rows]).mean().mean())

    result = values.to_numpy() - mean(is_reference)
    batches = centred_batches(samples, is_reference)
    for batch in np.unique(batches[batches != ""]):
        inside = batches == batch
        result[inside] = values.to_numpy()[inside] - mean(inside & is_reference)
    return pd.DataFrame(np.nan_to_num(result), values.index, values.columns, copy=False)


def centred_batches(samples: pd.DataFrame, is_reference: np.ndarray) -> np.ndarray:
    """Each sample's batch if `centred` takes that batch's own mean away, and else an empty string."""
    lines = samples.patient.where(is_reference).groupby(samples.stratum).transform("nunique")
    return samples.stratum.where((lines >= _ENOUGH_TO_CENTRE) & (samples.stratum.nunique() > 1), "").to_numpy(str)


def require_enough(samples: pd.DataFrame, settings: CellLineSettings) -> None:
    """Of lines for the networks and, if there are controls, for folds that keep each line together."""
    positive, negative = settings.class_names
    census = class_counts(samples.drop_duplicates(["stratum", "line"]))
    found = " If replicates were found wrongly, write find_replicates = false in the study." * settings.find_replicates
    if samples.is_positive.all():
        if samples.line.nunique() < MIN_PATIENTS:
            raise InputError(f"A network needs at least {MIN_PATIENTS} cell lines, and the lines are {census}.{found}")
    elif samples.is_positive.any() and not labels_of(samples).is_comparable.any():
        raise InputError(
            f"Batch is confounded with class: the lines are {census}. A difference between the classes cannot be told "
            "from one between cohorts or batches. Add a cohort or batch that holds both classes."
        )
    elif not can_train(labels_of(samples)):
        raise InputError(
            f"Folds that keep replicates together need at least {MIN_PATIENTS} cell lines of each class, "
            f'"{positive}" and "{negative}", in cohorts and batches that hold both. The lines are {census}; replicates '
            f"count once. Add lines, or leave the controls out with `where` to get the networks alone.{found}"
        )
