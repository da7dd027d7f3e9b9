"""An entry of `scores`, or the model of ``ov predict``, as a model: one that is shipped, or the user's own file."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature
from ov_assets.cohorts.genes.symbols import approved_names
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.project.score_entries import ScoreEntry
from ov_assets.sources.formats.gene_sets import read_gene_sets
from ov_assets.sources.formats.gene_weights import read_weights
from ov_assets.sources.tables.table import read_table
from ov_assets.studies.shared.published.catalogue import GENE_SETS, OWN_COPY, SHIPPED, SIGNATURE, PublishedModel
from ov_assets.studies.shared.published.weights import as_matrix

_CLINICAL_TERMS = r"(age|stage)\.f\w+"
"""OTTA-SPOT's, which stand among its genes."""


def find_model(entry: ScoreEntry, root: Path, gene_sets: pd.DataFrame | None, place: str) -> PublishedModel:
    """``gene_sets`` are the members of the project's collection of that name, if it has one."""
    if entry.path:
        return _own_copy(entry.name, root, entry.path)
    if entry.name in SHIPPED:
        return SHIPPED[entry.name]
    if gene_sets is not None:
        return _of_gene_sets(entry.name, gene_sets)
    if entry.name in OWN_COPY:
        raise InputError(
            f"{place}: the licence of {entry.name} does not let the package ship it. Name your own copy, as in "
            f'"{entry.name}=PATH".'
        )
    hint = suggestion(entry.name, [*SHIPPED, *OWN_COPY])
    raise InputError(f'{place}: there is no published model "{entry.name}". {hint} A file of genes goes by its path.')


def _own_copy(name: str, root: Path, path: str) -> PublishedModel:
    """One of `OWN_COPY`; or else a GMT file, a list of genes or a table of weights."""
    if name in SHIPPED:
        raise InputError(f'{path}: the package has a model "{name}". Give yours a name, as in "my_{name}={path}".')
    if name == "estimate":
        return replace(OWN_COPY[name], own_weights=_estimate(root, path))
    if ".gmt" in Path(path.casefold()).suffixes and name not in OWN_COPY:
        return _of_gene_sets(name, read_gene_sets(root, path, _approved)[0])
    rows = read_weights(root, path, needs_weights=name in OWN_COPY)
    rows = rows[~rows.gene.str.fullmatch(_CLINICAL_TERMS)]
    names = rows.gene.mask(rows.gene == "", rows.id).mask(lambda it: it == "", rows.probe)
    rows = pd.DataFrame({"gene": _approved(names.tolist()), "output": name, "weight": rows.weight.to_numpy()})
    model = OWN_COPY.get(name, SIGNATURE if rows.weight.notna().any() else GENE_SETS)
    return replace(model, name=name, own_weights=as_matrix(rows))


def _of_gene_sets(name: str, members: pd.DataFrame) -> PublishedModel:
    """From ``gene_set`` and ``gene``. A lone set takes the model's name."""
    outputs = members.gene_set if members.gene_set.nunique() > 1 else name
    return replace(GENE_SETS, name=name, own_weights=as_matrix(members.assign(output=outputs, weight=1.0)))


def _estimate(root: Path, path: str) -> pd.DataFrame:
    """The two sets, with a row too for each of the genes among which the package ranks them.

    The names stay as written, since HGNC has since merged some. A matrix is still searched under all names.
    """
    found = [sorted((root / path).glob(f"{stem}*")) for stem in ("SI_geneset.gmt", "common_genes.txt")]
    if not all(found):
        raise InputError(
            f"{path}: estimate takes the folder that has SI_geneset.gmt and common_genes.txt, which is extdata in "
            "its R package."
        )
    gmt, common = (str(Path(path, each[0].name)) for each in found)
    members, table = read_gene_sets(root, gmt)[0], read_table(root, common)
    outputs = members.gene_set.astype("str").str.casefold().str.removesuffix("signature")
    if set(outputs) != {"stromal", "immune"} or "GeneSymbol" not in table.header:
        raise InputError(f"{path}: these are not ESTIMATE's files. The sets are {listed(members.gene_set.unique())}.")
    sets = as_matrix(pd.DataFrame({"gene": members.gene, "output": outputs, "weight": 1.0}))
    genes = list(table.text(table.header.index("GeneSymbol")))
    return sets.reindex(sets.index.union(pd.Index(genes).unique()))


def _approved(names: list[str]) -> list[str]:
    return approved_names(names, packaged_nomenclature(), distinct=True)
