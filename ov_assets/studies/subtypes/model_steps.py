"""The steps that make classifiers of the splits, weigh a second assay's support, and pick the leading one."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.methods.classifiers.centroids import nested_centroids
from ov_assets.methods.clustering.mixtures import Mixture
from ov_assets.methods.evaluation.folds import Labels
from ov_assets.methods.evaluation.metrics import CROSS_VALIDATION_INFLATION, call_estimates
from ov_assets.sources.formats.gene_weights import read_mixture
from ov_assets.studies.core.evaluation import performance_rows
from ov_assets.studies.references import StudyFile
from ov_assets.studies.results import Results, Trained, combined
from ov_assets.studies.shared.patients import once
from ov_assets.studies.shared.scoring.cohort_scaler import CohortScaler
from ov_assets.studies.shared.scoring.features import Features
from ov_assets.studies.shared.scoring.subtyper import GROUPS, Classifier, Signature
from ov_assets.studies.subtypes.consensus.centroids import Centroids
from ov_assets.studies.subtypes.data_steps import SECOND_ASSAY, Tumours
from ov_assets.studies.subtypes.model import SubtypeModel
from ov_assets.studies.subtypes.scoring import draft, scaled_cohorts, scores_of, subtype_patients
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets.studies.subtypes.split_steps import BATCH, CONTINUUM, UNSTABLE, Splits

SUPPORT = "mirna_balanced_accuracy"
_MIN_GROUP = 5
_CAVEATS = {
    UNSTABLE: "The split is not stable, so its calls may mean nothing.",
    CONTINUUM: "The split cuts through a continuum, so its scores order the samples but its calls are no subtypes.",
    BATCH: "The split merely follows batch, so its calls mean nothing.",
}


@dataclass(frozen=True, kw_only=True)
class Classifiers(Results):
    """``fields`` is the JSON of each `Classifier`, by name."""

    fields: str

    @property
    def by_name(self) -> dict[str, Classifier]:
        return TypeAdapter(dict[str, Classifier]).validate_python(json.loads(self.fields))


def classifiers(
    splits: Splits,
    train: list[Cohort],
    settings: SubtypeSettings,
    training_set: Tumours | None = None,
    mixture_file: StudyFile | None = None,
) -> Classifiers:
    """Each split's score on genes scaled to [-1, 1], and the mixture of two Gaussians that turns it into calls."""
    fitted = {}
    for name, weights in splits.weights.items():
        if mixture_file:
            fitted[name] = Classifier(list(weights), weights, *read_mixture(mixture_file.root, mixture_file.path))
        elif training_set:
            signature = draft(name, Signature(list(weights), weights), settings.min_gene_share)
            scored, problems = scores_of(signature, train, training_set.samples)
            if scored.empty:
                raise InputError(f"The mixture cannot be fitted. {problems[0].message}")
            fitted[name] = Classifier(
                list(weights), weights, list(GROUPS), _mixture(once(scored), splits.members, name)
            )
    return Classifiers(fields=json.dumps({name: asdict(each) for name, each in fitted.items()}))


def _mixture(patients: pd.DataFrame, members: pd.DataFrame, name: str) -> Mixture:
    """From the groups that were found or, for a signature, from the scores' halves, with the larger group first."""
    scores = patients.score.to_numpy()
    if name in members:
        return Mixture.fit(scores, members.set_index("patient")[name][patients.patient].to_numpy(int))
    mixture = Mixture.fit(scores, (scores > 0).astype(int))
    step = 1 if mixture.proportions[0] >= mixture.proportions[1] else -1
    return Mixture(mixture.proportions[::step], mixture.means[::step], mixture.variance)


