"""The cell lines of the study: their expression, matched to a drug screen and split into three groups."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.cell_line_names import from_ovary, line_key, match_lines
from ov_assets.cohorts.clinical.filters import matching
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.sources.formats.drug_response import DrugResponse, read_drug_response
from ov_assets.studies.core import Dataset, Ordinal
from ov_assets.studies.core.dataset import EXPRESSION
from ov_assets.studies.references import StudyFile
from ov_assets.studies.response.settings import GROUPS, ResponseSettings
from ov_assets.studies.shared.patients import each_left_out, patient_codes, strata_of

MIN_LINES = 4
"""In each group: when a fold has taken some, leave-one-out still needs two."""

RESPONSE = Ordinal("response", tuple((group,) for group in GROUPS))

_MANY_LINES = 80
_ALL = 1000
_UNMET = "it does not meet the study's `where`"


@dataclass(frozen=True, kw_only=True)
class Lines(Dataset):
    """A sample is a line, with the mean expression of its replicates. Related lines are one ``patient``.

    Its outcome is `RESPONSE`, whose ``value`` is the line's sensitivity. A line ``is_evaluated`` unless the study
    learns from all tissues and it is not ovarian.

    Attributes:
        columns: The ``feature`` and ``gene`` of each column of the expression. A gene may have one for each probe.
    """

    columns: pd.DataFrame


def cell_lines(train: list[Cohort], drug_response_file: StudyFile, settings: ResponseSettings) -> Lines:
    """The lines that have both expression and a response to the drug, in groups of low, medium and high response."""
    path = drug_response_file.path
    screen = read_screen(drug_response_file, settings)
    parts, notes = zip(*(_matched(cohort, screen, path, settings) for cohort in train), strict=True)
    samples, findings = pd.concat(parts, ignore_index=True), [each for part in notes for each in part]
    samples["patient"] = patient_codes(samples, train)
    is_repeat = samples.cohort != samples.groupby(samples.cell_line.map(line_key)).cohort.transform("first")
    findings += each_left_out(samples[is_repeat], "its line is in an earlier training cohort")
    samples = samples[~is_repeat]

    lines = samples.drop_duplicates(["cohort", "cell_line"]).reset_index(drop=True)
    sign = 1 if screen.measure.sensitive == "higher" else -1
    sensitivity = sign * (np.log(lines.value) if screen.measure.is_concentration else lines.value)
    if settings.tissues:
        _require_both_kinds(lines)
    own = sign * lines.value[lines.is_evaluated].to_numpy()
    low, high = sorted(sign * np.array(settings.cutoffs)) if settings.cutoffs else thirds(own)
    lines["group"] = (sign * lines.value >= low).astype(int) + (sign * lines.value > high)
    _require_enough(evaluated := lines[lines.is_evaluated], screen, path)
    findings += _about_groups(evaluated, screen, sorted([sign * low, sign * high]), samples.is_evaluated.sum())

    expression, features = _merged(train, samples)
    groups = evaluated[["cohort", "sample_id", "cell_line", "value"]].assign(
        drug=screen.drug,
        measure=screen.column,
        sensitive=screen.measure.sensitive,
        response=np.take(GROUPS, evaluated.group),
    )
    return Lines(
        samples=lines.assign(value=sensitivity, truth=RESPONSE.truth),
        assays={EXPRESSION: expression},
        y_columns=[*RESPONSE.columns, *["is_evaluated"] * bool(settings.tissues)],
        columns=features,
        tables={"response_groups": groups},
        findings=screen.findings + findings,
    )


def read_screen(file: StudyFile, settings: ResponseSettings) -> DrugResponse:
    keys = settings.model_dump(include={"drug", "measure", "sensitive", "screen_rows", "missing_response"})
    return read_drug_response(file.root, file.path, **keys)


def thirds(values: np.ndarray) -> tuple[float, float]:
    """Cut-offs for three groups that are as equal as ties allow. A line that is left over goes to the lowest."""
    levels, counts = np.unique(values, return_counts=True)
    below, between = np.cumsum(counts)[:-1], (levels[:-1] + levels[1:]) / 2
    if len(levels) < 3:
        return levels[0], levels[-1]

    def unevenness(cuts: tuple[int, int]) -> tuple[int, int, int]:
        first, second = below[cuts[0]], below[cuts[1]]
        return first**2 + (second - first) ** 2 + (len(values) - second) ** 2, -first, -second

    first, second = min(combinations(range(len(below)), 2), key=unevenness)
    return between[first], between[second]


def _matched(
    cohort: Cohort, screen: DrugResponse, path: str, settings: ResponseSettings
) -> tuple[pd.DataFrame, list[Finding]]:
    """The samples whose line is in the screen, in the order of their lines."""
    sheet = cohort.samples.reset_index().assign(cohort=cohort.name)
    meets = matching(cohort.samples, settings.where, "ov.toml, the study's where") if settings.where else False
    # A condition that no line meets is about the patients.
    sheet["meets"] = meets if (has_condition := np.any(meets)) else True
    findings = []
    if not settings.tissues:
        sheet, findings = sheet[sheet.meets], each_left_out(sheet[~sheet.meets], _UNMET)

    def found(ours: pd.Series, theirs: pd.Series) -> pd.Series:
        return ours.map(line_key).isin(set(map(line_key, theirs.unique())) - {""})

    def ids(names: pd.Series) -> pd.Series:
        # Lines of one patient share a patient_id, as replicates do, but each is in the screen under its own name.
        is_own = found(sheet.sample_id, names) & (sheet.sample_id.map(line_key) != sheet.patient_id.map(line_key))
        return sheet.sample_id.where(is_own, sheet.patient_id)

    aliases = [sheet.sample_id.map(column).fillna("") for _, column in cohort.line_aliases.items()]
    namings = [(ids(names), names) for _, names in screen.names.items()]
    namings += [(own, names) for own in aliases for _, names in screen.names.items()]
    own, names = max(namings, key=lambda pair: found(*pair).sum())
    sheet = sheet.assign(cell_line=own.map(match_lines(own, names, f'cohort "{cohort.name}"', path)))
    matched = sheet.dropna(subset="cell_line").sort_values(["cell_line", "sample_id"])
    if matched.cell_line.nunique() < 2 * MIN_LINES:
        raise InputError(
            f'Only {matched.cell_line.nunique()} lines of cohort "{cohort.name}" have a response to {screen.drug}. It '
            f"has {listed(own.unique())}; {path} has {listed(names.unique())}. Lines are matched by sample_id, "
            "patient_id or CellLineName. `train` takes cohorts of cell lines, and `validate` those of patients."
        )
    is_log = screen.measure.is_concentration
    means = (np.log(screen.values) if is_log else screen.values).groupby(names).mean()
    # Rounding undoes that of the logarithm, which could move a value across a cut-off.
    values = matched.cell_line.map(np.exp(means) if is_log else means).map(lambda value: float(f"{value:.12g}"))
    findings += each_left_out(sheet.drop(matched.index), f"{path} has no response of that line to {screen.drug}")
    # A line that was missed for its spelling is most likely of a tissue that the others have.
    tissues = {name.partition("_")[2] for name in matched.cell_line}
    others = sorted(means.index.difference(matched.cell_line), key=lambda name: name.partition("_")[2] not in tissues)
    unmatched = {
        f"of {cohort.name} have no response": own.drop(matched.index).unique(),
        "of the screen have no expression": others,
    }
    findings += [
        Finding("unmatched_lines", "info", f"{len(rest):,} lines {how}: {listed(rest, most)}.", cohort.name)
        for (how, rest), most in zip(unmatched.items(), (_ALL, 12), strict=True)
        if len(rest)
    ]
    matched = matched.assign(value=values, stratum=strata_of(cohort.name, matched.batch), is_evaluated=True)
    if settings.tissues:
        in_screen = from_ovary(pd.Index(matched.cell_line), [])
        is_ovarian = matched.sample_id.isin(cohort.from_ovary) | matched.cell_line.isin(in_screen)
        findings += each_left_out(matched[is_unmet := is_ovarian & ~matched.meets], _UNMET)
        matched = matched.assign(is_evaluated=is_ovarian if is_ovarian.any() else matched.meets & has_condition)[
            ~is_unmet
        ]
    rows = matched[["cohort", "sample_id", "batch", "cell_line", "value", "stratum", "is_evaluated"]]
    return rows.assign(patient=matched.patient_id.str.casefold(), is_relative=cohort.scale == "relative"), findings


def _sizes(lines: pd.DataFrame) -> str:
    return ", ".join(f"{(lines.group == group).sum()} {name}" for group, name in enumerate(GROUPS))


def _require_both_kinds(lines: pd.DataFrame) -> None:
    if not lines.is_evaluated.any():
        raise InputError(
            f'With tissues = "all" the model is evaluated on the ovarian lines, and none of the {len(lines):,} is '
            'known to be one. Give the cohort a sheet with a column "tissue" that says "ovary" for them, or pick them '
            "with the study's `where`."
        )
    if lines.patient.isin(lines.patient[lines.is_evaluated]).all():
        raise InputError(
            f'With tissues = "all" the model learns from other tissues too, but all {len(lines):,} lines are ovarian. '
            'Give the cohort every line: write ccle = "all", or take out its `where`. Or take out `tissues`.'
        )


def _require_enough(lines: pd.DataFrame, screen: DrugResponse, path: str) -> None:
    if lines.groupby("group").patient.nunique().reindex(range(3), fill_value=0).min() < MIN_LINES:
        raise InputError(
            f"Each group of response needs {MIN_LINES} unrelated lines, and the lines are {_sizes(lines)}. Their "
            f'"{screen.column}" in {path} has {lines.value.nunique()} distinct values, from {lines.value.min():.4g} to '
            f"{lines.value.max():.4g}. Add lines, or change `cutoffs` or `measure`."
        )
    if (lines.groupby("stratum").group.nunique() == 1).all():
        counts = listed(f"{stratum} ({_sizes(part)})" for stratum, part in lines.groupby("stratum"))
        raise InputError(f"Batch is confounded with response: {counts}. Add a batch with lines of several groups.")


def _about_groups(lines: pd.DataFrame, screen: DrugResponse, cutoffs: list[float], samples: int) -> list[Finding]:
    message = (
        f"The {len(lines)} lines are {_sizes(lines)} in response, with cut-offs at {cutoffs[0]:.4g} and "
        f'{cutoffs[1]:.4g} of "{screen.column}". {screen.measure.sensitive.capitalize()} values are more sensitive.'
    )
    findings = [Finding("response_groups", "info", message)]
    if samples > len(lines):
        findings.append(Finding("replicates", "info", f"{samples} samples were averaged into {len(lines)} lines."))
    for _, related in lines[lines.patient.duplicated(keep=False)].groupby("patient"):
        message = f"{listed(related.cell_line)} are related, by patient_id or by profile, and share their fold."
        findings.append(Finding("replicates", "info", message, related.cohort.iloc[0]))
    if len(lines) > _MANY_LINES:
        message = (
            f"With {len(lines)} lines the search may take hours. Keep one tissue with the cohort's `where`, or lower "
            "`population`, `permutations` and `random_panels`."
        )
        findings.append(Finding("many_lines", "warning", message))
    return findings


def _merged(train: list[Cohort], samples: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Genes stand for themselves, unless every cohort has the same probes of them."""
    train = [cohort for cohort in train if cohort.name in set(samples.cohort)]
    genes = set.intersection(*(set(cohort.expression.columns) for cohort in train))
    probes = set.intersection(*(set(cohort.by_probe.expression.columns) for cohort in train))
    gene_of = {probe: gene for probe, gene in train[0].probes.to_numpy() if probe in probes and gene in genes}
    gene_of |= {gene: gene for gene in genes - set(gene_of.values())}
    features = pd.DataFrame(sorted(gene_of.items()), columns=["feature", "gene"], dtype="str")
    parts = []
    for cohort in train:
        rows = samples[samples.cohort == cohort.name]
        values = cohort.with_probes().loc[rows.sample_id, features.feature]
        parts.append(values.groupby(rows.cell_line.to_numpy(), sort=False).mean())
    return pd.concat(parts), features
