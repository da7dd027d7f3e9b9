"""The ``ov`` command. Each subcommand imports what it needs, so that the quick ones start quickly."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ov_assets.cli.output import DISK_FULL, is_disk_full, say
from ov_assets.collector import collect_seldom
from ov_assets.errors import InputError, explained
from ov_assets.orchestration.opening import open_folder
from ov_assets.project.folder import Folder

app = typer.Typer(
    help="Biomarker studies as living data assets. Commands work in the project folder that they are run in.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
Port = Annotated[int | None, typer.Option(min=1, max=65535, help="Remembered for the next time.", show_default=False)]
Cohorts = Annotated[list[str] | None, typer.Option(help="Only this cohort. Repeat it.")]
Tumour = Annotated[list[str] | None, typer.Option(help="A diagnosis that counts as a tumour. Repeat it.")]
Where = Annotated[str | None, typer.Option(help="A SQL condition on the tumours' fields, columns, genes or scores.")]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the figure, as .pdf, .svg or .png.")]


def _results() -> Folder:
    """The project, for a command that answers from its results. Any that are out of date are named first."""
    from ov_assets.orchestration.out_of_date import last_behind, project_warning

    folder = open_folder(Path())
    if warning := project_warning(last_behind(folder)):
        say(warning)
    return folder


@app.command()
def demo(directory: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("ov-demo")) -> None:
    """Make a project of simulated data, and run it."""
    from ov_assets.cli.running import run_and_report
    from ov_assets.demo.project import write_demo

    run_and_report(open_folder(write_demo(directory)))


@app.command()
def init(
    directory: Annotated[Path, typer.Argument(metavar="DIR")],
    papers: Annotated[bool, typer.Option("--papers", help="Declare the papers' public cohorts and studies.")] = False,
) -> None:
    """Start a project."""
    from ov_assets.project.scaffold import create_project, template

    create_project(directory, template("papers.toml") if papers else None)
    if papers:
        print(f"Nothing is downloaded yet. See the cohorts in {directory / 'ov.toml'}. Then, in that folder: ov run.")
    else:
        print(f"In {directory}, add a cohort with `ov add NAME FILE...`, declare studies in ov.toml, and use `ov run`.")


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="Of the new cohort.")],
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Matrices, sheets and probe maps, or their folders.")
    ],
    lines: Annotated[
        list[str] | None, typer.Option("--set", metavar="LINE", help="A line of the cohort's table. Repeat it.")
    ] = None,
) -> None:
    """Read a cohort's files, and append it to ov.toml with each decision written out."""
    from ov_assets.cli.adding import add_cohort

    add_cohort(open_folder(Path()), name, files, lines or ())


@app.command()
def check() -> None:
    """Read the project and its inputs, and report every problem at once."""
    from ov_assets.cli.checking import check_and_report

    check_and_report(open_folder(Path()))


@app.command()
def run(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Cohorts, studies or assets of defs.py; else all.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Compute them even if they are fresh.")] = False,
    recheck: Annotated[bool, typer.Option("--recheck", help="Ask remote sources whether they changed.")] = False,
) -> None:
    """Materialize what is stale."""
    from ov_assets.cli.running import run_and_report

    run_and_report(open_folder(Path()), names or (), force, recheck)


@app.command()
def status() -> None:
    """Say what is fresh, stale or failed, and why."""
    from ov_assets.cli.running import report_status

    report_status(open_folder(Path()))


@app.command()
def ui(port: Port = None, mlflow_port: Port = None, reports_port: Port = None) -> None:
    """Serve Dagster (port 3000), MLflow (5000) and the reports (8000) on this machine, and refresh as data arrives."""
    from ov_assets.cli.serving import serve

    serve(open_folder(Path()), {"dagster": port, "mlflow": mlflow_port, "reports": reports_port})


@app.command()
def sql(query: Annotated[str, typer.Argument(help="One SELECT in DuckDB's SQL. Try: SHOW TABLES")]) -> None:
    """Query the warehouse, read-only."""
    from ov_assets.cli.output import print_table
    from ov_assets.warehouse.query import selecting

    with selecting(open_folder(Path()), query) as (header, rows):
        print_table(header, rows)


@app.command()
def predict(
    study: Annotated[
        str, typer.Argument(metavar="MODEL", help="A study, a published model, a file of genes, or a bundle.")
    ],
    file: Annotated[
        str, typer.Argument(help="A matrix of new samples, or a sheet of scans or covariates.", show_default=False)
    ] = "",
    version: Annotated[int | None, typer.Option(help="A registered version, in place of the champion.")] = None,
    probes: Annotated[str | None, typer.Option(help="A probe map, if the training cohorts' maps will not do.")] = None,
    same_reference: Annotated[
        bool, typer.Option("--same-reference", help="The log ratios are against the training cohorts' reference.")
    ] = False,
    cohort: Annotated[
        str, typer.Option(help="The reference: a cohort that was measured as the samples were.", show_default=False)
    ] = "",
    as_cohort: Annotated[
        bool, typer.Option("--as-cohort", help="The file is an unselected series of patients, and its own reference.")
    ] = False,
    scale: Annotated[
        str, typer.Option(help="delta_ct, or one of a cohort's values of `scale`.", show_default=False)
    ] = "",
    samples: Annotated[
        str | None,
        typer.Option(metavar="SHEET", help="The samples' covariates, or for a published model their tissue."),
    ] = None,
    assay: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FILE", help="One of the other assays, for a model of several.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a printable page for each patient.")
    ] = None,
) -> None:
    """Score new samples with a study's model, or with a published or a bundled one, which need no project."""
    from ov_assets.bundles.archive import is_bundle
    from ov_assets.bundles.scoring import model_source
    from ov_assets.cli.bundling import predict_bundled
    from ov_assets.cli.predicting import assay_files, predict_file
    from ov_assets.cli.published_models import predict_published
    from ov_assets.studies.shared.scoring.model import Origin

    origin = Origin(same_reference, cohort, as_cohort, scale, samples, assay_files(assay or []))
    has_project = Path("ov.toml").exists() or version is not None
    folder = open_folder(Path()) if has_project and not is_bundle(study) else None
    source = model_source(study, folder, version)
    if source == "bundle":
        if report:
            raise InputError("A bundle has none of its patients, so it takes no --report.")
        predict_bundled(study, file, probes, origin)
    elif folder and source == "study":
        predict_file(folder, study, file, version, probes, origin, report)
    else:
        predict_published(folder, study, file, probes, origin, report)


