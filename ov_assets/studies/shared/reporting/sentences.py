"""Sentences of a methods paragraph that several kinds of study share. Each is empty where its analysis did not run."""

from collections import Counter
from collections.abc import Iterable

from ov_assets.errors import number_of
from ov_assets.studies.results import Results


def paragraph(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def series(items: Iterable[object]) -> str:
    """``A, B and C``."""
    *most, last = [str(item) for item in items] or [""]
    return f"{', '.join(most)} and {last}" if most else last


def samples_used(results: Results) -> str:
    """What the final model scored, by cohort: fewer than a cohort has, if some were left out."""
    scored = results.table("predictions", model="final").dropna(subset="score")
    clauses = []
    for role, rows in (
        ("trained on", scored[scored.protocol == "training"]),
        ("tested on", scored[scored.protocol == "external"]),
    ):
        counts = [
            f"{number_of(len(of), 'sample')} of {cohort}{_classes(of.get('truth'))}"
            for cohort, of in rows.groupby("cohort", sort=False)
        ]
        clauses += [f"{role} {series(counts)}"] * bool(counts)
    return f"The model was {'; it was '.join(clauses)}." if clauses else ""


def _classes(truth: Iterable[object] | None) -> str:
    counts = Counter(name for name in (() if truth is None else truth) if isinstance(name, str))
    return f" ({', '.join(f'{count:,} {name}' for name, count in counts.most_common())})" if counts else ""


def validation(results: Results, folds: int, intervals: str, unit: str = "patient") -> str:
    """How a model was validated. ``intervals`` is the outcome's sentence on its metrics."""
    protocols = set(results.table("performance").protocol)
    return paragraph(
        (
            f"The whole procedure was repeated inside cross-validation of up to {folds} folds, which kept each "
            f"{unit}'s samples together."
        )
        * ("nested" in protocols),
        *results.messages("repeated_folds"),
        "Validation samples were scored one at a time, and their values and labels chose nothing."
        * ("external" in protocols),
        intervals * bool(protocols),
    )