def mirna_support(
    mirna: list[Cohort], train: list[Cohort], training_set: Tumours, classifiers: Classifiers, settings: SubtypeSettings
) -> Results:
    """How well the second assay predicts each split, by nearest shrunken centroids in nested cross-validation."""
    values, parts = training_set.assays[SECOND_ASSAY].dropna(how="all"), []
    for name, classifier in classifiers.by_name.items():
        scored = scores_of(draft(name, classifier, settings.min_gene_share), train, training_set.samples)[0]
        patients = once(scored)
        patients = patients[patients.index.isin(values.index)]
        labels = Labels.of(patients.call == classifier.groups[1])
        if labels.class_sizes.min() < _MIN_GROUP:
            message = f"{name} was not tested: a group has fewer than {_MIN_GROUP} patients in {mirna[0].name}."
            parts.append(Results(findings=[Finding("no_support", "warning", message)]))
            continue
        log_odds, selected = nested_centroids(
            values.loc[patients.index].to_numpy(), labels, settings.folds, settings.seed
        )
        estimate = call_estimates(log_odds > 0, labels, CROSS_VALIDATION_INFLATION)["balanced_accuracy"]
        consensus = pd.DataFrame({"feature": values.columns, "stability": selected})[selected == 1]
        predicted = {"score": log_odds, "call": np.array(classifier.groups)[(log_odds > 0) * 1], "truth": patients.call}
        tables = {
            "performance": performance_rows({mirna[0].name: {SUPPORT: estimate}}, name, "nested"),
            "predictions": patients[["cohort", "sample_id"]].assign(
                **predicted, model=f"mirna_{name}", protocol="nested"
            ),
            "panels": consensus.assign(method=f"mirna_{name}"),
        }
        parts.append(Results(tables=tables))
    return combined(parts)


def model(
    splits: Splits,
    classifiers: Classifiers,
    patients: Tumours,
    train: list[Cohort],
    validation: list[Cohort],
    settings: SubtypeSettings,
    mirna_support: Results | None = None,
    reference: list[Cohort] | None = None,
) -> Trained:
    """The classifiers, led by the split that the second assay supports best, or else by the most stable one."""
    rows = splits.table("splits").set_index("model")
    eligible = rows.index[rows.status == rows.status.iloc[0]]
    support = (mirna_support or Results()).table("performance")
    support = support[support.model.isin(eligible) & (support.ci_low > 0.5)]
    lead = support.model.iloc[support.value.argmax()] if len(support) else eligible[0]
    caveat = _CAVEATS.get(rows.status[lead], "")
    estimates = combined([splits, mirna_support or Results()]).table("performance", model=lead)
    tables = {
        "panels": splits.table("panels", method=lead).assign(method="final"),
        "performance": estimates.assign(model="final"),
    }
    whole = registered(classifiers.by_name, lead, caveat, patients, train, validation, reference, settings)
    return Trained(model=whole.to_json(), tables=tables)


def registered(
    fitted: Mapping[str, Classifier | Centroids],
    lead: str,
    caveat: str,
    patients: Tumours,
    train: list[Cohort],
    validation: list[Cohort],
    reference: list[Cohort] | None,
    settings: SubtypeSettings,
) -> SubtypeModel:
    """The classifiers, with what the leading one needs to know of the cohorts."""
    rule, panel, cohorts = fitted[lead], fitted[lead].panel, [*train, *validation]
    scaled_by = subtype_patients(patients.samples, train, validation, settings)
    # An unstable split owes its coherence to the search, so its absence says nothing of another cohort.
    if not caveat:
        found = scaled_cohorts(draft(lead, rule, settings.min_gene_share), train or validation, scaled_by, scaled_by)
        coherences = [rule.coherence(scaled) for _, scaled in found if not isinstance(scaled, str)]
        rule = replace(rule, trained_coherence=round((min if train else max)(coherences, default=0.0), 3))
    model = SubtypeModel(
        features=Features(panel).with_profile(cohort.expression for cohort in train),
        scaler=CohortScaler.of(panel, [] if settings.mixture else train),
        predictors={**fitted, lead: rule},
        lead=lead,
        min_gene_share=settings.min_gene_share,
        caveat=caveat,
    ).with_cohorts(cohorts, scaled_by)
    if not model.scaler.references:
        reasons = "; ".join(f"{each.name}, since {model.statistics_of(each, scaled_by)}" for each in cohorts)
        raise InputError(f"No cohort can be scored: {reasons}.")
    return model.against(reference[0], settings.diagnoses) if reference else model
