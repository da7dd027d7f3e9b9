"""The lines' mutations and copy number, and how they fall into the groups."""

from itertools import product

import numpy as np
import pandas as pd

from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.cohorts.genes.symbols import approved_names, as_measured
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.differential.linear_models import benjamini_hochberg
from ov_assets.sources.formats.alterations import NoLines, Profile, read_alterations
from ov_assets.sources.formats.variants import ASSAY_OF, COPY_NUMBER, MUTATION, UNKNOWN, WILD_TYPE
from ov_assets.studies.cell_lines.data_steps import Lines
from ov_assets.studies.cell_lines.names import lines_named
from ov_assets.studies.cell_lines.network_steps import MOST_DESCRIBED, Groups
from ov_assets.studies.cell_lines.settings import CellLineSettings
from ov_assets.studies.references import StudyFile
from ov_assets.studies.results import Results

DRIVERS = "TP53 BRCA1 BRCA2 ARID1A PIK3CA PTEN AKT1 KRAS ERBB2 MYC CDK12 ATM CTNNB1 APC KMT2D RB1"
"""The genes by which the paper describes its groups."""
_GENES_SHOWN = 25


def alterations(
    training_set: Lines,
    alterations_file: StudyFile,
    settings: CellLineSettings,
    alterations_2_file: StudyFile | None = None,
    alterations_3_file: StudyFile | None = None,
    gene_names: Nomenclature | None = None,
) -> Results:
    """Whether each cancer line is altered, wild type or unknown, in genes chosen without regard to its group."""
    samples = training_set.samples[training_set.samples.is_positive]
    lines, profiles = pd.Index(samples.line.unique()), []
    for file in filter(None, (alterations_file, alterations_2_file, alterations_3_file)):
        try:
            profiles += read_alterations(file.root, file.path, lambda names, path: lines_named(samples, names, path))
        except NoLines as error:
            mend = "Give each sample its line's name as `patient_id` in the sample sheet."
            raise InputError(f"{error} The study's lines are {listed(lines)}. {mend}") from None
    written = [gene for each in profiles for known in each.known.values() for gene in known.index]
    approved = dict(zip(written, approved_names(written, gene_names), strict=True))
    findings = [finding for profile in profiles for finding in profile.findings]
    profiles = [_renamed(profile, approved) for profile in profiles]
    events = pd.concat([profile.events for profile in profiles]).astype("str")
    events = events.assign(assay=events.kind.map(ASSAY_OF), gravity=events.kind.map(list(ASSAY_OF).index))
    covered = pd.Index([gene for each in profiles for known in each.known.values() for gene in known.index]).unique()
    if settings.alteration_genes:
        genes = pd.Index(as_measured(settings.alteration_genes, [covered], gene_names)).unique()
    else:
        genes = _most_telling(events, covered)

    parts = []
    for assay in (MUTATION, COPY_NUMBER):
        if tables := [profile.known[assay] for profile in profiles if assay in profile.known]:
            is_known = np.any([table.reindex(index=genes, columns=lines, fill_value=False) for table in tables], axis=0)
            kinds = pd.DataFrame(np.where(is_known, WILD_TYPE, UNKNOWN), genes, lines).stack()
            parts.append(kinds.rename_axis(["gene", "line"]).reset_index(name="kind").assign(assay=assay))
            if len(absent := lines[~is_known.any(axis=0)]):
                message = (
                    f"No {assay} data for {len(absent)} of {len(lines)} lines, which stay unknown: {listed(absent)}."
                )
                findings.append(Finding("not_sequenced", "warning", message))
    keys = ["gene", "line", "assay"]
    events = events[events.gene.isin(genes)].drop_duplicates([*keys, "change"]).sort_values("gravity", kind="stable")
    found = events.groupby(keys).agg(found=("kind", "first"), change=("change", " ".join))
    calls = pd.concat(parts, ignore_index=True).join(found, on=keys)
    calls = calls.assign(kind=calls.found.fillna(calls.kind)).drop(columns="found")
    return Results(tables={"alterations": calls}, findings=findings)


def _renamed(profile: Profile, approved: dict[str, str]) -> Profile:
    known = {assay: table.rename(index=approved).groupby(level=0).any() for assay, table in profile.known.items()}
    return Profile(profile.events.assign(gene=profile.events.gene.map(approved)), known)


def _most_telling(events: pd.DataFrame, covered: pd.Index) -> pd.Index:
    """The paper's genes, then the most often mutated, since the commonest changes of copy number are inherited."""
    mutated = events.line.where(events.assay == MUTATION)
    counts = pd.DataFrame({"mutated": mutated, "altered": events.line}).groupby(events.gene.to_numpy()).nunique()
    counts = counts.reindex(counts.index.union(covered.intersection(DRIVERS.split())), fill_value=0)
    counts = counts.assign(is_driver=counts.index.isin(DRIVERS.split()))
    chosen = counts.sort_values(["is_driver", "mutated", "altered"], ascending=False)[:_GENES_SHOWN]
    chosen = chosen.sort_values(["is_driver", "altered"], ascending=False)
    return chosen.index if len(chosen) else covered[:_GENES_SHOWN]


def oncoprint(alterations: Results, sample_network: Groups, settings: CellLineSettings) -> Results:
    """The alterations by group, and Fisher's exact test of each group against the other lines that were measured."""
    from ov_assets.reports.figures.expression.oncoprint import oncoprint as draw
    from ov_assets.reports.figures.networks.network import community_colours

    calls, community = alterations.table("alterations"), sample_network.community
    colours = community_colours(sample_network.samples.community).groupby(sample_network.samples.community).first()
    return Results(
        tables={"alteration_tests": _tests(calls, community, settings.fdr)},
        pictures={"oncoprint": draw(calls, community, colours)},
    )


def _tests(calls: pd.DataFrame, community: pd.Series, alpha: float) -> pd.DataFrame:
    """A test whose margins allow no p-value below ``alpha`` gets no FDR, and does not weigh on the others'."""
    from ov_assets.methods.differential.exact import fisher_exact

    def p_value(altered: int, n: int, total_altered: int, total: int) -> float:
        others = total_altered - altered
        return fisher_exact(np.array([[altered, n - altered], [others, total - n - others]]))

    known, rows = calls[calls.kind != UNKNOWN], []
    # With two groups, each one's test is the other's.
    numbers = community.unique()[: 1 if community.nunique() == 2 else MOST_DESCRIBED]
    for (gene, assay), part in known.groupby(["gene", "assay"], sort=False):
        kinds = part.kind.mask(part.kind != WILD_TYPE, MUTATION) if assay == MUTATION else part.kind
        for kind, number in product(sorted(set(kinds) - {WILD_TYPE}), numbers):
            has, inside = (kinds == kind).to_numpy(), community[part.line].to_numpy() == number
            altered, n, everywhere, total = (has & inside).sum(), inside.sum(), has.sum(), len(has)
            if 0 < n < total and everywhere < total:
                extremes = min(n, everywhere), max(0, n + everywhere - total)
                p, *least = (p_value(count, n, everywhere, total) for count in (altered, *extremes))
                rows.append((gene, kind, number, altered, n, everywhere - altered, total - n, p, min(least) < alpha))
    columns = ["gene", "kind", "community", "altered", "n", "others_altered", "others_n", "p_value", "can_reach"]
    tests = pd.DataFrame(rows, columns=columns)
    counted = np.where(tests.pop("can_reach"), tests.p_value.astype(float), np.nan)
    return tests.assign(fdr=benjamini_hochberg(counted))
