"""R as an independent reference, whose answers are committed so that a comparison needs no R.

Call `run_r` in a test, run the test once where R is installed, and commit the two files that appear in `r_answers`:
the script, headed by the versions that ran it, and an archive of what it wrote. They are named by a digest of the code
and the tables, so give R all its input as tables. A test that uses `reference_data` always runs R and stores nothing,
since the answer could reproduce that data.

With `OV_LIVE_R=1`, R is run every time and must agree with the stored answer. `make r-answers` stores them all anew.
"""

import hashlib
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pandas as pd
import pytest

ANSWERS = Path(__file__).with_name("r_answers")
RESULT = "result.csv"
PRINT_VERSIONS = """
packages <- setdiff(sort(loadedNamespaces()), rownames(installed.packages(.Library, priority = "base")))
cat("\\n", toString(c(paste("R", getRversion()), sapply(packages, function(it) paste(it, packageVersion(it))))))
"""

on_real_data = False
"""Whether the running test uses `reference_data`. conftest.py sets it."""


def run_r(folder, code, **tables):
    """Run `code` with each table bound to a data frame of its name, and return the data frame that it ends with.

    Files that it writes are left in `folder`.
    """
    reads = "".join(f'{name} <- read.csv("{name}.csv", row.names = 1, check.names = FALSE)\n' for name in tables)
    script = f'{reads}write.csv(local({{\n{code.replace(str(folder), ".")}\n}}), "{RESULT}")\n'
    if on_real_data:
        _run(folder, script, tables)
    elif _is_live():
        _check(_answer(script, tables), folder, script, tables)
    elif (answer := _answer(script, tables)).exists():
        shutil.unpack_archive(answer, folder)
    else:
        _store(answer, folder, script, tables)
    return pd.read_csv(folder / RESULT, index_col=0)


def _is_live():
    return os.environ.get("OV_LIVE_R") == "1"


def _answer(script, tables):
    """Numbers count to four digits, since their last bits differ between machines."""
    texts = [table.to_csv(float_format=lambda it: f"{round(it, 9) + 0:.4g}") for table in tables.values()]
    return ANSWERS / f"{hashlib.sha256(''.join([script, *texts]).encode()).hexdigest()[:12]}.zip"


def _run(folder, script, tables):
    """Returns the versions of R and its packages, and the files that the script wrote."""
    give_up = pytest.fail if _is_live() else pytest.skip
    if shutil.which("Rscript") is None:
        give_up("R is not installed")
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv")
    (folder / "reference.R").write_text(script + PRINT_VERSIONS)
    before, english = set(folder.iterdir()) - {folder / RESULT}, os.environ | {"LANGUAGE": "en"}
    finished = subprocess.run(["Rscript", "reference.R"], cwd=folder, env=english, capture_output=True, text=True)
    if finished.returncode and (missing := re.search(r"there is no package called .([\w.]+)", finished.stderr)):
        give_up(f"R's package {missing[1]} is not installed")
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.splitlines()[-1].strip(), sorted(it for it in set(folder.iterdir()) - before if it.is_file())


def _store(answer, folder, script, tables):
    versions, files = _run(folder, script, tables)
    test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0].rpartition("/test_")[2]
    ANSWERS.mkdir(exist_ok=True)
    answer.with_suffix(".R").write_text(f"# For test_{test}\n# Run by {versions}\n{script}")
    with zipfile.ZipFile(packed := folder / answer.name, "w") as archive:
        for file in files:  # Without their times, so that the same answer is the same file.
            archive.writestr(zipfile.ZipInfo(file.name), file.read_bytes(), zipfile.ZIP_BZIP2)
    shutil.move(packed, answer)


def _check(answer, folder, script, tables):
    assert answer.exists(), "R's answer is not stored. Run the test without OV_LIVE_R, and commit what it writes."
    _run(folder, script, tables)
    with zipfile.ZipFile(answer) as archive, archive.open(RESULT) as stored:
        pd.testing.assert_frame_equal(
            pd.read_csv(folder / RESULT), pd.read_csv(stored), check_dtype=False, rtol=1e-6, atol=1e-9, obj=answer.name
        )