@app.command()
def gene(
    symbol: Annotated[str, typer.Argument(help="A symbol, an alias or an id.")],
    page: Annotated[bool, typer.Option("--page", help="Also write reports/genes/SYMBOL.html, with figures.")] = False,
    tumour: Tumour = None,
    normal: Annotated[list[str] | None, typer.Option(help="A diagnosis that counts as normal. Repeat it.")] = None,
    where: Where = None,
) -> None:
    """Say what all cohorts and studies know of one gene."""
    from ov_assets.cli.gene import report_gene
    from ov_assets.lookup.samples import Choice

    report_gene(_results(), symbol, Choice(tuple(tumour or ()), tuple(normal or ()), where), page)


@app.command()
def km(
    name: Annotated[
        str, typer.Argument(help="A gene, a column, MODEL.OUTPUT, ASSAY:FEATURE, a study, or a signature's path.")
    ],
    cohort: Cohorts = None,
    where: Where = None,
    endpoint: Annotated[str, typer.Option(help="os, rfs or pfs.")] = "os",
    cut: Annotated[
        str | None, typer.Option(help="median, tertiles, quartiles or a number. Else its own groups, or the median.")
    ] = None,
    adjust: Annotated[list[str] | None, typer.Option(help="Covariates, as in age,stage.")] = None,
    reference: Annotated[str | None, typer.Option(help="The group that the others are compared with.")] = None,
    tumour: Tumour = None,
    out: Out = None,
    years: Annotated[float | None, typer.Option(help="Where the figure's axis ends. No test changes.")] = None,
) -> None:
    """Compare survival by anything: Kaplan-Meier curves and hazard ratios, in each cohort and pooled."""
    from ov_assets.cli.km import report_km
    from ov_assets.lookup.km import Question
    from ov_assets.lookup.samples import Choice

    question = Question(name, tuple(cohort or ()), where, endpoint, cut, tuple(adjust or ()), reference)
    report_km(_results(), question, Choice(tuple(tumour or ())), out, years)


@app.command()
def plot(
    name: Annotated[str, typer.Argument(help="Any name that ov km takes.")],
    by: Annotated[str, typer.Option(help="Another: its groups, or its values.", show_default=False)],
    cohort: Cohorts = None,
    where: Where = None,
    tumour: Tumour = None,
    out: Out = None,
) -> None:
    """Compare values between groups, or with other values, in each cohort and pooled."""
    from ov_assets.cli.km import report_plot
    from ov_assets.lookup.samples import Choice

    report_plot(_results(), name, by, cohort or (), Choice(tuple(tumour or ()), where=where), out)


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="NAME.duckdb, NAME.xlsx, or NAME.zip for the figures as SVG and PDF.")],
    study: Annotated[list[str] | None, typer.Option(help="Only this study and its cohorts. Repeat it.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an earlier export.")] = False,
) -> None:
    """Write the results as one file that stands alone."""
    from ov_assets.exports.export import export_results

    for line in export_results(_results(), file, study or (), force):
        say(line)


@app.command()
def bundle(
    study: str,
    file: Annotated[Path, typer.Argument(metavar="FILE.zip")],
    patient_level: Annotated[
        bool, typer.Option("--patient-level", help="Also hold ids, and all that shows single patients.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace an earlier bundle.")] = False,
) -> None:
    """Write what a reviewer needs of a study: settings, hashes, versions, results, checklist and model."""
    from ov_assets.cli.bundling import write_bundle

    write_bundle(open_folder(Path()), study, file, patient_level, force)


@app.command()
def verify(
    file: Annotated[Path, typer.Argument(metavar="FILE.zip")],
    data: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A folder of the inputs, in place of this one. Repeat it.")
    ] = None,
) -> None:
    """Run a bundle's study again on your copies of its inputs, and fail on any difference. It needs no project."""
    from ov_assets.cli.bundling import report_verification

    report_verification(file, data or ())


def _damage() -> InputError | None:
    """A damaged file gives each library's own error, which names neither the file nor the remedy."""
    from ov_assets.orchestration.damage import require_whole

    try:
        require_whole(Folder(Path.cwd()))
    except InputError as error:
        return error
    return None


def main() -> None:
    collect_seldom()
    try:
        app()
    except Exception as error:
        if os.environ.get("OV_DEBUG"):
            raise
        if is_disk_full(str(error)):
            error = InputError(DISK_FULL)
        elif not isinstance(error, InputError):
            error = _damage() or error
        hint = "" if isinstance(error, InputError | OSError) else " OV_DEBUG=1 shows where."
        say(explained(error) + hint)
        sys.exit(1)
