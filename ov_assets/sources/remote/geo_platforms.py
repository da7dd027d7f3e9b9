"""The genes of a GEO platform's probes."""

from pathlib import Path

import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.errors import InputError
from ov_assets.sources.formats.annotations import accession_columns, gene_columns
from ov_assets.sources.formats.geo.soft import read_platforms
from ov_assets.sources.formats.hgnc import ACCESSION_HEADERS, read_hgnc
from ov_assets.sources.matrices import read_annotations
from ov_assets.sources.remote.addresses import SERVICES, geo_folder
from ov_assets.sources.remote.columns import downloaded_table
from ov_assets.sources.remote.downloads import Downloads, Remote
from ov_assets.sources.remote.remote_file import RemoteFile
from ov_assets.sources.remote.urls import NAMED
from ov_assets.sources.tables.table import Table

_REFSEQ = Remote("refFlat.txt.gz", f"{SERVICES['UCSC']}/goldenPath/hg38/database/refFlat.txt.gz")
ACCESSION_FILES = ("refFlat.txt*", f"{NAMED['hgnc'].name}*")
"""Patterns of the files that give an accession's gene."""


def platform_file(platform: str) -> RemoteFile:
    by_hand = (f"{platform}.*", *ACCESSION_FILES)
    return RemoteFile(f"GEO's annotation of {platform}.", lambda it: platform_genes(it, platform), by_hand)


def platform_genes(downloads: Downloads, platform: str) -> Path | pd.DataFrame:
    """NCBI's own annotation, which is newer and in one layout, or else the submitter's table."""
    own = Remote(f"{platform}.annot.gz", f"{geo_folder('platforms', platform)}/annot/{platform}.annot.gz")
    submitted = f"{SERVICES['GEO_WEB']}/query/acc.cgi?targ=self&acc={platform}&form=text&view=data"
    path = downloads.get(own, Remote(f"{platform}.txt", submitted))
    if own.name not in downloads.origins:
        downloads.note(f"The genes of {platform} come from its submitter's table, and not from NCBI's {own.name}.")
    genes = _by_accession(downloads, platform, read_annotations(downloads.folder.root, downloads.shown(path))[0])
    return path if genes is None else genes


def family_genes(downloads: Downloads, platform: str, family: Path) -> Path | pd.DataFrame | None:
    """None if the family file of one platform names its probes' genes itself."""
    try:
        table = read_platforms(downloads.folder.root, downloads.shown(family))[0]
    except InputError:
        return platform_genes(downloads, platform)
    return _by_accession(downloads, platform, table)


def _by_accession(downloads: Downloads, platform: str, table: Table) -> pd.DataFrame | None:
    """``probe`` and ``gene``, if the table names sequences and no genes."""
    if gene_columns(table) or not (columns := accession_columns(table)):
        return None
    probes = pd.Index(table.text(0), dtype="str", name="probe")
    cells = pd.concat([pd.Series(table.text(column), probes, dtype="str") for column in columns])
    accessions = cells.str.upper().str.findall(r"[A-Z]+_?\d+").explode().dropna().rename("name")
    pairs = accessions.reset_index().merge(_genes_of_accessions(downloads)).drop_duplicates(["probe", "symbol"])
    if pairs.empty:
        raise InputError(
            f"{platform} names no genes, and none of its accessions is known as a human gene's. Give a table of its "
            "probes and their genes in the cohort's table of ov.toml:"
            + choices({"with the path of that table": line("probes", f"data/{platform}_genes.csv")})
        )
    genes = pairs.groupby("probe")["symbol"].agg("///".join).rename("gene")
    downloads.note(
        f"{platform} names sequences and no genes. RefSeq and HGNC give a gene for {len(genes):,} of its "
        f"{len(probes):,} probes. For the others, give `probes` a map of your own."
    )
    return genes.reindex(probes, fill_value="").reset_index()


def _genes_of_accessions(downloads: Downloads) -> pd.DataFrame:
    """``name`` and ``symbol``. UCSC lists the current RefSeq transcripts; HGNC adds older ones, and some of GenBank."""
    table = downloaded_table(downloads, downloads.get(_REFSEQ))
    table = table.under([""] * len(table.header))
    current = pd.DataFrame({"name": table.text(1), "symbol": table.text(0)}, dtype="str").drop_duplicates()
    names = read_hgnc(downloads.folder.root, downloads.shown(downloads.get(NAMED["hgnc"])), ACCESSION_HEADERS)
    others = names[names["kind"].isin(list(ACCESSION_HEADERS)) & ~names["name"].isin(current["name"])]
    return pd.concat([current, others[["name", "symbol"]]])
