"""Files laid out as the services lay them out, at the addresses that their documentation and clients use."""

import gzip
import io
import json
import zipfile
from urllib.parse import urlencode

import numpy as np
import pandas as pd

GEO = "https://ftp.ncbi.nlm.nih.gov/geo"
GEO_WEB = "https://www.ncbi.nlm.nih.gov/geo"
BIOSTUDIES = "https://www.ebi.ac.uk/biostudies"
HGNC = "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt"
CDR = "https://api.gdc.cancer.gov/data/1b5f413e-a8d1-4d10-92eb-7c4ae739ed81"
CCLE_DRUGS = (
    "https://data.broadinstitute.org/ccle_legacy_data/pharmacological_profiling/CCLE_NP24.2009_Drug_data_2015.02.24.csv"
)


def packed(text):
    return gzip.compress(text.encode(), compresslevel=1, mtime=0)


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def real_table(path, **options):
    return pd.read_csv(path, **{"sep": "\t", "dtype": str, "keep_default_na": False} | options)


def noise(features, samples, seed=0):
    """Features by samples, on log2."""
    random = np.random.default_rng(seed)
    values = random.uniform(5, 11, (len(features), 1)) + random.normal(0, 0.5, (len(features), len(samples)))
    return pd.DataFrame(values.round(3), index=list(features), columns=list(samples))


def series_folder(series):
    return f"{GEO}/series/GSE{series[3:-3]}nnn/{series}"


def series_matrix(series, platform, samples, values=None, others=()):
    """``samples`` has a row for each accession, and GEOquery's column names, such as ``characteristics_ch1.1``."""

    def line(key, cells):
        return "\t".join([key, *(f'"{cell}"' for cell in cells)]) + "\n"

    text = line("!Series_geo_accession", [series])
    text += "".join(line("!Series_platform_id", [each]) for each in sorted({platform, *others})) + "\n"
    samples = samples.assign(geo_accession=samples.index, platform_id=platform).fillna("")
    text += "".join(line(f"!Sample_{name.partition('.')[0]}", cells) for name, cells in samples.items())
    text += "!series_matrix_table_begin\n" + line('"ID_REF"', samples.index)
    if values is not None:
        text += values[samples.index].to_csv(sep="\t", header=False, na_rep="null")
    return packed(text + "!series_matrix_table_end\n")


def serve_series(mirror, series, platform, samples, values=None, is_one_of_several=False):
    name = f"{series}{f'-{platform}' * is_one_of_several}_series_matrix.txt.gz"
    mirror.serve(f"{series_folder(series)}/matrix/{name}", series_matrix(series, platform, samples, values))
    return name


def annotation(platform, genes):
    rows = "".join(f"{probe}\t\t{gene}\t\n" for probe, gene in genes.items())
    head = (
        f"^Annotation\n!Annotation_platform = {platform}\n!platform_table_begin\nID\tGene title\tGene symbol\tGene ID\n"
    )
    return packed(f"{head}{rows}!platform_table_end\n")


def serve_annotation(mirror, platform, genes):
    address = f"{GEO}/platforms/GPL{platform[3:-3]}nnn/{platform}/annot/{platform}.annot.gz"
    mirror.serve(address, annotation(platform, genes))


def serve_cases(mirror, hits, project="TCGA-OV", size=2000):
    for start in range(0, len(hits) or 1, size):
        query = {
            "filters": json.dumps({"op": "in", "content": {"field": "project.project_id", "value": [project]}}),
            "expand": "demographic,diagnoses,diagnoses.pathology_details,diagnoses.treatments,follow_ups",
            "format": "json",
            "sort": "submitter_id:asc",
            "size": 2000,
            "from": start,
        }
        page = hits[start : start + size]
        data = {"hits": page, "pagination": {"count": len(page), "total": len(hits), "size": size, "from": start}}
        mirror.serve(f"https://api.gdc.cancer.gov/cases?{urlencode(query)}", json.dumps({"data": data, "warnings": {}}))


def processed_matrix(values, prefix=""):
    head = "\t".join(["Scan REF", *values.columns]) + "\nReporter REF" + "\tnormalized" * values.shape[1] + "\n"
    return head + values.rename(index=lambda probe: prefix + probe).to_csv(sep="\t", header=False)


def serve_design(mirror, design, genes, database="hugo"):
    head = f"Array Design Name\tAn array\n\n[main]\nBlock Column\tReporter Name\tReporter Database Entry[{database}]\n"
    rows = "".join(f"1\t{probe}\t{gene}\n" for probe, gene in genes.items())
    mirror.serve(f"{BIOSTUDIES}/files/{design}/{design}.adf.txt", head + rows)
