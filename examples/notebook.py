"""A worked example of the Python interface. Run it in the folder that `ov demo` made, or in any diagnostic project."""

from ov_assets.api import open_project

project = open_project(".")

# Any table, as a data frame: the study that did best on cohorts that chose nothing.
external = project.table("performance", model="final", protocol="external", metric="auc")
best = external[external.cohort != "pooled"].sort_values("value").iloc[-1]
print(f"{best.study} has an AUC of {best.value:.3f} in {best.cohort}.")

# A matrix and its clinical fields share their index.
panel = project.table("panels", study=best.study, method="final").sort_values("rank").feature
samples = project.samples(best.cohort)
print(project.expression(best.cohort, panel).groupby(samples.diagnosis).median().round(1).T)

# The champion carries its own preprocessing, and repeats the published scores.
scores = project.model(best.study).predict(project.expression(best.cohort)).set_index("sample_id").score
published = project.table("predictions", study=best.study, model="final", protocol="external", cohort=best.cohort)
gap = (scores - published.set_index("sample_id").score).abs().max()
print(f"The champion's scores differ from the published ones by at most {gap:.6f}.")

# One gene in all cohorts, and any question in SQL.
print(project.gene(panel.iloc[0]).tumour_normal)
print(project.sql("SELECT cohort, count(*) AS samples FROM samples WHERE age > ? GROUP BY ALL ORDER BY ALL", [60]))
