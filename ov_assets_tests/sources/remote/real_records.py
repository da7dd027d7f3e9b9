"""Serve the real public records of the reference folder in the services' layouts.

The metadata is real throughout. The values are real only where a function says so.
"""

import gzip
import re

import pandas as pd

from ov_assets_tests.sources.remote import services
from ov_assets_tests.sources.remote.services import BIOSTUDIES, noise, packed, real_table, series_folder


def curated(data, name):
    return real_table(data / f"clinical/curated/{name}_eset_pdata.txt.gz", encoding="latin-1")


def submitted(table):
    """What the submitters wrote, which curatedOvarianData keeps in one cell."""
    records = [
        dict(part.partition(": ")[::2] for part in cell.split("///")) for cell in table.uncurated_author_metadata
    ]
    return pd.DataFrame(records, index=table.index)


def geo_samples(data, series):
    """GEO's description of each sample, by accession."""
    if (path := data / f"clinical/geo/{series}_metadata.tsv.gz").exists():
        samples = real_table(path)
    else:
        samples = submitted(curated(data, series))
        # The curators merged a patient's arrays, and kept up to two of their accessions.
        samples = samples.assign(geo_accession=samples.geo_accession.str.split(" / ")).explode("geo_accession")
    kept = samples.filter(regex=r"^(title|status|type|source_name_ch1|characteristics_ch1(\.\d+)?|platform_id)$")
    return kept.set_axis(samples.geo_accession)


def serve_gse19161(mirror, data):
    """Both files are as GEO serves them. NCBI has not annotated this platform."""
    folder = data / "cohorts/GSE19161"
    name = "GSE19161_series_matrix.txt.gz"
    mirror.serve(f"{series_folder('GSE19161')}/matrix/{name}", (folder / name).read_bytes())
    family = gzip.decompress((folder / "GSE19161_family.soft.gz").read_bytes())
    platform = re.search(rb"(?s)\^PLATFORM.*?!platform_table_end\r?\n", family)[0]
    mirror.serve(f"{services.GEO_WEB}/query/acc.cgi?targ=self&acc=GPL9717&form=text&view=data", platform)


def serve_mtab386(mirror, data, probes=None):
    """Real mRNA values, with one array a patient. The miRNA values are noise."""
    folder = data / "cohorts/E-MTAB-386"
    values = real_table(folder / "expression.tsv.gz", index_col=0, nrows=probes)
    values = values.rename(columns=lambda name: f"RNA-hyb-DFCI-{name.rpartition('.')[2]}")
    patients = submitted(curated(data, "E.MTAB.386")).filter(regex="^(Source|Characteristics)")
    patients = patients.rename(columns=lambda name: re.sub(r"\.(\w+)\.$", r"[\1]", name).replace(".", " "))
    link = "ftp://ftp.ebi.ac.uk/pub/databases/microarray/data/experiment/MTAB/E-MTAB-386/E-MTAB-386.processed.1.zip"
    assays = [("miRNA", "A-MEXP-1811", "normalized_miRNA.txt.proc"), ("RNA", "A-MEXP-931", "normalized.txt.proc")]
    sdrf = pd.concat(
        patients.assign(
            **{
                "Hybridization Name": f"{kind}-hyb-" + patients["Source Name"],
                "Array Design REF": design,
                "Scan Name": f"{kind}-hyb-" + patients["Source Name"],
                "Derived Array Data Matrix File": file,
                "Comment [Derived ArrayExpress FTP file]": link,
            }
        )
        for kind, design, file in assays
    )
    mirnas = {f"ILMN_31{number}": f"hsa-miR-{number}" for number in range(60)}
    members = {
        "normalized.txt.proc": services.processed_matrix(values, "ebi.ac.uk:MIAMExpress:Reporter:A-MEXP-931."),
        "normalized_miRNA.txt.proc": services.processed_matrix(noise(mirnas, "mi" + values.columns)),
    }
    mirror.serve(f"{BIOSTUDIES}/files/E-MTAB-386/E-MTAB-386.sdrf.txt", sdrf.to_csv(sep="\t", index=False))
    mirror.serve(f"{BIOSTUDIES}/files/E-MTAB-386/E-MTAB-386.processed.1.zip", services.zipped(members))
    services.serve_design(mirror, "A-MEXP-931", real_table(folder / "features.tsv.gz", index_col=0, nrows=probes).gene)
    services.serve_design(mirror, "A-MEXP-1811", mirnas, "mirbase")


