"""The running sums of GSEA, compiled.

A walk down the ranked genes rises at each member of a set by its share of the set's weight, and falls at every other
gene by one over their number. It turns only at members, so only they are visited. Adding a fall back at each member
leaves a `height` that changes at members alone: after rank r, the walk stands at `height - (r + 1) * fall`.
"""

import numpy as np

from ov_assets.methods.classifiers.svm import kernel


@kernel
def walk_sets(
    starts: np.ndarray, ranks: np.ndarray, weights: np.ndarray, scores: np.ndarray, peaks: np.ndarray
) -> None:
    """Write the enrichment score of each set into `scores`, and the rank at which it is reached into `peaks`.

    Set s holds the ranks `ranks[starts[s] : starts[s + 1]]`, rising. `weights` is by rank.
    """
    for s in range(len(scores)):
        total = 0.0
        for entry in range(starts[s], starts[s + 1]):
            total += weights[ranks[entry]]
        fall = 1 / (len(weights) - starts[s + 1] + starts[s])
        height, high, low, top, bottom = 0.0, 0.0, 0.0, 0, 0
        for entry in range(starts[s], starts[s + 1]):
            rank = ranks[entry]
            before, rise = height - rank * fall, weights[rank] / total
            if before < low:
                low, bottom = before, rank
            if before + rise > high:
                high, top = before + rise, rank
            height += rise + fall
        scores[s], peaks[s] = (high, top) if high >= -low else (low, bottom)


@kernel
def walk_random_sets(sizes: np.ndarray, weights: np.ndarray, draws: np.ndarray, scores: np.ndarray) -> None:
    """Write the scores of random sets into `scores` (permutations, sizes), for distinct rising `sizes`.

    A permutation draws genes one by one, by its uniform `draws`, and the first k are its set of size k. A gene is
    then in every set from some size on, so one walk moves all those sets together, in vector instructions.
    """
    genes, count = len(weights), len(sizes)
    deck, first = np.empty(genes, np.intp), np.empty(genes, np.intp)
    state = np.empty((5, count))
    for rank in range(genes):
        deck[rank], first[rank] = rank, count
    for permutation in range(len(scores)):
        drawn, total = 0, 0.0
        for size in range(count):
            while drawn < sizes[size]:
                other = drawn + int(draws[permutation, drawn] * (genes - drawn))
                deck[drawn], deck[other] = deck[other], deck[drawn]
                first[deck[drawn]] = size
                total += weights[deck[drawn]]
                drawn += 1
            state[0, size], state[1, size] = 1 / total, 1 / (genes - drawn)
            state[2, size], state[3, size], state[4, size] = 0.0, 0.0, 0.0
        for rank in range(genes):
            start, weight = first[rank], weights[rank]
            if start < count:
                first[rank] = count
                scale, fall, height = state[0][start:], state[1][start:], state[2][start:]
                high, low = state[3][start:], state[4][start:]
                for i in range(count - start):
                    before, rise = height[i] - rank * fall[i], weight * scale[i]
                    low[i], high[i] = min(low[i], before), max(high[i], before + rise)
                    height[i] += rise + fall[i]
        for size in range(count):
            scores[permutation, size] = state[3, size] if state[3, size] >= -state[4, size] else state[4, size]


@kernel
def walk_rankings(
    starts: np.ndarray,
    sets: np.ndarray,
    sizes: np.ndarray,
    orders: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Write the score of every set under every ranking into `scores` (rankings, sets), in one walk a ranking.

    Gene g is in the sets `sets[starts[g] : starts[g + 1]]`. `orders` (rankings, genes) lists the genes from the top,
    `weights` (rankings, genes) is by gene, and `totals` (rankings, sets) is its sum over each set.
    """
    genes = orders.shape[1]
    state, spans, by_rank = np.empty((len(sizes), 5)), np.empty((genes, 2), np.uint32), np.empty(genes)
    for ranking in range(len(scores)):
        for s in range(len(sizes)):
            state[s, 0], state[s, 1] = 1 / totals[ranking, s], 1 / (genes - sizes[s])
            state[s, 2], state[s, 3], state[s, 4] = 0.0, 0.0, 0.0
        # These scattered reads overlap in a loop of their own, whereas the walk would wait for each.
        for rank in range(genes):
            gene = orders[ranking, rank]
            spans[rank, 0], spans[rank, 1], by_rank[rank] = starts[gene], starts[gene + 1], weights[ranking, gene]
        for rank in range(genes):
            weight = by_rank[rank]
            for entry in range(spans[rank, 0], spans[rank, 1]):
                s = sets[entry]
                fall, height = state[s, 1], state[s, 2]
                before, rise = height - rank * fall, weight * state[s, 0]
                state[s, 2] = height + (rise + fall)
                state[s, 3], state[s, 4] = max(state[s, 3], before + rise), min(state[s, 4], before)
        for s in range(len(sizes)):
            scores[ranking, s] = state[s, 3] if state[s, 3] >= -state[s, 4] else state[s, 4]
