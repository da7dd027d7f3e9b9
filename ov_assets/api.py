"""A project's published results, for notebooks and scripts. Nothing here changes a result."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import pandas as pd

from ov_assets.bundles.archive import is_bundle, read_bundle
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
    """The project in a folder. Each call on it reads what is published then, and holds no file open afterwards."""
    return Project(open_folder(Path(folder).expanduser()))


def predict(
    model: str | Path, file: str | Path | pd.DataFrame = "", probes: str | None = None, **said: Any
) -> pd.DataFrame:
    """A published or a bundled model's outputs for a file, or for samples by genes. It needs no project.

    Its other options are given by name: ``as_cohort`` and ``scale``. A bundle takes all those of `Project.predict`.
    """
    if is_bundle(model):
        return _bundled(model, file, probes, Origin(**said))
    return _published(str(model), file, probes, Origin(**said), None)


def verify(bundle: str | Path, data: str | Path | Iterable[str | Path] = ()) -> "Verification":
    """What ``ov verify`` prints, as ``checks``; with ``is_equal``, ``differences`` and ``software``."""
    from ov_assets.bundles.verifying import verify_bundle

    return verify_bundle(Path(bundle), list(map(Path, [data] if isinstance(data, str | Path) else data)))


def _bundled(
    bundle: str | Path, samples: str | Path | pd.DataFrame, probes: str | None, origin: Origin
) -> pd.DataFrame:
    from ov_assets.bundles.scoring import score_with

    given = samples if isinstance(samples, pd.DataFrame) else str(samples)
    return score_with(read_bundle(Path(bundle)), given, probes, origin)


def _published(
    model: str, samples: str | Path | pd.DataFrame, probes: str | None, origin: Origin, folder: Folder | None
) -> pd.DataFrame:
    from ov_assets.orchestration.published_models import published_model, score_samples

    given = samples if isinstance(samples, pd.DataFrame) else str(samples)
    return score_samples(published_model(model, folder), given, probes, origin, folder)


@dataclass(frozen=True)
class Project:
    """What `open_project` returns. A mistaken name raises `InputError`, a ``ValueError``, with the nearest one."""

    folder: Folder

    @property
    def cohorts(self) -> list[str]:
        return list(published(self.folder, "cohorts"))

    @property
    def champions(self) -> dict[str, int]:
        """The version of each study's champion. Some kinds of study have no model."""
        studies = published(self.folder, "studies")
        return {name: it.study.version for name, it in studies.items() if it.study and it.study.version}

    @property
    def tables(self) -> pd.Series:
        """The description of each table and view, by name."""
        with reading(self.folder) as warehouse:
            return pd.Series({name: it.comment for name, it in relations(warehouse).items()}, name="description")

    def table(self, name: str, /, **equal: object) -> pd.DataFrame:
        """The rows of a table or view whose columns have the given values. A list allows any of its values."""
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
        """One SELECT, with a parameter for each ``?``."""
        with reading(self.folder) as warehouse:
            try:
                require_select(warehouse, query)
                return warehouse.execute(query, list(parameters)).df()
            except duckdb.Error as error:
                raise InputError(str(error)) from None

    def samples(self, cohort: str) -> pd.DataFrame:
        """A cohort's clinical fields, indexed by sample: those of `expression` in its order, then any others."""
        self._require(cohort)
        return self.table("samples", cohort=cohort).drop(columns="cohort").set_index("sample_id")

    def expression(self, cohort: str, genes: Names | None = None) -> pd.DataFrame:
        """Samples by genes: log2 values without batch correction, NaN where missing. Only ``genes`` are read."""
        return self.measurements(cohort, "expression", genes)

    def assays(self, cohort: str) -> list[str]:
        """The names of a cohort's assays, with ``expression`` first if it has one."""
        self._require(cohort)
        return list(published(self.folder, "cohorts")[cohort].matrices)

    def measurements(self, cohort: str, assay: str, features: Names | None = None) -> pd.DataFrame:
        """The samples that an assay measured by its features, NaN where missing. Only ``features`` are read."""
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
        """A study's champion, or another version. Its ``predict`` takes samples by genes, as `expression` gives."""
        from ov_assets.orchestration.scoring import ProjectModel

        return ProjectModel.of(self.folder, study, self._version(study, version))

    def predict(
        self,
        study: str,
        file: str | Path = "",
        version: int | None = None,
        probes: str | None = None,
        origin: Origin = UNKNOWN_ORIGIN,
        **said: Any,
    ) -> pd.DataFrame:
        """What ``ov predict`` prints for a matrix, or for a sheet of scans and markers, with a ``note`` on each.

        Its other options are given by name: ``cohort``, ``as_cohort``, ``same_reference``, ``scale``,
        ``samples``, which is a file or a data frame, and ``assays``, which has such for a model's other assays.
        """
        from ov_assets.orchestration.published_models import is_published
        from ov_assets.orchestration.scoring import score_file

        if version is None and is_bundle(study):
            return _bundled(study, file, probes, replace(origin, **said))
        if version is None and is_published(study, self.folder):
            return _published(study, file, probes, replace(origin, **said), self.folder)
        return score_file(self.folder, study, self._version(study, version), str(file), probes, replace(origin, **said))

    def bundle(self, study: str, file: str | Path, patient_level: bool = False, force: bool = False) -> "Made":
        """Write what ``ov bundle`` does. Returns its ``files``, and what was ``left_out``."""
        from ov_assets.bundles.making import make_bundle

        return make_bundle(self.folder, study, Path(file), patient_level, force)

    def gene(self, name: str, tumour: Names = (), normal: Names = (), where: str | None = None) -> "Profile":
        """What ``ov gene`` prints, as data frames."""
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
        """What ``ov km`` prints, as ``hazard_ratios``; with ``curves``, ``patients``, and ``save`` for the figure."""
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
        """
        from ov_assets.orchestration.trial import trial_results

        table = keys | {"kind": "compare", "cohorts": _names(cohorts), "by": by}
        results = trial_results(self.folder, "project.compare", table, "differential_expression")
        for finding in results.findings:
            if finding.severity == "warning":
                warnings.warn(finding.message, stacklevel=2)
        return results.table("differential_expression")

    def plot(self, name: str, by: str, cohort: Names = (), where: str | None = None, tumour: Names = ()) -> "Plot":
        """What ``ov plot`` prints, as ``statistics``; with the ``points``, and ``save`` for the figure."""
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
