"""A sheet that was saved in part reads as well as a whole one. A run that nobody asked for must not publish it."""

from dataclasses import replace

from ov_assets.errors import listed
from ov_assets.orchestration.node import Node
from ov_assets.orchestration.nodes.assays import ROSTER_STEP
from ov_assets.orchestration.nodes.cohorts import COHORT_STEP, Members
from ov_assets.orchestration.outputs import load_output
from ov_assets.warehouse.store import Store

MOST_LOST = 0.2
"""The share of a cohort's samples that may go, or lose a field's value, without a person's word."""


def guarded(node: Node) -> Node:
    return replace(node, loss=_loss) if node.key.step in (COHORT_STEP, ROSTER_STEP) else node


def _loss(store: Store, before: str, after: str) -> str:
    old, new = (load_output(store, version, Members).samples for version in (before, after))
    if len(old) - len(new) > MOST_LOST * len(old):
        return f"It now has {len(new):,} samples, where it had {len(old):,}."
    had, has = old.count(), new.reindex(columns=old.columns).count()
    lost = had.index[(had - has > MOST_LOST * len(old)) | ((had > 0) & (has == 0))]
    counts = [f"{field} for {has[field]:,} samples instead of {had[field]:,}" for field in lost]
    return f"It now has {listed(counts)}." if counts else ""