def serve_tcga(mirror, data, genes=None):
    """Real values, the real TCGA-CDR workbook, and the real Biotab and MC3 rows in the GDC's and Xena's layouts."""
    values = real_table(data / "cohorts/TCGA-881-genes/expression.tsv.gz", index_col=0, nrows=genes)
    matrix = values.add_suffix("-01").rename_axis("sample").to_csv(sep="\t")
    mirror.serve("https://tcga.xenahubs.net/download/TCGA.OV.sampleMap/HT_HG-U133A.gz", packed(matrix))
    mirror.serve(services.CDR, (data / "clinical/tcga/TCGA-CDR-SupplementalTableS1.xlsx").read_bytes())

    def days(cell):
        return int(cell) if cell.lstrip("-").isdigit() else None

    therapies = {}
    for row in real_table(data / "clinical/tcga/clinical_drug_ov.txt.gz", encoding="latin-1").itertuples():
        therapies.setdefault(row.bcr_patient_barcode, []).append(
            {
                "treatment_or_therapy": "yes",
                "treatment_type": row.therapy_type,
                "therapeutic_agents": row.drug_name,
                "days_to_treatment_start": days(row.days_to_drug_therapy_start),
            }
        )
    hits = [
        {
            "submitter_id": row.bcr_patient_barcode,
            "diagnoses": [
                {
                    "pathology_details": [{"residual_tumor_measurement": row.tumor_residual_disease}],
                    "treatments": therapies.get(row.bcr_patient_barcode, []),
                }
            ],
        }
        for row in real_table(data / "clinical/tcga/clinical_patient_ov.txt.gz").itertuples()
    ]
    services.serve_cases(mirror, hits)
    names = {"Hugo_Symbol": "gene", "HGVSp_Short": "Amino_Acid_Change", "Variant_Classification": "effect"}
    maf = real_table(data / "alterations/tcga_ov_mc3.maf.gz", usecols=[*names, "Tumor_Sample_Barcode"])
    mutations = maf.assign(sample=maf.pop("Tumor_Sample_Barcode").str[:16]).rename(columns=names)
    address = "https://gdc.xenahubs.net/download/TCGA-OV.somaticmutation_wxs.tsv.gz"
    mirror.serve(address, packed(mutations.to_csv(sep="\t", index=False)))


def serve_hgnc(mirror, data):
    content = gzip.decompress((data / "reference/hgnc_complete_set.txt.gz").read_bytes())
    mirror.serve(services.HGNC, content)
    return content


def serve_ccle(mirror, data, genes=None):
    """Every line's real annotation and drug response, and real values for 29 ovarian lines."""
    lines = real_table(data / "cell-lines/ccle_sample_info_2012-04-06.tsv.gz", index_col=0)
    lines = lines[lines["Expression.arrays"] != ""]
    real = pd.read_csv(data / "cell-lines/ccle_rma_1000genes_ovary.tsv.gz", sep="\t", index_col=0, nrows=genes)
    hgnc = real_table(data / "reference/hgnc_complete_set.txt.gz", usecols=["symbol", "entrez_id"], index_col=0)
    probes = (hgnc.entrez_id[hgnc.entrez_id != ""] + "_at").to_dict()
    real = real[real.index.isin(probes)].rename(index=probes)
    values = real.combine_first(noise([*real.index, "AFFX-BioB-3_at"], lines.index))
    accessions = pd.Series([f"GSM{886835 + number}" for number in range(len(lines))], lines.index)
    samples = {
        "title": lines["Cell.line.primary.name"],
        "characteristics_ch1": "primary site: " + lines["Site.Primary"],
        "characteristics_ch1.1": "histology: " + lines["Histology"],
        "characteristics_ch1.2": ("histology subtype1: " + lines["Hist.Subtype1"]).mask(lines["Hist.Subtype1"] == "NS"),
    }
    samples = pd.DataFrame(samples).rename(accessions)
    services.serve_series(mirror, "GSE36133", "GPL15308", samples, values.rename(columns=accessions))
    drugs = data / "cell-lines/CCLE_NP24.2009_Drug_data_2015.02.24.csv.gz"
    mirror.serve(services.CCLE_DRUGS, gzip.decompress(drugs.read_bytes()))
