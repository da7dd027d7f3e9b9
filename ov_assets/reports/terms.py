"""The field's terms in plain words. A page explains each of them once, where it first appears."""

import re
from collections.abc import Mapping

TERMS = {
    "AUC": (
        r"\bAUCs?\b",
        "how often a model puts two patients of different classes in the right order. 0.5 is chance, and 1 is perfect.",
    ),
    "C-index": (
        r"\bC-ind(ex|ices)",
        "how often, of two patients, the one with the higher risk score has her event first. 0.5 is chance, and 1 is "
        "perfect.",
    ),
    "Score": (
        r"\b[Ss]cores?\b",
        "one number for each sample that sums up its measurements. It ranks samples, and is not itself a verdict.",
    ),
    "Call": (
        r"\b[Cc]all(s|ed)?\b(?! for\b)",
        "the class that a model gives a sample, such as tumour or normal, by which side of a cut-off its score is on.",
    ),
    "As published": (
        r"\b[Aa]s published\b",
        "tested in the way of the paper that the study follows: on samples that helped to choose the model. That "
        "flatters it, so the number is only for comparison with the paper's.",
    ),
    "Signature": (r"\b[Ss]ignatures?\b", "a list of genes whose levels are added up to one score."),
    "Balanced accuracy": (r"[Bb]alanced accuracy", "the share of right calls, averaged over the classes."),
    "Spearman correlation": (
        r"Spearman|\brho\b",
        "how alike two rankings are. 0 is no relation, 1 the same order, and −1 the reverse.",
    ),
    "Hazard ratio (HR)": (
        r"[Hh]azard ratio|\bHR\b",
        "the rate of death or recurrence in one group over that in the other. Above 1 the first group, or a higher "
        "value, does worse; below 1 it does better.",
    ),
    "95% CI": (
        r"95% (CI|interval)",
        "the confidence interval, which is the range of true values that fit the data. The wider, the less is known.",
    ),
    "External": (r"\b[Ee]xternal\b", "measured in a separate cohort, which had no part in building the model."),
    "Nested": (
        r"\b[Nn]ested\b",
        "measured in the training cohorts, by building the model again and again without some patients and testing "
        "it on those.",
    ),
    "p": (
        r"\bp [=<]|p-values?\b",
        "how often chance alone would give a result this strong. Below 0.05 is the usual bar.",
    ),
    "FDR": (r"\bFDR\b", "the false discovery rate, which is the expected share of chance findings in a list of hits."),
    "Features": (
        r"\b[Ff]eatures\b",
        "what is measured, such as genes, proteins or properties of an image.",
    ),
    "Random-effects test": (
        r"[Rr]andom-effects",
        "a test of the cohorts' average result, which allows that their true results differ.",
    ),
    "Log-rank test": (r"[Ll]og-rank (test|p)", "a test of whether survival curves differ."),
    "Stability": (
        r"\b[Ss]tability\b|under resampling",
        "how well a group or a choice of genes comes back when the analysis is repeated on other samples.",
    ),
    "Bimodality": (r"\b[Bb]imodality\b", "how clearly the scores form two separate peaks."),
    "Ridge regression": (r"\b[Rr]idge\b", "a simple model that adds up many features, each with a small weight."),
    "Covariates": (r"\b[Cc]ovariates\b", "what is known of a patient without the assay, such as her age and stage."),
    "Habitats": (r"\b[Hh]abitats\b", "parts of a tumour that look alike on a scan."),
    "Batch": (r"\b[Bb]atch(es)?\b", "samples that were processed together, and so share technical quirks."),
    "Sensitivity and specificity": (
        r"\b[Ss]pecificity\b",
        "the share of cases that are called cases, and the share of controls that are called controls.",
    ),
    "log2 fold change": (r"log2 fold change", "the difference between two groups: 1 is twice as much, and −1 half."),
    "I²": (r"I²", "the share of the differences between cohorts that chance does not explain."),
}
_OF_THE_PAPER = r"\b[Tt]he paper\b"


class Glossary:
    """The terms that one page has not explained yet. ``paper`` names the one that its study follows."""

    def __init__(self, paper: str = "") -> None:
        self._left = TERMS | ({"The paper": (_OF_THE_PAPER, f"{paper.removesuffix('.')}.")} if paper else {})

    def new_in(self, html: str) -> Mapping[str, str]:
        """The meanings of those that this part of the page uses, in its order. A table's rows are data, not terms."""
        text = re.sub(r"(?s)<tbody>.*?</tbody>|<svg.*?</svg>|<[^>]*>", " ", html)
        places = {term: at.start() for term, (pattern, _) in self._left.items() if (at := re.search(pattern, text))}
        return {term: self._left.pop(term)[1] for term in sorted(places, key=places.__getitem__)}
