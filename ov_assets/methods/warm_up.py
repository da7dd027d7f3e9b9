"""What idle processes can do before a study asks for it: import libraries, and fill numba's cache on disk."""


def import_libraries() -> None:
    import sklearn.ensemble  # noqa: F401

    import ov_assets.methods.selectors  # noqa: F401


def compile_kernels() -> None:
    """Small calls of the slowest. Arguments have the types that studies give, since others would compile anew."""
    import numpy as np
    import pandas as pd

    from ov_assets.methods.classifiers.forest import Forest
    from ov_assets.methods.classifiers.ordered_svm import leave_one_out
    from ov_assets.methods.clustering.isis import isis
    from ov_assets.methods.enrichment.gene_sets import GeneSets
    from ov_assets.methods.enrichment.gsea import phenotype_gsea, preranked_gsea
    from ov_assets.methods.enrichment.svr import nu_svr
    from ov_assets.methods.imaging.radiomics import extract
    from ov_assets.methods.selectors.svm_rfe import elimination_order
    from ov_assets.methods.survival.cox_screen import cox_screen

    rng, samples = np.random.default_rng(0), np.arange(12)
    values, is_even = rng.normal(size=(12, 12)), samples % 2 == 0
    expression = pd.DataFrame(values, columns=samples.astype(str))
    sets = GeneSets.of({"first": expression.columns[:5]})
    Forest.fit(values, is_even, np.ones(12), 1, 0)
    elimination_order(values, is_even, np.ones(12))
    nu_svr(values[:3], values[3], 0.5)
    preranked_gsea(expression.mean(), sets, permutations=10)
    phenotype_gsea(expression, is_even, sets, permutations=10)
    isis(values, n_genes=4, starts=2, min_size=3)
    leave_one_out(values, samples % 3, np.array([[0, 1]]), 1, 1)
    cox_screen(values, samples + 1.0, is_even)
    extract(rng.normal(size=(6, 6, 6)), {"all": np.ones((6, 6, 6), bool)}, (1, 1, 1))
