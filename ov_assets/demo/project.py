"""The demo: a project of simulated cohorts, with every kind of study."""

from pathlib import Path

from ov_assets.demo.references import write_references
from ov_assets.demo.simulator import simulate_biology, simulate_cohort, with_immune_cells
from ov_assets.project.scaffold import create_project

DEFAULT_FOLDER = Path("ov-demo")

_OPENING = "# Made by `ov demo`. All of its data is simulated; data/planted_markers.csv has the truth.\n"
_CONFIG = """
title = "Demo"
notice = "Simulated data"

[reference]
gene_sets = {{ simulated = "reference/{gene_sets}" }}
cell_signature = "reference/{signature}"
{cohorts}
[studies.markers]
kind = "diagnostic"
train = ["array_lab", "probe_lab"]
validate = ["sequencing_lab", "two_colour_lab"]
positive = "tumor"
negative = "healthy"
"""


def write_demo(root: Path) -> Path:
    """Make the project in ``root``, unless a demo is there already."""
    if (root / "ov.toml").exists() and (root / "ov.toml").read_bytes().startswith(_OPENING.encode()):
        return root
    biology = with_immune_cells(simulate_biology(effect=0.8))
    cohorts = [
        simulate_cohort(biology, "array_lab", 40, 20, n_batches=2, n_matched=8),
        simulate_cohort(biology, "probe_lab", 36, 12, platform="probes", gene_share=0.95),
        simulate_cohort(biology, "sequencing_lab", 50, 25, platform="rnaseq", gene_share=0.95),
        simulate_cohort(biology, "two_colour_lab", 45, 15, platform="two_colour", missing=0.01),
    ]
    folder = create_project(root, _OPENING)
    tables = ""
    for cohort in cohorts:
        files = cohort.write(root / "data")
        tables += f"\n[cohorts.{cohort.name}]\n" + "".join(f'{key} = "data/{name}"\n' for key, name in files.items())
    biology.markers.round(3).to_csv(root / "data" / "planted_markers.csv")
    gene_sets, signature = write_references(biology, root / "reference")
    config = _CONFIG.format(cohorts=tables, gene_sets=gene_sets, signature=signature)
    folder.config.write_text(_OPENING + config, encoding="utf-8")
    return root
