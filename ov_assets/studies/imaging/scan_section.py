"""What a report and its methods say of the scans."""

import pandas as pd

from ov_assets.errors import number_of
from ov_assets.methods.imaging.habitats import PUBLISHED_COUNTS
from ov_assets.methods.imaging.radiomics.limits import LOG_SIGMAS_MM
from ov_assets.reports.page import Block, Figure, Page, Paragraph, Section, Table
from ov_assets.reports.picture import PRIVATE
from ov_assets.studies.imaging.extraction_settings import ExtractionSettings
from ov_assets.studies.imaging.names import title
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sentences import paragraph, series

_ABOUT_SCANS = ["unusable_scan", "doubtful_scan", "repeated_scan", "lesions", "mask_geometry", "empty_habitat"]
_FILTERS = {
    "wavelet": "eight Coiflet-1 wavelet bands",
    "log": f"Laplacians of Gaussians of {series(f'{sigma:g}' for sigma in LOG_SIGMAS_MM)} mm",
    "squareroot": "the square root",
}


def scan_section(results: Results) -> list[Section]:
    """One section, or none for a study without scans."""
    scans = _extracted(results)
    notes = [(it.cohort, it.severity, it.message) for it in results.findings if it.kind in _ABOUT_SCANS]
    blocks: list[Block] = []
    if len(scans):
        blocks += [Table(_geometry(scans), "The scans with features: medians and ranges."), *_overlays(results)]
        blocks += [*_habitats(results, scans), *_agreement(results)]
    if notes:
        rows = pd.DataFrame(notes, columns=["Cohort", "Severity", "Finding"])
        rows = rows.sort_values("Severity", ascending=False, kind="stable")
        blocks.append(Table(rows, f"{number_of(len(rows), 'finding')} on single scans.", collapsed=len(rows) > 10))
    return [Section("Scans", blocks)] if blocks else []


def scan_page(name: str, results: Results) -> Page | None:
    """The section alone, so that masks can be checked before there are patients enough for a model."""
    if not (sections := scan_section(results)):
        return None
    summary = f"The table radiomics has the features of {number_of(len(results.table('scans')), 'sample')}."
    warned = {(it.cohort, it.sample_id) for it in results.findings if it.severity == "warning" and it.sample_id}
    summary += f" Read the warnings on {number_of(len(warned), 'sample')}." * bool(warned)
    return Page(name, "Scans and habitats", [summary], [], sections)


def extraction_text(results: Results, settings: ExtractionSettings) -> str:
    """Sentences of the methods paragraph; none if no features were extracted."""
    if _extracted(results).empty:
        return ""
    within = "the image" if settings.normalize == "image" else "the body round the tumour"
    steps = ["corrected for bias by N4"] * bool(settings.bias_correction)
    if settings.normalize is True:
        steps.append("normalised to percent above the peak of muscle in the histogram of the body")
    elif settings.normalize:
        steps.append(f"standardised to a mean of 0 and a standard deviation of 100 within {within}")
    steps += [f"resampled linearly to cubes of {settings.spacing:g} mm"] if settings.spacing else []
    if settings.habitat_boundary is not None:
        division = f"into two habitats at an intensity of {settings.habitat_boundary:g}"
    elif settings.habitats == "as_published":
        division = "by k-means on its intensities into the 2 to 20 habitats with the highest Calinski–Harabasz index"
    else:
        division = f"into {settings.habitats} habitats by k-means on its intensities"
    levels = f"grey levels {settings.bin_width:g} wide" if settings.bin_width else f"{settings.levels} grey levels"
    images = series(["the original image", *(_FILTERS.get(name, f"the {name}") for name in settings.filters)])
    count = len(results.table("radiomics")[["region", "feature"]].drop_duplicates())
    agreement = results.table("reader_agreement")
    return paragraph(
        f"In SimpleITK, scans were {series(steps)}." * bool(steps),
        "Of several lesions, the largest was taken." * (settings.lesions == "largest"),
        f"Each tumour was divided {division}." * bool(settings.habitats),
        f"{count:,} features of shape, intensity and texture, as pyradiomics defines them, were taken with {levels} "
        f"from {images}.",
        f"From two readers' masks of {agreement.n.max()} training patients, the {agreement.is_kept.sum():,} features "
        f"with an ICC(2,1) of at least {settings.min_icc:g} were kept; each outer fold chose its own."
        * bool(len(agreement)),
    )


def _extracted(results: Results) -> pd.DataFrame:
    return results.table("scans").dropna(subset="volume_ml")


def _median_and_range(values: pd.Series, form: str = ".3g") -> str:
    low, middle, high = (f"{float(value):{form}}" for value in values.astype(float).quantile([0, 0.5, 1]))
    return middle if low == high else f"{middle} ({low} to {high})"


def _geometry(scans: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (
            cohort,
            len(of),
            _median_and_range(of.pixel_mm),
            _median_and_range(of.slice_mm),
            _median_and_range(of.volume_ml, ",.1f"),
        )
        for cohort, of in scans.groupby("cohort", sort=False)
    ]
    return pd.DataFrame(rows, columns=["Cohort", "Scans", "Pixel, mm", "Slice, mm", "Tumour, mL"])


def _overlays(results: Results) -> list[Block]:
    caption = (
        "{} tumours, at even steps from the smallest to the largest, each in its largest slice. The colour should "
        "cover the tumour and nothing else."
    )
    return [
        Figure(f"{role}_overlays", picture, caption.format(role.capitalize()))
        for role in ("training", "validation")
        if (picture := results.pictures.get(f"{PRIVATE}{role}_overlays"))
    ]


def _habitats(results: Results, scans: pd.DataFrame) -> list[Block]:
    shares, contrasts = (results.table("radiomics", feature=f"habitat_{each}") for each in ("share", "contrast"))
    if shares.empty:
        return []
    rows = [
        (
            title(str(region)),
            (of > 0).sum(),
            _median_and_range(of, ".0%"),
            _median_and_range(contrasts["value"][contrasts.region == region], ",.0f"),
        )
        for region, of in shares.groupby("region", sort=False)["value"]
        if (of > 0).any()
    ]
    table = pd.DataFrame(rows, columns=["Habitat", "Tumours with it", "Share of the tumour", "Contrast to the rest"])
    chosen, most = scans.published_habitats.dropna(), PUBLISHED_COUNTS[-1]
    search = (
        f"As published, the Calinski–Harabasz index chooses among 2 to {most} habitats. It chose the most for "
        f"{(chosen == most).sum()} of {number_of(len(chosen), 'tumour')}. On intensities alone the index tends "
        "to grow with the number of habitats, so its choice says little of a tumour."
    )
    masks = (
        "Habitat 1 is the brightest. A tumour that is all solid is divided too, and a low contrast shows it. Each "
        "patient's habitats are in habitats/STUDY/COHORT/SAMPLE.nii.gz, which ITK-SNAP opens as a segmentation of "
        "the scan."
    )
    return [Paragraph(masks), Table(table, "The habitats: medians and ranges."), Paragraph(search)]


def _agreement(results: Results) -> list[Block]:
    agreement = results.table("reader_agreement")
    if agreement.empty:
        return []
    rows = [
        (title(str(region)), len(of), of.is_kept.sum(), f"{of.icc.median():.2f}")
        for region, of in agreement.groupby("region", sort=False)
    ]
    caption = f"Agreement of two readers on {agreement.n.max()} training patients. Models use only the features kept."
    return [Table(pd.DataFrame(rows, columns=["Region", "Features", "Kept", "Median ICC"]), caption)]
