"""Write made-up matrices, given as features by samples, in the formats that users bring."""

import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from ov_assets.cohorts.assays.measurements import read_measurements
from ov_assets.cohorts.assembly import assemble_cohort
from ov_assets.cohorts.genes.nomenclature import Nomenclature, packaged_nomenclature
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.formats.hgnc import read_hgnc


def write(folder, name, content):
    """Write text, bytes or a frame, and return the name."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, pd.DataFrame):
        content.to_csv(path, sep="," if name.endswith(".csv") else "\t")
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def load(folder, genes=True, **keys):
    """The cohort that these keys of ov.toml declare."""
    settings = CohortSettings(**keys)
    nomenclature = packaged_nomenclature() if genes else None
    if isinstance(genes, str):
        nomenclature = Nomenclature(read_hgnc(folder, genes))
    measurements = read_measurements(folder, "lab", settings, nomenclature) if settings.expression else None
    return assemble_cohort(folder, "lab", settings, measurements)


def messages(cohort, kind, severity=None):
    return [it.message for it in cohort.findings if it.kind == kind and severity in (None, it.severity)]


def log_matrix(features, samples, seed=0):
    """Log2 abundances. Either side is a list of names or a count."""
    features = [f"G{at}" for at in range(features)] if isinstance(features, int) else features
    samples = [f"S{at}" for at in range(samples)] if isinstance(samples, int) else samples
    rng = np.random.default_rng(seed)
    levels = np.random.default_rng(0).normal(8, 2, (len(features), 1))
    values = levels + rng.normal(0, 0.6, (len(features), len(samples)))
    return pd.DataFrame(values.round(4), pd.Index(features, name="gene"), samples)


def series_matrix(matrix, *facts):
    """Each fact is a key of ``!Sample_`` and a cell for each sample."""

    def line(start, cells):
        return "\t".join([start, *(f'"{cell}"' for cell in cells)]) + "\n"

    head = "".join(line(f"!Sample_{key}", cells) for key, *cells in [("geo_accession", *matrix.columns), *facts])
    body = matrix.rename(index='"{}"'.format).to_csv(sep="\t", header=False, quoting=3, na_rep="null")
    table = line('"ID_REF"', matrix.columns) + body
    return f'!Series_title\t"Made up"\n\n{head}!series_matrix_table_begin\n{table}!series_matrix_table_end\n'


def platform(name, rows):
    table = "".join("\t".join(row) + "\n" for row in rows)
    return f"^PLATFORM = {name}\n#ID = \n!platform_table_begin\n{table}!platform_table_end\n"


def soft_samples(matrix, platform_id="GPL1"):
    return "".join(
        f"^SAMPLE = {sample}\n!Sample_platform_id = {platform_id}\n!Sample_characteristics_ch1 = stage: IIIc\n"
        "!sample_table_begin\nID_REF\tVALUE\tABS_CALL\n"
        + "".join(f"{probe}\t{value}\tP\n" for probe, value in values.dropna().items())
        + "!sample_table_end\n"
        for sample, values in matrix.items()
    )


def gct(matrix):
    body = matrix.set_index(matrix.index.map(lambda _: "na").rename("Description"), append=True)
    return "#1.2\n{}\t{}\n".format(*matrix.shape) + body.rename_axis(["Name", "Description"]).to_csv(sep="\t")


def star_counts(counts):
    """One sample's file, from its counts by versioned Ensembl id."""
    header = "gene_id gene_name gene_type unstranded stranded_first stranded_second tpm_unstranded".replace(" ", "\t")
    tallies = "".join(f"N_{it}\t\t\t750\t750\t750\t\n" for it in ("unmapped", "multimapping", "noFeature", "ambiguous"))
    rows = "".join(f"{gene}\tX\tprotein_coding\t{n}\t{n // 2}\t{n // 2}\t1.5\n" for gene, n in counts.items())
    return f"# gene-model: GENCODE v36\n{header}\n{tallies}{rows}"


def salmon_quant(tpm, reads=None):
    columns = {"Length": 1200, "EffectiveLength": 1000.5, "TPM": tpm, "NumReads": 20 * tpm if reads is None else reads}
    return pd.DataFrame(columns).rename_axis("Name").to_csv(sep="\t")


def write_h5ad(path, matrix, layout="dense", **obs):
    """As anndata's specification has it. A column of ``obs`` is an array, or a dict of a group's arrays."""

    def frame(store, name, index, columns):
        group = store.create_group(name)
        group.attrs.update({"_index": "_index", "encoding-type": "dataframe"})
        group.attrs["column-order"] = np.array(list(columns), dtype=h5py.string_dtype())
        group["_index"] = list(index)
        for key, column in columns.items():
            for part, values in column.items() if isinstance(column, dict) else [("", column)]:
                group[f"{key}/{part}".rstrip("/")] = values

    with h5py.File(path, "w") as store:
        if layout == "dense":
            store["X"] = matrix.T.to_numpy()
        else:
            packed, group = sparse.csr_array(matrix.T.to_numpy()).asformat(layout), store.create_group("X")
            group.attrs.update({"encoding-type": f"{layout}_matrix", "shape": packed.shape})
            group.update({name: getattr(packed, name) for name in ("data", "indices", "indptr")})
        frame(store, "obs", matrix.columns, obs)
        frame(store, "var", matrix.index, {})
