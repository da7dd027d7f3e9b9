"""Whether a sample has enough of a published model's genes."""

import pandas as pd

from ov_assets.errors import listed
from ov_assets.studies.shared.published.catalogue import PublishedModel
from ov_assets.studies.shared.published.rules import Profiles
from ov_assets.studies.shared.scoring.statistics import Statistics

_LEAST_RANKED, _LEAST_IN_SET = 50, 3
"""The genes that a score of ranks needs: in all, and of each set."""


def coverage(model: PublishedModel, profiles: Profiles) -> tuple[pd.DataFrame, pd.Series]:
    """Samples by outputs, true where there are enough; and for each sample what is lacking, or an empty string."""
    members = model.weights.dropna(how="all").notna()
    values = profiles.of(members)
    is_usable = values.notna()
    if model.reference == "needed":
        varies = values.columns.isin(list(Statistics.of(values[profiles.is_reference]).means))
        is_usable = pd.DataFrame(is_usable.to_numpy() & varies, values.index, values.columns)
    counts, least = is_usable.astype(float) @ members.astype(float), _LEAST_IN_SET if model.ranks_genes else 1
    is_enough, share = counts >= least, model.least_share - 1e-9
    needs = f"{model.name} needs {model.least_share:.0%} of "
    if model.is_divisible:
        is_enough &= counts >= share * members.sum()
        needs += f"an output's genes{f', and at least {least}' * (least > 1)}. Too few are measured for "
        outputs = counts.columns.to_numpy()
        notes = pd.Series([f"{needs}{listed(outputs[~row])}." for row in is_enough.to_numpy()], counts.index)
    else:
        is_enough = is_enough.mul(is_enough.all(axis=1) & (is_usable.mean(axis=1) >= share), axis=0)
        # Ids that no longer have a symbol come last, since no matrix has them.
        absent = sorted(members.index[~is_usable.any()], key=str.isdigit)
        needs += f"its {len(members):,} genes{f', and {least} for each output' * (least > 1)}. "
        needs += f"Of them, {len(absent):,} are missing or constant: {listed(absent, 3)}." if absent else ""
        is_sparse = ~is_enough.all(axis=1) & (is_usable.sum(axis=1) < len(members) - len(absent))
        notes = pd.Series(needs.strip(), counts.index).mask(is_sparse, f"{needs.strip()} The sample has gaps.")
    notes = notes.mask(is_enough.all(axis=1), "")
    if model.ranks_genes and profiles.values.shape[1] < _LEAST_RANKED:
        problem = f"{model.name} ranks the genes of a sample, which takes {_LEAST_RANKED} of them."
        is_enough, notes = is_enough & False, notes.mask(notes == "", problem)
    return is_enough, notes.astype("str")
