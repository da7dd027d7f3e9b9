"""A project whose cohorts name the same simulated genes by real Ensembl ids and by real previous symbols."""

import shutil

import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.cohorts.genes.nomenclature import PACKAGED_RELEASE, packaged_nomenclature
from ov_assets.errors import InputError
from ov_assets_tests.projects import BIOLOGY, STUDY, edit, make_project, not_fresh, query, refresh, refreshed, report

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def names():
    table = packaged_nomenclature().names
    table = table[~table.name.str.upper().duplicated(keep=False) & table.name.str.fullmatch(r"[A-Z]{3,}\d+")]
    wide = table.drop_duplicates(["symbol", "kind"]).pivot(index="symbol", columns="kind", values="name")
    wide = wide[["ensembl", "previous"]].dropna()[: len(BIOLOGY.baseline)]
    return wide.reset_index().set_axis(BIOLOGY.baseline.index)


@pytest.fixture(scope="module")
def root(tmp_path_factory, names):
    panel = names.loc[BIOLOGY.markers.index[:3]]
    typed = [panel.symbol.iloc[0].lower(), panel.previous.iloc[1], panel.ensembl.iloc[2]]
    root = make_project(tmp_path_factory.mktemp("names"), f"{STUDY}panel = {typed}\n")
    for cohort, kind in {"lab": "ensembl", "other": "previous"}.items():
        path = root / "data" / f"{cohort}_expression.tsv.gz"
        pd.read_csv(path, sep="\t", index_col=0).rename(index=names[kind]).to_csv(path, sep="\t")
    refreshed(root)
    return root


def test_ids_meet_old_symbols_and_a_panel_in_any_naming(root, names):
    assert set(query(root, "SELECT feature FROM panels").feature) == set(names.symbol[BIOLOGY.markers.index[:3]])
    assert set(query(root, "SELECT DISTINCT gene FROM expression").gene) <= set(names.symbol)
    assert query(root, "SELECT value FROM performance WHERE cohort = 'other' AND metric = 'auc'").value.min() > 0.8
    assert f"complete set of {PACKAGED_RELEASE}" in report(root)


def test_a_gene_is_found_by_its_id(root, names):
    gene = names.loc[BIOLOGY.markers.index[0]]
    assert open_project(root).gene(gene.ensembl).gene == gene.symbol


def test_a_run_with_nothing_to_do_does_not_load_the_table(root):
    packaged_nomenclature.cache_clear()
    assert (not_fresh(root), refreshed(root), packaged_nomenclature.cache_info().currsize) == ({}, set(), 0)


def test_false_gives_the_files_own_names(root, names, tmp_path):
    copy = shutil.copytree(root, tmp_path / "copy")
    edit(copy / "ov.toml", "[cohorts.lab]", "[reference]\ngenes = false\n[cohorts.lab]")
    refresh(copy)
    assert set(query(copy, "SELECT DISTINCT gene FROM expression WHERE cohort = 'lab'").gene) <= set(names.ensembl)
    with pytest.raises(InputError, match="remove `genes = false`"):
        open_project(copy).gene(names.symbol.iloc[0])
