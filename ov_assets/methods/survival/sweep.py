"""The inner loop of the C-index. Importing this module imports numba."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def sweep(end: np.ndarray, rank: np.ndarray, is_partner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each patient, the partners before it with another end: how many more rank higher than lower, and all."""
    tree = np.zeros(len(end) + 1)  # Fenwick's, of the partners by rank.
    higher, partners, added, total = np.zeros(len(end)), np.zeros(len(end)), 0, 0
    for patient in range(len(end)):
        while end[added] != end[patient]:
            node = rank[added] + 1
            while is_partner[added] and node < len(tree):
                tree[node] += 1
                node += node & -node
            total += is_partner[added]
            added += 1
        higher[patient] = partners[patient] = total
        for node in (rank[patient], rank[patient] + 1):
            while node:
                higher[patient] -= tree[node]
                node -= node & -node
    return higher, partners
