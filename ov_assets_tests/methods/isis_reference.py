"""ISIS's score and search, written straight from their definition."""

import numpy as np


def t_statistics(values, split):
    inside, outside = values[split], values[~split]
    difference = inside.mean(axis=0) - outside.mean(axis=0)
    within = inside.var(axis=0) * len(inside) + outside.var(axis=0) * len(outside)
    return difference / np.sqrt(within / (len(values) - 2) * (1 / len(inside) + 1 / len(outside))), difference / within


def score(values, split, n_genes, min_size):
    if min(split.sum(), (~split).sum()) < min_size:
        return 0.0
    t, weights = t_statistics(values, split)
    genes = np.argpartition(-np.abs(t), n_genes - 1)[:n_genes]
    return abs(t_statistics(values[:, genes] @ weights[genes], split)[0])


def peak(values, split, n_genes, min_size):
    """The split that a start climbs to, with the smaller group marked."""
    flips = np.eye(len(split), dtype=bool)
    while True:
        scores = [score(values, split ^ flip, n_genes, min_size) for flip in flips]
        if max(scores) <= score(values, split, n_genes, min_size):
            return split ^ (2 * split.sum() > len(split))
        split = split ^ flips[np.argmax(scores)]
