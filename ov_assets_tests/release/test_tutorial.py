"""The tutorial, step by step, on the cohorts that it names."""

import re
import zipfile
from pathlib import Path

import pandas as pd

from ov_assets_tests.projects import follow, ov, value
from ov_assets_tests.release.manual import REPOSITORY
from ov_assets_tests.rscript import run_r

# In place of the download: the same ExpressionSets, from their exported tables.
SAVE = """
for (name in c("GSE12470", "GSE51088", "GSE8842")) {{
  read <- function(file) read.delim(file.path("{}", name, file), row.names = 1, check.names = FALSE)
  sheet <- Biobase::AnnotatedDataFrame(read("clinical.tsv.gz"))
  eset <- Biobase::ExpressionSet(as.matrix(read("expression.tsv.gz")), sheet)
  save(eset, file = paste0(name, ".rda"), compress = FALSE)
}}
data.frame(done = TRUE)
"""


def test_the_tutorial_gives_what_it_says(tmp_path, reference_data):
    ov(tmp_path, "init", "tutorial")
    root, tables, said = tmp_path / "tutorial", {}, ""
    run_r(root / "data", SAVE.format(reference_data / "cohorts"))
    page = (REPOSITORY / "docs" / "tutorial.md").read_text()
    for language, block in re.findall(r"^```(toml|sh)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
        if language == "toml":
            tables |= {table.partition("\n")[0]: table for table in block.split("\n\n")}
            (root / "ov.toml").write_text("\n".join(tables.values()))
        else:
            said += follow(root, block)

    for words in ("No problems, and 2 warnings", "one expression profile", "one choice of many", "of 3 cohorts"):
        assert words in said
    assert value(root, "SELECT value FROM study_summary") > 0.95
    assert value(root, "SELECT count(deaths) FROM cohort_summary WHERE cohort = 'GSE12470'") == 0
    assert pd.read_csv(root / "scores.csv")[["score", "call"]].count().tolist() == [172, 0]
    assert "Contents" in pd.read_excel(root / "supplement.xlsx", sheet_name=None, engine="calamine")
    assert {Path(name).suffix for name in zipfile.ZipFile(root / "figures.zip").namelist()} == {".svg", ".pdf", ".txt"}
