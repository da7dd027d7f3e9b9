"""RNA-seq that comes as one file a sample: Salmon's transcripts, and the GDC's STAR gene counts."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from ov_assets.errors import InputError, listed
from ov_assets.progress import counted
from ov_assets.project.qpcr_settings import QPCR_DEFAULTS, QpcrSettings
from ov_assets.sources import limits
from ov_assets.sources.assay import Assay, labelled
from ov_assets.sources.files import locate, plain_name
from ov_assets.sources.qpcr.comparative import comparative_ct
from ov_assets.sources.qpcr.exports import read_plates
from ov_assets.sources.tables import Table, read_table

_SALMON = re.compile(r"(?P<sample>.*?)[._-]?(quant)?\.sf")
_STAR = re.compile(r"(?P<sample>.*?)[._-]?(rna_seq\.)?(augmented_)?star_gene_counts\.(tsv|txt)")
_DEPTHS = ("*", "*/*", "*/*/*")


def read_folder(root: Path, path: str, qpcr: QpcrSettings = QPCR_DEFAULTS) -> Assay:
    """A sample is named by its file or, where the files have folders of their own, by its folder."""
    folder = locate(root, path)
    files = sorted(file.relative_to(folder) for depth in _DEPTHS for file in folder.glob(depth) if file.is_file())
    files = [file for file in files if not any(part.startswith(".") for part in file.parts)]

    def matching(pattern: str | re.Pattern[str]) -> list[Path]:
        return [file for file in files if re.fullmatch(pattern, plain_name(file).name)]

    def shown(file: Path) -> str:
        return str(Path(path, file))

    if found := [file for file in matching(_SALMON) if ".genes." not in file.name]:
        maps = matching(r"(?i).*(tx2gene|t2g).*\.(tsv|csv|txt)")
        annotation = read_table(root, shown(maps[0])) if len(maps) == 1 else None
        return read_salmon(root, _named(path, found, _sample_names(found, _SALMON)), annotation)
    if found := matching(_STAR):
        names = _sample_names(found, _STAR)
        for sheet in matching(r"gdc_sample_sheet.*\.tsv"):
            table = read_table(root, shown(sheet))
            barcodes = dict(zip(*map(table.text, table.columns("File Name", "Sample ID")), strict=True))
            names = [barcodes.get(plain_name(file).name, name) for file, name in zip(found, names, strict=True)]
        # The GDC's sheet gives a sample's aliquots one barcode.
        seen: Counter[str] = Counter()
        for at, name in enumerate(names):
            seen[name] += name.startswith("TCGA-")
            names[at] += f" ({seen[name]})" if seen[name] > 1 else ""
        return read_star(root, _named(path, found, names))
    if plates := read_plates(root, list(map(shown, matching(r"(?i)(?!~\$).*\.(csv|tsv|txt|xls[xmb]?|ods)")))):
        return comparative_ct(path, plates, qpcr)
    raise InputError(
        f"{path} is a folder without Salmon's quant.sf, the GDC's star_gene_counts.tsv, or qPCR results with a Ct for "
        "each well. Name a matrix file."
    )


def lone_sample(root: Path, path: str) -> dict[str, str]:
    """One sample's file, named as it would be in a folder."""
    file = locate(root, path).absolute()
    found = _SALMON.fullmatch(plain_name(file).name) or _STAR.fullmatch(plain_name(file).name)
    return {(found["sample"] or file.parent.name) if found else plain_name(file).stem: path}


def read_salmon(root: Path, files: dict[str, str], annotation: Table | None = None) -> Assay:
    """TPM and estimated counts of transcripts, from each sample's file."""
    names, (tpm, reads) = _stacked(root, files, "Name", "TPM", "NumReads")
    # An index built from GENCODE's own FASTA names each transcript with its gene: ENST…|ENSG…|…
    if annotation is None and all("|ENS" in name for name in names):
        annotation = Table.of("", ["transcript", "gene"], zip(*(it.split("|")[:2] for it in names), strict=True))
    samples, transcripts = list(files), [name.partition("|")[0] for name in names]
    matrix, counts = (labelled(values, samples, transcripts) for values in (tpm, reads))
    return Assay(matrix, "Salmon output", annotation=annotation, scale="linear", reads=counts)


def read_star(root: Path, files: dict[str, str]) -> Assay:
    """Unstranded counts, which the GDC gives for every library, from each sample's file."""
    genes, (counts,) = _stacked(root, files, "gene_id", "unstranded")
    return Assay(labelled(counts, list(files), genes), "GDC STAR counts", scale="counts")


def _sample_names(files: list[Path], pattern: re.Pattern[str]) -> list[str]:
    for level in (0, 1):
        folders = [file.parts[level] for file in files if len(file.parts) > level + 1]
        if len(set(folders)) == len(files):
            return folders
    stems = [pattern.sub(r"\g<sample>", plain_name(file).name) for file in files]
    return [stem or file.parent.name or "sample" for stem, file in zip(stems, files, strict=True)]


def _named(path: str, files: list[Path], names: list[str]) -> dict[str, str]:
    if twice := [str(file) for file, name in zip(files, names, strict=True) if names.count(name) > 1]:
        raise InputError(f"{path} has several files for one sample: {listed(twice)}. Keep one, or rename them.")
    return {name: str(Path(path, file)) for name, file in zip(names, files, strict=True)}


def _stacked(root: Path, files: dict[str, str], id_header: str, *headers: str) -> tuple[list[str], np.ndarray]:
    """The features, and for each header its values as features by samples."""
    paths = list(files.values())
    features: list[str] = []
    values = np.empty(0)
    for at, path in enumerate(counted(paths, "sample")):
        table = read_table(root, path)
        ids, *columns = table.columns(id_header, *headers)
        names, numbers = table.text(ids), table.values(columns)
        if "" in names:
            names, numbers = list(filter(None, names)), numbers[[name != "" for name in names]]
        if not at:
            limits.check_matrix(str(Path(path).parent), len(paths), len(names))
            features, values = names, np.empty((len(paths), len(names), len(headers)))
        if names != features:
            if sorted(names) != sorted(features):
                raise InputError(
                    f"{path} lists other features ({len(names):,}) than {paths[0]} ({len(features):,}). One is cut "
                    "off, or they were quantified against different references: use one for the whole cohort."
                )
            numbers = numbers[np.argsort(names)[np.argsort(np.argsort(features))]]
        values[at] = numbers
    return features, values.T
