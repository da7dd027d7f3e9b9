"""A project's published results, for notebooks and scripts. Nothing here changes a result."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import pandas as pd

from ov_assets.bundles.archive import read_bundle
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.orchestration.opening import open_folder
from ov_assets.project.folder import Folder
from ov_assets.studies.shared.scoring.model import UNKNOWN_ORIGIN, Origin
from ov_assets.studies.versions import stored_versions
from ov_assets.warehouse.manifests import published
from ov_assets.warehouse.query import quoted, reading, relations, require_select
from ov_assets.warehouse.store import Store

if TYPE_CHECKING:
    from ov_assets.bundles.making import Made
    from ov_assets.bundles.verifying import Verification
    from ov_assets.gene_profile.profile import Profile
    from ov_assets.lookup.km import KaplanMeier
    from ov_assets.lookup.plot import Plot
    from ov_assets.orchestration.scoring import ProjectModel

Names = str | Iterable[str]


def open_project(folder: str | Path = ".") -> "Project":
    """The project in a folder. Each call on it reads what is published then, and holds no file open afterwards.

    Args:
        folder: The one that holds `ov.toml`.

    Example:
        >>> project = open_project(".")
        >>> "array_lab" in project.cohorts
        True
    """
    return Project(open_folder(Path(folder).expanduser()))


def predict(
    model: str | Path, file: str | Path | pd.DataFrame = "", probes: str | None = None, **said: Any
) -> pd.DataFrame:
    """A published or a bundled model's outputs for a file, or for samples by genes. It needs no project.

    Its other options are given by name: ``as_cohort`` and ``scale``. A bundle takes all those of `Project.predict`.

    Args:
        model: A published model's name, or the path of a bundle.
        file: The path of a matrix, or a data frame (samples, genes) of log2 values.
        probes: The path of a probe map, for a file of probes.
        said: The options of ``ov predict``.

    Returns:
        A row for each sample: `sample_id`, `score`, `call`, any other outputs, and a `note`.

    Example:
        >>> from ov_assets.api import open_project
        >>> project = open_project(".")
        >>> made = project.bundle("markers", "markers.zip", force=True)
        >>> predict("markers.zip", "data/new_samples.csv").call.value_counts().sort_index().to_dict()
        {'healthy': 3, 'tumor': 3}
    """
    return _predicted(None, str(model), file, None, probes, Origin(**said))


def verify(bundle: str | Path, data: str | Path | Iterable[str | Path] = ()) -> "Verification":
    """What ``ov verify`` prints, as ``checks``; with ``is_equal``, ``differences`` and ``software``.

    Args:
        bundle: The path of a bundle.
        data: The folders that hold your copies of its inputs.

    Example:
        >>> from ov_assets.api import open_project
        >>> project = open_project(".")
        >>> made = project.bundle("tumour_changes", "comparison.zip", force=True)
        >>> verify("comparison.zip", data=".").is_equal
        True
    """
    from ov_assets.bundles.verifying import verify_bundle

    return verify_bundle(Path(bundle), list(map(Path, [data] if isinstance(data, str | Path) else data)))


def _predicted(
    project: "Project | None",
    model: str,
    samples: str | Path | pd.DataFrame,
    version: int | None,
    probes: str | None,
    origin: Origin,
) -> pd.DataFrame:
    from ov_assets.bundles.scoring import model_source, score_with
    from ov_assets.orchestration.published_models import published_model, score_samples
    from ov_assets.orchestration.scoring import score_file

    # Anything else would have its printout, with patients' values, taken for a path and quoted in an error.
    if not isinstance(samples, str | os.PathLike | pd.DataFrame):
        raise InputError(f"New samples are a path or a data frame, and these are of type {type(samples).__name__}.")
    given = samples if isinstance(samples, pd.DataFrame) else os.fspath(samples)
    folder = project.folder if project else None
    source = model_source(model, folder, version)
    if source == "bundle":
        return score_with(read_bundle(Path(model)), given, probes, origin)
    if project and source == "study":
        return score_file(project.folder, model, project._version(model, version), given, probes, origin)
    return score_samples(published_model(model, folder), given, probes, origin, folder)


@dataclass(frozen=True)
class Project:
    """What `open_project` returns. A mistaken name raises `InputError`, a ``ValueError``, with the nearest one.

    Example:
        >>> from ov_assets.api import open_project
        >>> project = open_project(".")
        >>> project.champions["markers"]
        1
    """

    folder: Folder

    @property
    def cohorts(self) -> list[str]:
        """The names of the published cohorts.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> sorted(project.cohorts)[:2]
            ['array_lab', 'cultures']
        """
        return list(published(self.folder, "cohorts"))

    @property
    def champions(self) -> dict[str, int]:
        """The version of each study's champion. Some kinds of study have no model.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> project.champions["prognosis"]
            1
        """
        studies = published(self.folder, "studies")
        return {name: it.study.version for name, it in studies.items() if it.study and it.study.version}

    @property
    def tables(self) -> pd.Series:
        """The description of each table and view, by name.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> "performance" in project.tables
            True
        """
        with reading(self.folder) as warehouse:
            return pd.Series({name: it.comment for name, it in relations(warehouse).items()}, name="description")

    def table(self, name: str, /, **equal: object) -> pd.DataFrame:
        """The rows of a table or view whose columns have the given values. A list allows any of its values.

        Args:
            name: One of `tables`.
            equal: A value or a list for any of its columns. `None` means NULL.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> rows = project.table("performance", study="markers", model="final", protocol="external", metric="auc")
            >>> sorted(rows.cohort)
            ['pooled', 'sequencing_lab', 'two_colour_lab']
        """
        with reading(self.folder) as warehouse:
            known = relations(warehouse)
        if name not in known:
            raise InputError(f'There is no table "{name}". {suggestion(name, known)}')
        columns, tests, values = [column.name for column in known[name].columns], ["true"], []
        for column, given in equal.items():
            if column not in columns:
                raise InputError(f'{name} has no column "{column}". {suggestion(column, columns)}')
            choices = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
            tests.append(" OR ".join([f"{quoted(column)} IS NOT DISTINCT FROM ?"] * len(choices)) or "false")
            values += choices
        return self.sql(f"FROM {quoted(name)} WHERE ({') AND ('.join(tests)})", values)

    def sql(self, query: str, parameters: Sequence[object] = ()) -> pd.DataFrame:
        """One SELECT, with a parameter for each ``?``.

        Args:
            query: In DuckDB's SQL.
            parameters: The values, in order.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> project.sql("SELECT count(*) AS n FROM samples WHERE cohort = ?", ["array_lab"])
                n
            0  60
        """
        with reading(self.folder) as warehouse:
            try:
                require_select(warehouse, query)
                return warehouse.execute(query, list(parameters)).df()
            except duckdb.Error as error:
                raise InputError(str(error)) from None

    def samples(self, cohort: str) -> pd.DataFrame:
        """A cohort's clinical fields, indexed by sample: those of `expression` in its order, then any others.

        Args:
            cohort: Its name in `ov.toml`.

        Returns:
            (samples, fields).

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> sorted(project.samples("array_lab").diagnosis.unique())
            ['healthy', 'tumor']
        """
        self._require(cohort)
        return self.table("samples", cohort=cohort).drop(columns="cohort").set_index("sample_id")

    def expression(self, cohort: str, genes: Names | None = None) -> pd.DataFrame:
        """Samples by genes: log2 values without batch correction, NaN where missing. Only ``genes`` are read.

        Args:
            cohort: Its name in `ov.toml`.
            genes: A name, or several. By default all.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> project.expression("array_lab", ["SIM1415", "SIM0432"]).shape
            (60, 2)
        """
        return self.measurements(cohort, "expression", genes)

    def assays(self, cohort: str) -> list[str]:
        """The names of a cohort's assays, with ``expression`` first if it has one.

        Args:
            cohort: Its name in `ov.toml`.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> project.assays("array_lab")
            ['expression']
        """
        self._require(cohort)
        return list(published(self.folder, "cohorts")[cohort].matrices)

    def measurements(self, cohort: str, assay: str, features: Names | None = None) -> pd.DataFrame:
        """The samples that an assay measured by its features, NaN where missing. Only ``features`` are read.

        Args:
            cohort: Its name in `ov.toml`.
            assay: One of the cohort's `assays`.
            features: A name, or several. By default all.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> project.measurements("array_lab", "expression", "SIM1415").shape
            (60, 1)
        """
        if not (assays := self.assays(cohort)):
            raise InputError(f'Cohort "{cohort}" has a sample sheet alone.')
        if assay not in assays:
            raise InputError(f'Cohort "{cohort}" has no assay "{assay}". {suggestion(assay, assays)}')
        store, file = Store(self.folder), published(self.folder, "cohorts")[cohort].matrices[assay]
        if features is None:
            values = store.matrix(file)
        else:
            wanted, measured = _names(features), store.genes(file)
            if absent := [name for name in wanted if name not in measured]:
                hint = suggestion(absent[0], measured)
                raise InputError(f'Cohort "{cohort}" does not measure {listed(absent)}. {hint}')
            values = store.columns(file, measured.get_indexer(wanted))
        return values if assay == "expression" else values.rename_axis(columns="feature")

    def model(self, study: str, version: int | None = None) -> "ProjectModel":
        """A study's champion, or another version. Its ``predict`` takes samples by genes, as `expression` gives.

        Args:
            study: Its name in `ov.toml`.
            version: Of the model. By default it is the champion.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> scored = project.model("markers").predict(project.expression("sequencing_lab"))
            >>> list(scored)
            ['sample_id', 'score', 'call', 'note']
        """
        from ov_assets.orchestration.scoring import ProjectModel

        return ProjectModel.of(self.folder, study, self._version(study, version))

    def predict(
        self,
        study: str,
        file: str | Path | pd.DataFrame = "",
        version: int | None = None,
        probes: str | None = None,
        origin: Origin = UNKNOWN_ORIGIN,
        **said: Any,
    ) -> pd.DataFrame:
        """What ``ov predict`` prints for a matrix, or for a sheet of scans and markers, with a ``note`` on each.

        Its other options are given by name: ``cohort``, ``as_cohort``, ``same_reference``, ``scale``,
        ``samples``, which is a file or a data frame, and ``assays``, which has such for a model's other assays.

        Args:
            study: A study's name, a published model's, or the path of a bundle.
            file: The path of the matrix or the sheet, or a data frame (samples, features) of log2 values.
            version: Of the model. By default it is the champion.
            probes: The path of a probe map, for a file of probes.
            origin: The options, as one `ov_assets.studies.kind.Origin`.
            said: The options, by name.

        Returns:
            A row for each sample: `sample_id`, `score`, `call`, any other outputs, and the `note`.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> project.predict("markers", "data/new_samples.csv").call.value_counts().sort_index().to_dict()
            {'healthy': 3, 'tumor': 3}
        """
        return _predicted(self, str(study), file, version, probes, replace(origin, **said))

    def bundle(self, study: str, file: str | Path, patient_level: bool = False, force: bool = False) -> "Made":
        """Write what ``ov bundle`` does. Returns its ``files``, and what was ``left_out``.

        Args:
            study: Its name in `ov.toml`.
            file: The path of the zip file to write.
            patient_level: Also hold ids, and all that shows single patients.
            force: Replace an earlier bundle.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> project.bundle("markers", "markers.zip", force=True).path.name
            'markers.zip'
        """
        from ov_assets.bundles.making import make_bundle

        return make_bundle(self.folder, study, Path(file), patient_level, force)

    def gene(self, name: str, tumour: Names = (), normal: Names = (), where: str | None = None) -> "Profile":
        """What ``ov gene`` prints, as data frames.

        Args:
            name: The gene's symbol.
            tumour: The diagnoses that count as tumours.
            normal: The diagnoses that count as normal.
            where: A SQL condition on the samples' fields, columns, genes or scores.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> "array_lab" in set(project.gene("SIM1415").samples.cohort)
            True
        """
        from ov_assets.gene_profile.profile import gene_profile
        from ov_assets.lookup.samples import Choice

        return gene_profile(self.folder, name, Choice(_names(tumour), _names(normal), where))

    def km(
        self,
        name: str | Path,
        cohort: Names = (),
        where: str | None = None,
        endpoint: str = "os",
        cut: str | float | None = None,
        adjust: Names = (),
        reference: str | None = None,
        tumour: Names = (),
    ) -> "KaplanMeier":
        """What ``ov km`` prints, as ``hazard_ratios``; with ``curves``, ``patients``, and ``save`` for the figure.

        Args:
            name: A gene, column, score or study, or the path of a signature.
            cohort: A name, or several. By default all that have the endpoint.
            where: A SQL condition on the samples' fields, columns, genes or scores.
            endpoint: `os`, `rfs` or `pfs`.
            cut: `median`, `tertiles`, `quartiles` or a number. By default its own groups, or the median.
            adjust: The covariates of the adjusted hazard ratios.
            reference: The group that the others are compared with.
            tumour: The diagnoses that count as tumours.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> found = project.km("prognosis", adjust="debulking")
            >>> sorted(set(found.hazard_ratios.cohort))
            ['pooled', 'trial_sequencing', 'trial_two_colour', 'tumour_bank']
        """
        from ov_assets.lookup.km import Question, kaplan_meier
        from ov_assets.lookup.samples import Choice
        from ov_assets.lookup.variables import published_variables

        question = Question(str(name), _names(cohort), where, endpoint, cut, _names(adjust), reference)
        with published_variables(self.folder, Choice(_names(tumour))) as variables:
            return kaplan_meier(variables, question)

    def compare(self, cohorts: Names, by: str, **keys: Any) -> pd.DataFrame:
        """The rows of ``differential_expression`` that a study of kind ``compare`` gives. Nothing is stored.

        Its other keys are given by name, such as ``groups``, ``paired_by``, ``covariates``, ``interaction``, ``assays``
        and ``where``. Its warnings, as of samples that lack a covariate, are Python's.

        Args:
            cohorts: A name, or several.
            by: The field or column whose groups are compared.
            keys: The study's other keys.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> tests = project.compare("array_lab", by="diagnosis", groups=["healthy", "tumor"])
            >>> {"gene", "log2_fc", "fdr"} <= set(tests)
            True
        """
        from ov_assets.orchestration.trial import trial_results

        table = keys | {"kind": "compare", "cohorts": _names(cohorts), "by": by}
        results = trial_results(self.folder, "project.compare", table, "differential_expression")
        for finding in results.findings:
            if finding.severity == "warning":
                warnings.warn(finding.message, stacklevel=2)
        return results.table("differential_expression")

    def plot(self, name: str, by: str, cohort: Names = (), where: str | None = None, tumour: Names = ()) -> "Plot":
        """What ``ov plot`` prints, as ``statistics``; with the ``points``, and ``save`` for the figure.

        Args:
            name: A gene, column, score or study, whose values are drawn.
            by: Another, which gives the groups or the other axis.
            cohort: A name, or several. By default all that have both.
            where: A SQL condition on the samples' fields, columns, genes or scores.
            tumour: The diagnoses that count as tumours.

        Example:
            >>> from ov_assets.api import open_project
            >>> project = open_project(".")
            >>> found = project.plot("SIM1415", by="diagnosis", cohort="array_lab")
            >>> len(found.points)
            60
        """
        from ov_assets.lookup.plot import plot
        from ov_assets.lookup.samples import Choice
        from ov_assets.lookup.variables import published_variables

        with published_variables(self.folder, Choice(_names(tumour))) as variables:
            return plot(variables, name, by, _names(cohort), where)

    def _version(self, study: str, version: int | None) -> int:
        champions = self.champions
        if study not in champions and not (version and stored_versions(self.folder, study)):
            hint = suggestion(study, champions) if champions else "`ov run` trains the studies of ov.toml."
            raise InputError(f'No study "{study}" has a model. {hint}')
        return champions[study] if version is None else version

    def _require(self, cohort: str) -> None:
        if cohort not in self.cohorts:
            raise InputError(f'No cohort "{cohort}" is published. {suggestion(cohort, self.cohorts)}')


def _names(given: Names) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)
