"""Dividing the network's communities where the genes that it was not made from leave no doubt."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.methods.networks.subgroups import FEWEST, clear_parts, loose_groups
from ov_assets.studies.cell_lines.settings import CellLineSettings
from ov_assets.studies.cell_lines.similarities import variable_genes, within_group


class Division(NamedTuple):
    """``genes`` are those that tell the new groups apart."""

    lines: pd.DataFrame
    genes: list[str]
    findings: list[Finding]


def divided(means: pd.DataFrame, lines: pd.DataFrame, settings: CellLineSettings) -> Division:
    """``lines`` has each one's ``community`` and that one's ``stability``, and so has the result, numbered by size.

    A part has the stability that it has within its community, and may be divided in turn.
    ``means`` is lines by all genes.
    """
    lines, genes, messages = lines.copy(), [], []
    waiting = [rows.index for _, rows in lines.groupby("community")]
    while waiting:
        if len(members := waiting.pop()) < 2 * FEWEST:
            continue
        similarity = within_group(means.loc[members], settings)
        parts = similarity.communities()
        if clear := clear_parts(similarity.profiles, parts):
            rows = parts[parts.isin(clear)]
            lines.loc[rows.index, "community"] = rows + lines.community.max()
            lines.loc[rows.index, "stability"] = rows.map(similarity.stability(parts, settings.resamples))
            waiting += [part.index for _, part in lines.loc[members].groupby("community")]
            genes += list(similarity.profiles.columns)
            messages.append(
                f"A community of {len(members):,} lines ({listed(members, 3)}) was divided, since it has clearly "
                "separate parts on the genes that vary within it."
            )
    for number in loose_groups(means, lines.community):
        members = lines.index[lines.community == number]
        lines.loc[members, "community"] = lines.community.max() + 1 + np.arange(len(members))
        lines.loc[members, "stability"] = np.nan
        genes += variable_genes(means.loc[members], settings)
        messages.append(
            f"{listed(members)} are linked, but each stands alone: over all genes they differ as much as lines of "
            "different groups."
        )
    numbers = lines.community.value_counts().sort_index().rank(method="first", ascending=False).astype(int)
    findings = [Finding("divided_groups", "info", message) for message in messages]
    return Division(lines.assign(community=lines.community.map(numbers)), genes, findings)
