"""Each numerical method beside its fastest peer, on one thread and the same simulated data.

Both sides do all of the work. The sizes are the papers', or less where a peer would take over 20 s.
"""

import numpy as np

from benchmarks import arrays
from benchmarks.comparison import Case, Peer, compare, within
from benchmarks.harness import Bench
from benchmarks.radiomics import beside_pictologics


def run(bench: Bench) -> None:
    radiomics = beside_pictologics(bench.sized(40, 20), target=2)
    compare(bench, [radiomics, *_selectors(bench), *_gene_tests(bench), *_biology(bench), *_groups(bench)])


def _selectors(bench: Bench) -> list[Case]:
    genes, pruned, panels = bench.sized(20_000, 600), bench.sized(21_000, 100), bench.sized(5000, 200)
    fewer = bench.sized(5000, 200)
    wide, narrow, rfe = bench.sized(2000, 100), bench.sized(380, 20), [Peer("scikit-learn", "peers:svm_rfe")]
    return [
        Case(
            f"Correlation pruning, 35 × {pruned:,}",
            lambda _: arrays.redundant(pruned),
            "ours:pruning",
            [Peer("`np.corrcoef`", "peers:pruning")],
            target=15,
        ),
        Case(
            f"SVM-RFE, 35 × {wide:,} to {wide // 2:,}",
            lambda _: arrays.cohort(35, wide, standardize=True) | {"keep": wide // 2},
            "ours:svm_rfe",
            rfe,
            target=50,
        ),
        Case(
            f"SVM-RFE, 363 × {narrow} to 1",
            lambda _: arrays.cohort(363, narrow, markers=1, standardize=True) | {"keep": 1},
            "ours:svm_rfe",
            rfe,
            target=5,
        ),
        Case(
            f"Forest importance, 35 × {wide:,}",
            lambda _: arrays.cohort(35, wide),
            "ours:forest_importance",
            [Peer("scikit-learn", "peers:forest_importance")],
            target=2,
        ),
        Case(
            f"Leave-one-out SVM, 25 lines, {panels:,} panels",
            lambda _: arrays.panels(panels),
            "ours:leave_one_out",
            [Peer("libsvm", "peers:leave_one_out"), Peer("e1071", "R:leave_one_out")],
            target=10,
            # libsvm stops at a tolerance of 0.001, which moves a line that lies on the boundary.
            agrees=lambda ours, theirs: np.mean(ours == theirs) >= 0.998,
        ),
        # pyHSICLasso's exact mode would need gigabytes here. Its default, in blocks, is an approximation.
        Case(
            f"HSIC Lasso, 363 × {fewer:,}",
            lambda _: arrays.cohort(363, fewer),
            "ours:hsic_lasso",
            [Peer("pyHSICLasso, in blocks", "peers:hsic_blocks")],
            target=30,
            agrees=None,
        ),
        Case(
            f"HSIC Lasso, 80 × {wide:,}",
            lambda _: arrays.cohort(80, wide),
            "ours:hsic_lasso",
            [Peer("pyHSICLasso, exact", "peers:hsic_exact")],
            target=2,
        ),
        Case(
            f"mRMR by F-test, 363 × {genes:,}",
            lambda _: arrays.cohort(363, genes),
            "ours:mrmr",
            [Peer("mrmrs", "peers:mrmr")],
            target=4,
        ),
    ]


def _gene_tests(bench: Bench) -> list[Case]:
    genes = bench.sized(20_000, 600)
    linear = [
        Case(
            f"{name}, 363 × {genes:,}",
            lambda _: arrays.cohort(363, genes),
            f"ours:{call}",
            [Peer(in_r, f"R:{call}"), Peer(in_python, f"peers:{call}")],
            target,
        )
        for name, call, in_r, in_python, target in [
            ("Moderated t", "moderated_t", "limma", "pylimma", 4),
            ("Batch removal", "remove_batch_effect", "limma", "pylimma", 3),
            ("ComBat", "combat", "sva", "inmoose", 5),
        ]
    ]
    cox = Case(
        f"Cox screen, 500 × {genes:,}",
        lambda _: arrays.followed(500, genes),
        "ours:cox_screen",
        [Peer("`coxph.fit`", "R:cox_screen")],
        target=6,
    )
    return [*linear, cox]


def _biology(bench: Bench) -> list[Case]:
    genes, sets = bench.sized(20_000, 600), bench.sized(5000, 100)
    fewer, samples, permutations = bench.sized(150, 5), bench.sized(36, 5), bench.sized(100, 10)
    return [
        Case(
            f"Preranked GSEA, {sets:,} sets × 1,000 permutations",
            lambda _: arrays.with_sets(1, genes, sets),
            "ours:preranked_gsea",
            [Peer("pyfgsea", "peers:preranked_gsea")],
            target=3,
            agrees=within(1e-5),  # pyfgsea's scores are up to 2e-6 from the formula's.
        ),
        Case(
            f"Phenotype GSEA, 364 samples, {fewer:,} sets × 1,000 permutations",
            lambda _: arrays.with_sets(364, genes, fewer),
            "ours:phenotype_gsea",
            [Peer("gseapy", "peers:phenotype_gsea")],
            target=50,
        ),
        Case(
            f"Single-sample scores, {bench.sized(500, 10)} × {genes:,}, {bench.sized(50, 5)} sets",
            lambda _: arrays.with_sets(bench.sized(500, 10), genes, bench.sized(50, 5)),
            "ours:single_sample",
            [Peer("gseapy", "peers:single_sample")],
            target=10,
        ),
        Case(
            f"Deconvolution, {samples} + {permutations:,} mixtures of 547 × 22",
            lambda _: arrays.mixtures(samples, permutations),
            "ours:deconvolution",
            [Peer("scikit-learn", "peers:deconvolution")],
            target=30,
            agrees=within(0.01),
        ),
    ]


def _groups(bench: Bench) -> list[Case]:
    starts, patients = bench.sized(146, 20), bench.sized(300, 80)
    return [
        Case(
            f"ISIS, 129 × 1,000, {starts} starts",
            lambda _: arrays.with_starts(starts),
            "ours:isis",
            [Peer("NumPy", "peers:isis")],
            target=15,
            agrees=lambda ours, theirs: {*map(tuple, theirs.reshape(-1, 129))} <= {*map(tuple, ours.reshape(-1, 129))},
        ),
        Case(
            f"Consensus clustering, {patients} × 1,000, 2 to 8 groups",
            lambda _: arrays.four_groups(patients, 1000),
            "ours:consensus",
            [Peer("ConsensusClusterPlus", "R:consensus")],
            target=2,
            agrees=lambda ours, theirs: np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs),
        ),
    ]
