"""Cell lines in replicate whose markers and groups are known, with their mutations and a plate of ddPCR."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ov_assets.demo.simulator import Biology, SimulatedCohort

_GROUP_SHIFT, _GROUP_SHARE = 2.5, 0.03
_DROPLETS, _NANOLITRES = 16_000, 0.85


@dataclass(frozen=True)
class SimulatedLines:
    """``truth`` has each line's ``diagnosis`` and ``group``, which is 0 for a control. ``log2`` is lines by genes."""

    cohort: SimulatedCohort
    truth: pd.DataFrame
    log2: pd.DataFrame


def simulate_lines(
    biology: Biology,
    name: str = "lines",
    groups: Sequence[int] = (3, 2, 1, 1),
    n_controls: int = 5,
    *,
    replicates: int = 3,
    effect: float = 1.0,
    group_shift: float = _GROUP_SHIFT,
    technical_sd: float = 0.15,
    seed: int = 0,
) -> SimulatedLines:
    """TPM of cancer lines in groups of the given sizes, and of controls. Each group has genes of its own raised.

    Args:
        effect: Multiplies the biology's fold changes.
    """
    rng, genes = np.random.default_rng(seed), biology.baseline.index
    group = np.repeat([*range(1, len(groups) + 1), 0], [*groups, n_controls])
    lines = pd.Index(
        [f"{name}-{'OV' if number else 'CT'}{at}" for at, number in enumerate(group, start=1)], name="line"
    )
    log2 = biology.baseline.to_numpy() + np.outer(group > 0, effect * biology.fold_changes)
    log2 += rng.normal(0, biology.noise, log2.shape)
    # Members of the biology's modules come first, so that its gene sets describe the groups.
    free = biology.modules[~genes.isin(biology.markers.index)]
    for number in range(1, len(groups) + 1):
        own = free.sort_values((number - 1) % free.shape[1], ascending=False, kind="stable")[
            : int(_GROUP_SHARE * len(genes))
        ]
        log2[np.ix_(group == number, genes.get_indexer(own.index))] += group_shift
        free = free.drop(own.index)

    truth = pd.DataFrame({"diagnosis": np.where(group > 0, "cancer", "control"), "group": group}, lines)
    of_line = lines.repeat(replicates)
    ids = [f"{line}_{1 + at % replicates}" if replicates > 1 else line for at, line in enumerate(of_line)]
    abundance = 2 ** rng.normal(log2.repeat(replicates, axis=0), technical_sd)
    matrix = pd.DataFrame(1e6 * abundance.T / abundance.sum(axis=1), genes, ids).round(3)
    sheet = pd.DataFrame({"sample_id": ids, "patient_id": of_line, "diagnosis": truth.diagnosis[of_line].to_numpy()})
    return SimulatedLines(SimulatedCohort(name, matrix, sheet), truth, pd.DataFrame(log2, lines, genes))


def simulate_maf(lines: SimulatedLines, seed: int = 0) -> pd.DataFrame:
    """A driver for each group and some passengers. The last line of the first group was not sequenced."""
    rng, cancers = np.random.default_rng(seed), lines.truth[lines.truth.group > 0]
    classes = ["Missense_Mutation", "Nonsense_Mutation", "Splice_Site", "Silent"]
    rows = [
        (gene, line, rng.choice(classes[: 2 if gene.startswith("DRIVER") else None]))
        for line, group in cancers.group.drop(cancers.index[cancers.group == 1][-1]).items()
        for gene in (f"DRIVER{group}", *(f"PASSENGER{number}" for number in rng.choice(6, 2, replace=False) + 1))
    ]
    return pd.DataFrame(rows, columns=["Hugo_Symbol", "Tumor_Sample_Barcode", "Variant_Classification"])


def simulate_ddpcr(lines: SimulatedLines, genes: Sequence[str], seed: int = 0) -> pd.DataFrame:
    """A well for each line and gene, as QuantaSoft exports it."""
    rng, log2 = np.random.default_rng(seed), lines.log2[list(genes)]
    copies = (100 * 2 ** (log2 - log2.mean() + rng.normal(0, 0.2, log2.shape))).stack()
    positives = rng.binomial(_DROPLETS, -np.expm1(-copies * _NANOLITRES / 1000))
    wells = copies.index.to_frame(index=False, name=["Sample", "Target"])
    wells.insert(0, "Well", [f"{chr(ord('A') + at // 12)}{at % 12 + 1:02}" for at in range(len(wells))])
    concentration = -1000 * np.log1p(-positives / _DROPLETS) / _NANOLITRES
    return wells.assign(Concentration=concentration.round(2), Positives=positives, Negatives=_DROPLETS - positives)
