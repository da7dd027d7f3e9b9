"""The worked examples, step by step, on the data that they name."""

import re

from ov_assets_tests.projects import edit, follow, ov, query, value
from ov_assets_tests.release.manual import REPOSITORY


def test_the_examples_give_what_they_say(tmp_path, reference_data):
    ov(tmp_path, "init", "lab")
    root, said = tmp_path / "lab", ""
    for folder in reference_data.iterdir():
        (root / "data" / folder.name).symlink_to(folder)
    page = (REPOSITORY / "docs" / "examples.md").read_text()
    for language, block in re.findall(r"^```(toml|sh|py)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
        if language == "sh":
            said += follow(root, block)
        else:
            with (root / {"toml": "ov.toml", "py": "defs.py"}[language]).open("a") as file:
                file.write(f"\n{block}")

    for words in ("within 11 patients", "platinum: Nothing was found", "Leaving out copy_number makes", "Verified"):
        assert words in said
    assert len(query(root, "FROM enrichment WHERE study = 'chemotherapy'"))
    assert (root / "subtypes.pdf").read_bytes().startswith(b"%PDF")
    assert value(root, "SELECT value FROM study_summary WHERE study = 'hrd'") > 0.85
    assert "Scored without mutations" in (root / "patient.html").read_text()
    # Thousands of rare mutations once moved every held-out score the same way.
    calls = query(root, "FROM performance WHERE model = 'mutations' AND metric IN ('recall', 'specificity')")
    assert calls.value.min() > 0.45

    before = value(root, "SELECT avg(mean) FROM gene_means")
    edit(root / "ov.toml", "[cohorts.nact]", "[cohorts.nact]\nwhere = \"patient_id <> 'EOC1005'\"")
    ov(root, "run", "gene_means")
    assert value(root, "SELECT avg(mean) FROM gene_means") != before
