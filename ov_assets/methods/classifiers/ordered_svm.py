"""Fit an SVM for three ordered classes, and cross-validate it on many panels of genes at once."""

import numpy as np

from ov_assets.methods.classifiers.ordered_rule import PAIRS, OrderedRule, similarities
from ov_assets.methods.classifiers.svm import TOLERANCE, add_scaled, dot, inner_kernel, kernel, solve_svm


def fit_svm(values: np.ndarray, classes: np.ndarray, cost: float, gamma: float) -> OrderedRule:
    """From ``values`` (samples, features) and ``classes``, which holds each of 0, 1 and 2.

    Args:
        values: (samples, features), finite and standardised.
        classes: (samples,).
        cost: Of a sample on the wrong side of the margin.
        gamma: Of the kernel exp(-gamma * squared distance). Zero stands for the linear kernel.

    Returns:
        A rule whose `decisions(values)` are (samples, 3): for 0 against 1, 0 against 2, and 1 against 2. Each is
        positive for the higher class.

    Example:
        >>> values = np.array([[-2.0], [-1.8], [0.0], [0.2], [1.8], [2.0]])
        >>> rule = fit_svm(values, np.array([0, 0, 1, 1, 2, 2]), cost=10, gamma=0)
        >>> rule.decisions(np.array([[0.1]])) > 0
        array([[ True,  True, False]])
    """
    _require_classes(classes, 1)
    gram, duals, intercepts = similarities(values, values, gamma), np.zeros((3, len(values))), np.zeros(3)
    for pair, (lower, higher) in enumerate(PAIRS):
        signs, costs = np.where(classes == higher, 1.0, -1.0), np.isin(classes, (lower, higher)) * float(cost)
        intercepts[pair] = solve_svm(gram, signs, costs, duals[pair], TOLERANCE)
    return OrderedRule(gamma, values, duals, intercepts)


def leave_one_out(values: np.ndarray, classes: np.ndarray, panels: np.ndarray, cost: float, gamma: float) -> np.ndarray:
    """(panels, samples): whether the machines that are fitted without a sample call it right.

    Args:
        values: (samples, genes), finite and standardised.
        classes: (samples,), with each of 0, 1 and 2 at least twice.
        panels: (panels, size), positions of genes.
        cost: Of a sample on the wrong side of the margin.
        gamma: Of the kernel exp(-gamma * squared distance). Zero stands for the linear kernel.

    Example:
        >>> values = np.array([[-2.0, 1], [-1.8, -1], [0.0, 1], [0.2, -1], [1.8, 1], [2.0, -1]])
        >>> leave_one_out(values, np.array([0, 0, 1, 1, 2, 2]), np.array([[0], [1]]), cost=10, gamma=0).mean(axis=1)
        array([1., 0.])
    """
    _require_classes(classes, 2)
    # Copies, since numba would compile the kernel again for arrays that are read-only, as pandas' are.
    genes, is_right = np.array(values.T, float, order="C"), np.ones((len(panels), len(values)), dtype=bool)
    panels, classes = np.array(panels, np.intp, order="C"), np.array(classes, np.intp)
    _leave_one_out(genes, classes, panels, float(cost), float(gamma), is_right)
    return is_right


def _require_classes(classes: np.ndarray, least: int) -> None:
    counts = np.bincount(classes, minlength=3)
    if len(counts) > 3 or counts.min() < least:
        raise ValueError(f"The classes 0, 1 and 2 need {least} samples each, and the counts are {counts.tolist()}.")


@kernel
def _leave_one_out(
    genes: np.ndarray, classes: np.ndarray, panels: np.ndarray, cost: float, gamma: float, is_right: np.ndarray
) -> None:
    """A machine is refitted only for a support vector whose call still hangs on it, and starts from the whole fit.

    An outer sample must win both of its pairs. A middle one need only beat the class that wins the outer pair.
    """
    n = len(classes)
    gram, room, vectors = np.empty((n, n)), np.empty(n * n), np.empty((4, n))
    members, rivals = np.empty(n, np.intp), np.empty(n, np.intp)
    for panel in range(len(panels)):
        _fill_gram(genes, panels[panel], gamma, gram)
        for lower, higher in ((0, 2), (0, 1), (1, 2)):
            size = 0
            for s in range(n):
                if classes[s] == lower or classes[s] == higher:
                    members[size] = s
                    size += 1
            part = room[: size * size].reshape((size, size))
            signs, costs, whole, dual = vectors[0][:size], vectors[1][:size], vectors[2][:size], vectors[3][:size]
            for i in range(size):
                signs[i], costs[i], whole[i] = 1.0 if classes[members[i]] == higher else -1.0, cost, 0.0
                for j in range(size):
                    part[i, j] = gram[members[i], members[j]]
            intercept = solve_svm(part, signs, costs, whole, TOLERANCE)
            if higher - lower == 2:
                for s in range(n):
                    decision = intercept
                    for i in range(size):
                        decision += gram[s, members[i]] * whole[i]
                    rivals[s] = 2 if decision > 0 else 0
            for i in range(size):
                s = members[i]
                if whole[i] != 0 and is_right[panel, s] and (classes[s] != 1 or rivals[s] == lower + higher - 1):
                    costs[i] = 0.0
                    _start_without(i, whole, signs, costs, dual)
                    offset = solve_svm(part, signs, costs, dual, TOLERANCE)
                    is_right[panel, s] = (dot(part[i], dual) + offset > 0) == (signs[i] > 0)
                    costs[i] = cost


@inner_kernel
def _fill_gram(genes: np.ndarray, panel: np.ndarray, gamma: float, gram: np.ndarray) -> None:
    n = len(gram)
    for s in range(n):
        for t in range(n):
            gram[s, t] = 0.0
        for gene in panel:
            add_scaled(gram[s], genes[gene], genes[gene, s])
    if gamma:
        for s in range(n):
            for t in range(s):
                gram[s, t] = gram[t, s] = np.exp(-gamma * (gram[s, s] + gram[t, t] - 2 * gram[s, t]))
        for s in range(n):
            gram[s, s] = 1.0


@inner_kernel
def _start_without(left_out: int, whole: np.ndarray, signs: np.ndarray, costs: np.ndarray, dual: np.ndarray) -> None:
    """Share a sample's coefficient among those on the margin, by their room, so that the others stay at their bounds.

    Each sample that a start moves off its bound would cost the solver a step to put back.
    """
    share, total = whole[left_out], 0.0
    for s in range(len(dual)):
        is_free = 0 < abs(whole[s]) < costs[s]
        dual[s] = 0.0 if not is_free else costs[s] - abs(whole[s]) if signs[s] * share > 0 else abs(whole[s])
        total += dual[s]
    for s in range(len(dual)):
        dual[s] = whole[s] + dual[s] * share / max(total, abs(share))
