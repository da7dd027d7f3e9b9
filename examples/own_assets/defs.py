"""A lab's own assets. Copy this folder's files into a project that has a cohort named `lab`, and `ov run`."""

import tempfile
from pathlib import Path

import dagster as dg
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

LAB = dg.AssetIn(["lab", "cohort"])

# An outcome study validates it with learners = ["defs:pca_svm"].
pca_svm = make_pipeline(PCA(5), SVC())


@dg.asset(ins={"cohort": LAB})
def gene_means(cohort) -> pd.DataFrame:
    """Each gene's mean log2 expression."""
    return cohort.expression.mean().rename_axis("gene").reset_index(name="mean")


@dg.asset_check(asset=gene_means)
def means_are_finite(gene_means: pd.DataFrame) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(passed=bool(gene_means["mean"].notna().all()))


@dg.asset(ins={"warehouse": dg.AssetIn(["warehouse", "ov_duckdb"])})
def cohort_sizes(warehouse) -> pd.DataFrame:
    """From a read-only connection to the warehouse."""
    return warehouse.sql("SELECT cohort, count(*) AS samples FROM samples GROUP BY ALL ORDER BY ALL").df()


@dg.asset(ins={"cohort": LAB}, kinds={"r"})
def limma_table(context: dg.AssetExecutionContext, cohort) -> dg.MaterializeResult[pd.DataFrame]:
    """limma's test of diagnosis, by an R script that reports to Dagster through Pipes."""
    with tempfile.TemporaryDirectory() as folder:
        files = {name: f"{folder}/{name}.csv" for name in ("expression", "samples", "result")}
        cohort.expression.to_csv(files["expression"])
        cohort.samples[["diagnosis"]].to_csv(files["samples"])
        command = ["Rscript", str(Path(__file__).parent / "limma.R")]
        finished = dg.PipesSubprocessClient().run(command=command, context=context, extras=files)
        table = pd.read_csv(files["result"], keep_default_na=False, na_values=[""])
    return dg.MaterializeResult(value=table, metadata=finished.get_materialize_result().metadata)
