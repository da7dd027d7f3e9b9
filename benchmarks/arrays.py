"""Simulated inputs for single methods."""

import numpy as np

from ov_assets.methods.clustering.isis import standardised, starting_splits
from ov_assets.methods.differential.kruskal import kruskal_wallis
from ov_assets.methods.genetic import random_panels

Arrays = dict[str, np.ndarray | float]


def cohort(samples: int, genes: int, *, markers: float = 0.05, standardize: bool = False) -> Arrays:
    """Correlated genes of unequal variance in three shifted batches. A share of them differs between the classes."""
    rng = np.random.default_rng(0)
    classes, batches = rng.permutation(samples) % 3 > 0, np.arange(samples) % 3
    values = rng.normal(size=(samples, genes)) + rng.normal(size=(samples, 10)) @ rng.normal(0, 0.2, (10, genes))
    values += np.outer(classes, rng.normal(0, 0.7, genes) * (rng.random(genes) < markers))
    values = values * np.sqrt(6 / rng.chisquare(6, genes)) + rng.normal(8, 0.3, (3, genes))[batches]
    values = (values - values.mean(axis=0)) / values.std(axis=0) if standardize else values
    return {"values": values, "classes": classes, "batches": batches}


def with_sets(samples: int, genes: int, sets: int) -> Arrays:
    """Sets of 15 to 500 genes, most of them small, as in the Gene Ontology.

    The classes are of one size, where gseapy's t statistic, which is Welch's, equals ours.
    """
    sizes = np.exp(np.random.default_rng(0).uniform(np.log(15), np.log(500), sets)).astype(int)
    return cohort(samples, genes) | {"classes": np.arange(samples) < samples / 2, "sizes": sizes}


def redundant(genes: int) -> Arrays:
    """Noisy copies, of which pruning keeps 8,000 in 21,000, as in the cell-line paper."""
    rng, sources = np.random.default_rng(0), genes * 3 // 7
    copies = rng.normal(size=(35, sources))[:, rng.integers(sources, size=genes)]
    return {"values": copies + rng.normal(0, 0.2, copies.shape)}


def panels(count: int) -> Arrays:
    """Panels of ten, from the genes that pass the response study's filter in 25 lines of noise."""
    rng, classes = np.random.default_rng(0), np.repeat([0, 1, 2], [9, 8, 8])
    values = rng.normal(size=(len(classes), 18_000))
    values = values[:, kruskal_wallis(values, classes)[1] < 0.01]
    values = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    return {"values": values, "classes": classes, "panels": random_panels(values.shape[1], 10, count, rng)}


def mixtures(samples: int, permutations: int, genes: int = 547, cell_types: int = 22) -> Arrays:
    """A signature of LM22's size, and noisy mixtures of it with unknown tissue."""
    rng = np.random.default_rng(0)
    is_marker = rng.random((cell_types, genes)) < 0.1
    signature = rng.lognormal(4, 1, genes) * rng.lognormal(0, 0.5, is_marker.shape) * np.where(is_marker, 20, 1)
    mixed = rng.dirichlet(np.ones(cell_types), samples) @ signature + rng.lognormal(4, 1, (samples, genes))
    mixed *= rng.lognormal(0, 0.3, mixed.shape)
    return {"signature": signature, "mixtures": mixed, "permutations": permutations}


def followed(patients: int, genes: int) -> Arrays:
    """Follow-up in whole days, so with ties."""
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1, (patients, genes))
    days = rng.exponential(1000 / np.exp(0.5 * (values[:, 0] - 8))).round()
    return {"values": values, "days": days, "events": rng.random(patients) < 0.6}


def with_starts(starts: int) -> Arrays:
    values = standardised(cohort(129, 1000, markers=0.1)["values"])
    return {"values": values, "starts": starting_splits(values, starts, 13)}


def four_groups(patients: int, genes: int) -> Arrays:
    rng = np.random.default_rng(0)
    return {"values": rng.normal(size=(patients, genes)) + rng.normal(0, 0.3, (4, genes))[np.arange(patients) % 4]}
