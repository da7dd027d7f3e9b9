"""What a kind of study is put together from: analyses, each with its steps and its part of the report."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_type_hints

from ov_assets.reports.page import Section
from ov_assets.studies.results import Results


@dataclass
class Step:
    """A typed function that becomes one asset, named after it and described by its docstring.

    Its parameters name what it needs:

    - another step, or ``settings``;
    - the cohorts of one of the settings' ``roles``, such as ``train`` or ``validation``, each with its
      `expression`;
    - ``ROLE_assays``, a `Cohort` for each cohort of that role and each of the settings' ``assay_names`` that it has,
      with the samples that the assay measured. Its ``assay`` is that name;
    - ``ROLE_samples``, a `Cohort` without a matrix for each cohort, with the samples of all its assays;
    - ``KEY_file``, a `StudyFile`, for one of the settings' ``files``; ``KEY_files`` for ``KEY_1`` and so on;
    - ``ROLE_scans``, if the settings say ``reads_scans``; and a ``workspace``;
    - the settings' ``sheet_columns``, and the ``frozen`` version that they pin;
    - ``own_objects``, the values of the settings' ``own_names`` in the project's ``defs.py``;
    - the project's ``gene_names``, ``gene_sets`` or ``cell_signature``.

    `where` is the step's to apply, with `matching`: these cohorts' ``samples`` have the columns that it names.

    Any predictor is an assay or a column. A cohort's `radiomics` table is the assay ``radiomics``. MicroRNAs are one of
    its `assays`, or the `expression` of a cohort of their own, which a role such as ``mirna`` gives. Serum markers are
    ``sheet_columns``, which cover the samples of the study's assays, or all if a step takes ``ROLE_samples``.

    Where something is not declared, a parameter with a default goes without. Otherwise the step is left out, with
    those that need it.

    Attributes:
        checks: For each kind of warning that it can give, a description of the asset check.
        validates: Its results concern validation cohorts, so they are not stored with a model version. A frozen study
            runs only these steps.
        is_quick: ``ov check`` runs it, to find problems in the inputs.
        publishes: Its tables, findings and ``files`` are published at once, even if a later step fails.
        name: In place of the function's, where the settings choose between functions for one step.
    """

    function: Callable[..., Results]
    checks: Mapping[str, str] = field(default_factory=dict)
    validates: bool = False
    is_quick: bool = False
    name: str = ""
    publishes: bool = False

    def __post_init__(self) -> None:
        self.name = self.name or self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())

    @property
    def types(self) -> dict[str, Any]:
        """Of each parameter, and of ``return``."""
        return get_type_hints(self.function)

    @property
    def parameters(self) -> dict[str, bool]:
        """Whether each is required."""
        return {name: it.default is it.empty for name, it in inspect.signature(self.function).parameters.items()}


@dataclass(frozen=True)
class Analysis:
    """One question that a study asks, such as which genes differ or how the groups survive.

    Attributes:
        steps: They may need the steps of any other analysis of the study.
        sections: Its part of the report, from the study's results and settings. An empty section is left out.
        methods: Its sentences of the methods paragraph, from the same. They claim only what ran.
    """

    steps: Sequence[Step] = ()
    sections: Callable[[Results, Any], Sequence[Section]] = lambda results, settings: ()
    methods: Callable[[Results, Any], str] = lambda results, settings: ""


def in_dependency_order(steps: Sequence[Step]) -> list[Step]:
    """The steps as they are listed, except that each comes after those that it needs."""
    waiting, ordered = {step.name: step for step in steps}, []

    def place(name: str) -> None:
        if step := waiting.pop(name, None):
            for parameter in step.parameters:
                place(parameter)
            ordered.append(step)

    for step in steps:
        place(step.name)
    return ordered
